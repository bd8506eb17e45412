"""The model's replies as a `script`, and the user's as `answers`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from skillprobe_capture.checks import escaped
from skillprobe_capture.conversation import MadeCall, Parts, SavedConversation
from skillprobe_capture.places import Places

_UNAVAILABLE = re.compile(r"mcp__.*|EnterPlanMode|ExitPlanMode|WebSearch")
_NETWORK = re.compile(r"\b(curl|wget|ssh|gh|git (push|pull|fetch|clone)|(pip3?|npm) install)\s")


def map_values(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every text in plain data, but not to keys."""
    if isinstance(value, dict):
        return {key: map_values(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_values(item, change) for item in value]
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
            return self._places.in_script(part)
        if part.refused and part.tool != "AskUserQuestion":
            self._notes.append(f"A {part.tool} call that was refused is left out, so that it never runs.")
            return None
        if _UNAVAILABLE.fullmatch(part.tool):
            self._notes.append(f"Calls to {part.tool} are left out, since a scripted trial cannot make them.")
            return None
        if part.tool == "WebFetch" or _NETWORK.search(part.command):
            self._notes.append("The script may reach the network, and would do so again in a run. Consider `stubs`.")
        return self._call(part)

    def _call(self, call: MadeCall) -> dict[str, Any]:
        given = map_values(call.input, self._places.in_script)
        if call.tool == "Edit":
            given["old_string"] = call.input.get("old_string", "")  # It must match the fixture's text.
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
        for question, given in (pair for call in conversation.calls for pair in _asked(call)):
            pieces = re.split(r"\{\{\w+\}\}", hide(self._places.in_script(question)))
            pattern = f"^{'.+'.join(map(escaped, pieces))}$"
            answer = {"question": pattern} | ({"answer": given} if given else {"decline": True})
            answer = map_values(answer, self._places.in_prompt)
            if answers.setdefault(pattern, answer) != answer:
                self._notes.append(f'"{question}" was answered in more than one way. Only the first is kept.')
        return list(answers.values())


def _asked(call: MadeCall) -> Iterator[tuple[str, str | list[str] | None]]:
    if call.tool != "AskUserQuestion" or (call.failed and call.output.startswith("<tool_use_error>")):
        return
    for item in call.input.get("questions", ()):
        given = (call.details.get("answers") or {}).get(item["question"])
        labels = {option["label"] for option in item.get("options", ())}
        is_several = item.get("multiSelect") and isinstance(given, str) and set(given.split(", ")) <= labels
        yield item["question"], str(given).split(", ") if is_several else given
