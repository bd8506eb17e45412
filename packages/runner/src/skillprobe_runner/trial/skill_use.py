"""A skill was used if its own text reached the model, by whatever route."""

import contextlib
import functools
import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from skillprobe_gateway.exchange import ModelRequest
from skillprobe_gateway.session import Exchange
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Change, ToolCall, Transcript
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import SLASH_COMMAND, Skill

_ENOUGH = 600
"""Characters of a skill's body that count as its text, if they are less than half. A search shows fewer."""
_DISTINCTIVE = 60
"""A shorter body could be anyone's words, so something else must point to the skill."""
_MAX_NAMED = 3
_FILLED_IN = re.compile(r"\$ARGUMENTS(?:\[\d+\])?|\$\d+|\$\{\w+\}|!`[^`]*`")
# What readers, searches and diffs put in front of a line.
_MARGIN = re.compile(r"^(?:Output: )?(?:\S*SKILL\.md[:-])?(?:\d+(?:[\t→:|-]|\s))?[+<>]?")
_JSON_TEXT = re.compile(r'"(?:[^"\\\n]|\\.)*"')


class SkillFinder:
    """Finds installed skills in model requests: by the agent's own frame around one, or by the lines of its body."""

    def __init__(self, scenario: Scenario, agent: Agent, folders: Mapping[Skill, str]) -> None:
        self.folders = folders
        self._scenario, self._agent = scenario, agent

    def loads(self, exchanges: Sequence[Exchange], claimed: Collection[str]) -> dict[str, Exchange]:
        """By skill, the call that first showed its text. `claimed` are those that the agent says it has loaded."""
        loads: dict[str, Exchange] = {}
        inputs = {block.id: str(block.input) for item in exchanges for block in item.reply.blocks if block.tool}
        for item in exchanges:
            found = self.in_request(item.request, inputs)
            found += (skill.name for skill in self.folders if skill.name in claimed and self._bears_out(skill, item))
            loads |= {name: item for name in found if name not in loads}
        return loads

    def in_request(self, request: ModelRequest, inputs: Mapping[str | None, str]) -> list[str]:
        """`inputs` holds the input of each tool call so far, by its id."""
        # A result that fills the context may reach the model only in the request for a summary.
        if request.is_aside and request.purpose != "compaction":
            return []
        is_query = self._scenario.should_trigger is not None
        found = [] if is_query else list(self._in_text(request.system, ""))
        for part in request.heard:
            if framed := self._agent.skill_in_text(part.text, self.folders):
                found.append(framed)
            # A trigger query asks what the model picks, and not what a hook hands it.
            if part.kind == "result" or not (is_query or framed):
                found += self._in_text(part.text, inputs.get(part.id, ""))
        return found

    def in_results(self, calls: Sequence[ToolCall]) -> list[str]:
        """Without the gateway, the results that the agent reports are all there is to look in."""
        return [name for call in calls for name in self._in_text(call.result or "", str(call.input))]

    def _in_text(self, text: str, asked_for: str) -> Iterator[str]:
        lines = _lines_shown(text)
        for skill, (marks, is_distinctive) in self._marks.items():
            if _shows_enough(marks, lines):
                pointers = (f"/{skill.name}/", f"/{skill.name} ", f"name: {skill.name}\n", f'name="{skill.name}"')
                if is_distinctive or any(pointer in text or pointer in asked_for for pointer in pointers):
                    yield skill.name

    def _bears_out(self, skill: Skill, exchange: Exchange) -> bool:
        """Whether the request holds what an agent that loads the skill would send, in any layout."""
        text = " ".join(exchange.request.text.split())
        pieces = [piece.strip() for line in _lines(skill.text.body) for piece in _FILLED_IN.split(line)]
        return all(piece in text for piece in pieces)

    @functools.cached_property
    def _marks(self) -> dict[Skill, tuple[set[str], bool]]:
        """For each skill, the lines to know it by, and whether they are enough by themselves."""
        bodies = {skill: _lines(skill.text.body) or _lines(skill.source) for skill in self.folders}
        told = _lines("\n".join([*self._scenario.prompts, self._scenario.system_prompt]))
        marks = {}
        for skill, body in bodies.items():
            own = body.difference(told, *(lines for other, lines in bodies.items() if other != skill))
            marks[skill] = (own or body, sum(map(len, own)) >= _DISTINCTIVE)
        return marks


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.splitlines() if any(map(str.isalnum, line))}


def _lines_shown(text: str) -> set[str]:
    """Its lines, with and without a margin. A command's output may be a string in JSON."""
    texts = [text]
    for quoted in _JSON_TEXT.findall(text) if "\\n" in text else ():
        with contextlib.suppress(ValueError):
            texts += [json.loads(quoted)] if "\\n" in quoted else []
    lines = _lines("\n".join(texts))
    return lines | {_MARGIN.sub("", line, count=1).strip() for line in lines}


def _shows_enough(marks: set[str], lines: set[str]) -> bool:
    # A reader may show only the start of a very long line.
    marks, lines = ({line[:_ENOUGH] for line in whole} for whole in (marks, lines))
    shown = sum(map(len, marks & lines))
    return shown > 0 and shown >= min(_ENOUGH, sum(map(len, marks)) / 2)


def invocations(scenario: Scenario, reported: Transcript) -> dict[str, list[Skill]]:
    """For each `/name` that the user has sent, the installed skills that go by it."""
    prompts = [message.text for message in reported.messages if message.role == "user"]
    typed = filter(None, map(SLASH_COMMAND.fullmatch, prompts if scenario.should_trigger is None else ()))
    return {found[1]: [skill for skill in scenario.skills if found[1] in skill.names] for found in typed}


def not_invoked(scenario: Scenario, reported: Transcript, loaded: Collection[str]) -> Fault | None:
    """A `/name` prompt that ran something else of that name has tested nothing."""
    for typed, meant in invocations(scenario, reported).items():
        if meant and not any(skill.name in loaded for skill in meant):
            advice = f" Write `/{meant[0].listed_name}`." if meant[0].plugin and ":" not in typed else ""
            message = f"`/{typed}` did not bring the skill's text to the model: another skill may have that name."
            return Fault("skill_not_loaded", message + advice)
    return None


def own_model(trial: Trial, loads: Mapping[str, Exchange], exchanges: Sequence[Exchange]) -> str | None:
    """The model that a skill's `model:` put in place of the one asked for."""
    calls = [item for item in exchanges if not item.request.is_aside]
    for skill in trial.scenario.skills:
        pinned, load = str(skill.text.fields.get("model") or "inherit"), loads.get(skill.name)
        if pinned == "inherit" or load is None or not calls:
            continue
        called, before = load.request.model, calls[0].request.model
        if called != before:
            return called
        if load is calls[0] and (not _names(trial.model, called) if trial.model else _names(pinned, called)):
            return called
    return None


def _names(typed: str, called: str) -> bool:
    """Whether that is a name for this model: an alias, or its id with a provider or an option."""
    name = typed.partition("[")[0].lower()
    return name in called.lower().split("-") or name.endswith(called.lower()) or called.lower().startswith(name)


def edit_warnings(changes: Sequence[Change], folders: Mapping[Skill, str]) -> Iterator[str]:
    """`folders` holds the `home:` path of each installed skill."""
    for skill, folder in folders.items():
        paths = [change.path for change in changes if not change.exempt and change.path.startswith(f"{folder}/")]
        if names := [path.removeprefix(f"{folder}/") for path in paths]:
            more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
            yield (
                f"the agent changed the installed skill `{skill.name}` ({', '.join(names[:_MAX_NAMED])}{more}), "
                "so the verdict may not hold for the skill as you wrote it"
            )
