"""Watch one run of a cassette: note each difference, stop at one that is not explained, and carry values forward."""

import re
from collections.abc import Callable, Collection, Sequence

from msgspec import structs

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.recording import ABRIDGED
from skillprobe_gateway.cassettes.replay import Key, Observation
from skillprobe_gateway.exchange import Block
from skillprobe_runner.replay.carrying import Carrier, UnsafeReplyError
from skillprobe_runner.replay.differences import FAILED, NOTHING, Difference, comparable, describe
from skillprobe_schema import symptoms
from skillprobe_schema.agents import InputPart
from skillprobe_schema.storage import compact_json

_MCP_PARTS = (symptoms.MCP_TOOLS, symptoms.MCP_INSTRUCTIONS)
_LINE_NUMBER = re.compile(r"^\s*\d+[\t:→|]")


class ReplayReferee:
    def __init__(
        self,
        view: Normalizer,
        carrier: Carrier,
        ignore: Sequence[str],
        is_explained: Callable[[Difference], bool],
        *,
        can_go_live: Callable[[Difference], bool] = lambda difference: False,
        until: Key | None = None,
        given_lines: Collection[str] = (),
        skips_texts: bool = False,
    ) -> None:
        """`given_lines` are left out of what shows a skill's text. With `skips_texts`, so are all prompts and texts."""
        self.seen: dict[Key, str] = {}
        self.explained: list[Difference] = []
        self.stopped_at: Difference | None = None
        self.unsafe_value: str | None = None
        self.has_carried = False
        self.lost_mcp = False
        """Whether an MCP tool or instruction that the model was given is gone."""
        self._view, self._carrier, self._ignore, self._is_explained = view, carrier, ignore, is_explained
        self._until, self._given_lines, self._skips_texts = until, given_lines, skips_texts
        self._can_go_live = can_go_live

    def allows_reply(self, observations: list[Observation]) -> bool:
        differences = [found for observation in observations if (found := self._look_at(observation))]
        for difference in sorted(differences, key=lambda item: not item.now_fails):
            if difference.now_fails or not self._is_explained(difference):
                self.stopped_at = difference
                return False
            self.explained.append(difference)
        return self._until not in self.seen

    def reply_for_today(self, blocks: list[Block]) -> list[Block] | None:
        try:
            todays = [
                structs.replace(
                    block,
                    text=block.text and self._carrier.in_prose(block.text),
                    input=self._carrier.in_tool_input(block.input),
                )
                for block in blocks
            ]
        except UnsafeReplyError as error:
            self.unsafe_value = error.value
            return None
        self.has_carried |= todays != blocks
        return todays

    def allows_live(self) -> bool:
        return self._can_go_live(self.stopped_at) if self.stopped_at else self.unsafe_value is None

    def comparable(self, text: str) -> str:
        return comparable(text, self._view, self._ignore)

    def _look_at(self, observation: Observation) -> Difference | None:
        then, now = observation.recorded, observation.today
        is_text = all(part.kind == "text" and not part.id for part in (then, now) if part)
        if self._skips_texts and is_text:
            return None
        if then:
            self._carrier.learn(then.text, now.text if now else "")
        if then and then.id in _MCP_PARTS:
            self.lost_mcp |= now is None or not set(then.text.split("\n")) <= set(now.text.split("\n"))
        shows_given = is_text or _reads_skill(observation.call)
        recorded, today = (self._text_of(part, shows_given=shows_given) for part in (then, now))
        self.seen[observation.key] = today
        now_fails = bool(then and now and now.failed and not then.failed)
        what = self._view.shown(describe(observation))
        return Difference(observation.key, what, recorded, today, now_fails, shows_given) if recorded != today else None

    def _text_of(self, part: InputPart | None, *, shows_given: bool) -> str:
        if part is None:
            return NOTHING
        lines = self.comparable(part.text).split("\n")
        if self._given_lines and shows_given:
            is_numbered = len(lines) > 1 and _LINE_NUMBER.match(lines[-2])
            lines[-1] += "\t" if is_numbered and lines[-1].strip().isdecimal() else ""  # An empty last line is trimmed.
            lines = [line for line in lines if not self._is_given(line)]
        return "\n".join([FAILED, *lines] if part.failed else lines)

    def _is_given(self, line: str) -> bool:
        """Also with the number that a tool puts before a line of a file."""
        unnumbered = _LINE_NUMBER.sub("", line)
        return line.startswith(ABRIDGED) or any(item.strip() in self._given_lines for item in (line, unnumbered))


def _reads_skill(call: Block | None) -> bool:
    return call is not None and ("skill" in (call.tool or "").lower() or "SKILL.md" in compact_json(call.input))
