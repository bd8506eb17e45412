"""The model's replies as a `script`, and the user's as `answers`."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from skillprobe_capture.checks import escaped
from skillprobe_capture.conversation import MadeCall, Parts, SavedConversation
from skillprobe_capture.places import Places
from skillprobe_capture.secrets import is_secret_file

_UNAVAILABLE = re.compile(r"mcp__.*|EnterPlanMode|ExitPlanMode|WebSearch")
_PLACEHOLDER = re.compile(r"\{\{(?=!* ?(?:workdir|home|skill_dir) ?\}\})")
_NETWORK = re.compile(r"\b(curl|wget|ssh|gh|git (push|pull|fetch|clone)|(pip3?|npm) install)\s")


class _Question(Struct, rename="camel"):
    question: str
    options: list[dict[str, Any]] = []
    multi_select: Any = False


def map_values(value: Any, change: Callable[[str], str], *, keys: bool = False) -> Any:
    """Apply `change` to every text in plain data, and to its keys only if asked."""
    if isinstance(value, dict):
        return {change(key) if keys else key: map_values(item, change, keys=keys) for key, item in value.items()}
    if isinstance(value, list):
        return [map_values(item, change, keys=keys) for item in value]
    return change(value) if isinstance(value, str) else value


class ScriptWriter:
    def __init__(self, places: Places, names: Mapping[str, str], notes: list[str]) -> None:
        """`names` gives each skill's name in a trial, by the name that it was called by."""
        self._places, self._names, self._notes = places, names, notes

    def replies(self, replies: list[Parts]) -> list[Any]:
        """Those of one turn. A reply with no call would end it, so only the last may have none."""
        script: list[Any] = []
        waiting: list[Any] = []
        for reply in replies:
            waiting += [written for part in reply if (written := self._part(part))]
            if any(isinstance(part, dict) for part in waiting):
                script.append(waiting[0] if len(waiting) == 1 else waiting)
                waiting = []
        return [*script, "\n\n".join(waiting) or "(The turn ended here.)"]

    def _part(self, part: str | MadeCall) -> Any:
        if isinstance(part, str):
            return self._portable(part)
        if part.refused and part.tool != "AskUserQuestion":
            self._notes.append(f"A {part.tool} call that was refused is left out, so that it never runs.")
            return None
        if _UNAVAILABLE.fullmatch(part.tool):
            self._notes.append(f"Calls to {part.tool} are left out, since a scripted trial cannot make them.")
            return None
        if part.tool == "WebFetch" or _NETWORK.search(part.command):
            self._notes.append("The script may reach the network, and would do so again in a run. Consider `stubs`.")
        return self._call(part)

    def _portable(self, text: str) -> str:
        return self._places.in_script(_literal(text))

    def _call(self, call: MadeCall) -> dict[str, Any]:
        given = map_values(call.input, self._portable)
        if call.command:
            given["command"] = self._places.in_command(_literal(call.command), call.cwd)
        if call.tool in ("Write", "Edit") and is_secret_file(path := Path(str(given.get("file_path"))).as_posix()):
            given |= {field: "[redacted:file]" for field in ("content", "old_string", "new_string") if field in given}
            self._notes.append(f"What was written to {path} is left out, since files of such names hold secrets.")
        elif call.tool == "Edit":
            given["old_string"] = _literal(str(call.input.get("old_string", "")))  # It must match the fixture's text.
        elif call.tool == "Skill":
            given["skill"] = self._names.get(str(given.get("skill")).removeprefix("/"), given.get("skill"))
        elif call.tool == "AskUserQuestion":
            given = {"questions": given.get("questions")}
        elif call.tool == "Agent":
            given["run_in_background"] = False  # Or else the number of replies would depend on timing.
        elif given.get("run_in_background"):
            self._notes.append("A command ran in the background. The script may need a further reply for its end.")
        return {"tool": call.tool, "input": given} | (
            {"subagent": self.replies(call.subagent)} if call.subagent else {}
        )

    def answers(self, conversation: SavedConversation, hide: Callable[[str], str]) -> list[dict[str, Any]]:
        answers: dict[str, dict[str, Any]] = {}
        for question, given in (pair for call in conversation.calls for pair in _asked(call, self._notes)):
            pieces = re.split(r"\{\{\w+\}\}", hide(self._places.in_script(question)))
            pattern = f"^{'.+'.join(map(escaped, pieces))}$"
            answer = {"question": pattern} | ({"answer": given} if given else {"decline": True})
            answer = map_values(answer, self._places.in_prompt)
            if answers.setdefault(pattern, answer) != answer:
                self._notes.append(f'"{question}" was answered in more than one way. Only the first is kept.')
        return list(answers.values())


def _literal(text: str) -> str:
    """Escape what a run would take for a placeholder."""
    return _PLACEHOLDER.sub("{{!", text)


def _asked(call: MadeCall, notes: list[str]) -> Iterator[tuple[str, str | list[str] | None]]:
    if call.tool != "AskUserQuestion" or (call.failed and call.output.startswith("<tool_use_error>")):
        return
    try:
        questions = msgspec.convert(call.input.get("questions"), list[_Question])
        answers = msgspec.convert(call.detail("answers"), dict[str, str | list[str]])
    except msgspec.ValidationError:
        notes.append("A question to you is saved in an unknown form, so its answer is left out.")
        return
    for item in questions:
        given = answers.get(item.question)
        labels = {str(option.get("label")) for option in item.options}
        is_several = item.multi_select and isinstance(given, str) and set(given.split(", ")) <= labels
        yield item.question, str(given).split(", ") if is_several else given
