"""Read the events of `opencode run` into a transcript. Each turn of a conversation is one such run."""

import bisect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from skillprobe_agents.faults import STATUS_REASONS, out_of_turns
from skillprobe_agents.opencode.tools import common_calls
from skillprobe_agents.opencode.wording import listed_name
from skillprobe_schema import Fault, Message, Reason, Scenario, TaskLog, Transcript, Usage

_ERROR_REASONS: dict[str, Reason] = {"ProviderAuthError": "auth", "ContextOverflowError": "provider"}
_REFUSALS = ("The user rejected permission", "The user has specified a rule which prevents")
_UNFINISHED = {
    "length": "the model's reply was cut off by a limit on tokens",
    "content-filter": "the model or its provider refused to answer",
}

Event = dict[str, Any]


class StreamReader:
    def __init__(
        self,
        scenario: Scenario,
        tasks: TaskLog,
        mcp_names: Mapping[str, str],
        subagent_calls: Callable[[str], list[Event]],
    ) -> None:
        """`subagent_calls` gives the tool calls so far of a session's subagents."""
        self.transcript = Transcript()
        self.session: str | None = None
        self.max_turns: int | None = None
        """For a run with no gateway. OpenCode has no limit of its own."""
        self._tasks, self._mcp_names, self._subagent_calls = tasks, mcp_names, subagent_calls
        self._skills = {listed_name(skill): skill.name for skill in scenario.skills}
        self._ids: list[str] = []
        """One for each tool call. Calls are reported as they end, but their ids rise in the order of their making."""
        self._texts: list[str] = []
        self._failed: dict[str, bool] = {}
        self._stop: str | None = None

    def read_turn(
        self, prompt: str, skill: str | None, events: Iterable[Event], exit_report: Callable[[], str]
    ) -> None:
        """`skill` is the one that the prompt calls. The stream says nothing of that."""
        transcript, self._stop = self.transcript, None
        transcript.output = ""
        transcript.messages.append(Message("user", prompt, len(transcript.tool_calls)))
        for event in events:
            try:
                self._read(event, skill, exit_report)
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                transcript.fault = Fault("crash", f"OpenCode printed an event that skillprobe cannot read: {error!r}")
            if transcript.fault:
                return
        # It has no closing event, and exits with 0 after some runs that did not finish.
        if self._stop and self._stop in _UNFINISHED:
            transcript.fault = Fault("provider", _UNFINISHED[self._stop])
        elif self._stop in (None, "tool-calls"):
            transcript.fault = Fault("crash", f"OpenCode ended before it had finished, with {exit_report()}")
        else:
            transcript.output = "\n".join(self._texts)

    def _read(self, event: Event, skill: str | None, exit_report: Callable[[], str]) -> None:
        transcript = self.transcript
        self.session = self.session or event.get("sessionID")
        match event["type"]:
            case "step_start":
                self._texts, self._failed, self._stop = [], {}, None
                self._use_skill(skill)
            case "text" if event["part"]["text"].strip() and not event["part"].get("synthetic"):
                self._texts.append(event["part"]["text"])
                transcript.messages.append(Message("assistant", self._texts[-1], len(transcript.tool_calls)))
            case "tool_use":
                self._read_call(event["part"], subagent=False)
                if event["part"]["tool"] == "task":
                    for part in self._subagent_calls(event["sessionID"]):
                        self._read_call(part, subagent=True)
            case "step_finish":
                self._end_step(event["part"])
            case "error" if "ref" in (event["error"].get("data") or {}):
                transcript.fault = _internal_fault(skill, exit_report())
            case "error":
                transcript.fault = _fault(event["error"])

    def _end_step(self, part: Event) -> None:
        transcript = self.transcript
        # Some servers give the reason `stop` even for a reply that calls tools.
        self._stop = "tool-calls" if self._failed else str(part["reason"])
        transcript.turns = transcript.model_calls = transcript.turns + 1
        transcript.usage += _usage(part)
        self._tasks.reply_handled([failed for _, failed in sorted(self._failed.items())])
        if self._stop == "tool-calls" and self.max_turns and transcript.turns >= self.max_turns:
            transcript.fault = out_of_turns(self.max_turns)

    def _read_call(self, part: Event, *, subagent: bool) -> None:
        if part["id"] in self._ids:
            return
        tool, state = part["tool"], part["state"]
        arguments, result = state.get("input", {}), str(state.get("error") or state.get("output") or "")
        failed = state["status"] != "completed" or (tool == "bash" and state["metadata"].get("exit") != 0)
        refused = failed and str(state.get("error")).startswith(_REFUSALS)
        if tool == "invalid":  # It stands in for a call that is malformed, or to a tool that is not on offer.
            tool, arguments, failed, refused = str(arguments["tool"]), {}, True, "unavailable tool" in result
        if not subagent:
            self._failed[part["id"]] = failed
        for call in common_calls(tool, arguments, self._mcp_names):
            call.result, call.failed, call.refused, call.subagent = result, failed, refused, subagent
            place = bisect.bisect(self._ids, part["id"])
            self._ids.insert(place, part["id"])
            self.transcript.tool_calls.insert(place, call)
        if tool == "skill" and not failed:
            self._use_skill(str(arguments["name"]))
        elif tool == "skill" and result.startswith("ripgrep"):
            message = f"OpenCode needs a working `rg` (ripgrep) on PATH to load a skill, and said: {result}"
            self.transcript.fault = Fault("crash", message)

    def _use_skill(self, name: str | None) -> None:
        if name and (used := self._skills.get(name, name)) not in self.transcript.skills_used:
            self.transcript.skills_used.append(used)


def _usage(part: Event) -> Usage:
    tokens = part["tokens"]
    read, written = int(tokens["cache"]["read"]), int(tokens["cache"]["write"])
    # For a model that it does not know, it says 0.
    cost = float(part["cost"]) or None
    return Usage(
        int(tokens["input"]) + read + written, int(tokens["output"] + tokens["reasoning"]), read, written, cost
    )


def _fault(error: Event) -> Fault:
    name, data = str(error["name"]), error.get("data") or {}
    message = f"OpenCode said: {data.get('message') or name}"
    if name == "APIError":
        return Fault(STATUS_REASONS.get(data.get("statusCode"), "provider"), message)
    return Fault(_ERROR_REASONS.get(name, "crash"), message)


def _internal_fault(skill: str | None, exit_report: str) -> Fault:
    """Read the fault from the log that OpenCode prints as it exits. The event only refers to it."""
    if skill and "UnknownError: UnknownError" in exit_report and "at SessionPrompt.command" in exit_report:
        return Fault("skill_not_loaded", f"OpenCode did not load `{skill}`. Its frontmatter may not be valid YAML.")
    return Fault("crash", f"OpenCode failed, with {exit_report}")
