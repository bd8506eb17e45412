"""Read the events that Gemini CLI prints, with its chat logs, into a transcript."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from skillprobe_agents.faults import out_of_turns
from skillprobe_agents.gemini import calls, chats, skills, wording
from skillprobe_agents.gemini.chats import Chats
from skillprobe_schema import Fault, McpServer, Message, Skill, ToolCall, Transcript, Usage

Event = dict[str, Any]

_EMPTY_REPLY = ("The model returned an empty", "The model returned reasoning thoughts but no")
_IN_BACKGROUND = "Command moved to background"
_OUTSIDE = "Path not in workspace"
_REFUSAL = re.compile(rf'Tool execution (?:for .* )?denied by policy|Tool "[^"]*" not found|{_OUTSIDE}')
_OUTSIDE_WARNING = (
    "Gemini CLI's file tools refused a path outside the workdir. Only its shell reaches the rest of HOME."
)


class StreamReader:
    """Reads a whole conversation, though each turn is a process of its own."""

    def __init__(
        self, model: str, installed: Sequence[Skill], stubs: Sequence[McpServer], logs: Callable[[str], Chats]
    ) -> None:
        """`logs` reads a session's chat logs."""
        self.transcript = Transcript()
        self.session: str | None = None
        self._model, self._skills, self._stubs, self._logs = model, installed, stubs, logs
        self._calls: dict[str, ToolCall] = {}
        self._speaking: Message | None = None
        self._result: Event | None = None
        self._error = ""

    def start_turn(self, prompt: str) -> None:
        self._speaking, self._result, self._error = None, None, ""
        self.transcript.messages.append(Message("user", prompt, len(self._calls)))

    def read(self, event: Event) -> None:
        match event.get("type"):
            case "init":
                self.session = str(event["session_id"])
            case "message" if event["role"] == "assistant":
                self._read_text(str(event["content"]))
            case "tool_use":
                self._speaking = None
                self._calls[event["tool_id"]] = calls.common_call(event["tool_name"], event["parameters"], self._stubs)
            case "tool_result" if call := self._calls.get(event["tool_id"]):
                error = {"error": event["error"]["message"]} if event["status"] == "error" else {}
                self._apply_response(call, error or {"output": event.get("output") or ""})
                if call.name == "Agent":
                    self._add_subagents(self._chats())
            case "error" if event.get("severity") == "error":
                self._error = str(event["message"])
            case "error":
                self.transcript.warnings.append(f"Gemini CLI warned: {event['message']}")
            case "result":
                self._result = event
                self.transcript.usage += _usage(event.get("stats") or {})

    def end_turn(self, invoked: Skill | None, exit_report: str) -> Transcript:
        transcript, logs = self.transcript, self._chats()
        self._add_subagents(logs)
        for logged in chats.tool_calls(logs.main):
            if logged["id"] in self._calls and (response := chats.response(logged)):
                self._apply_response(self._calls[logged["id"]], response)
        replies = chats.replies(logs.main)
        transcript.tool_calls, transcript.skills_used = list(self._calls.values()), self._skills_used(logs)
        in_background = (call for call in transcript.tool_calls if (call.result or "").startswith(_IN_BACKGROUND))
        transcript.unfinished = [str(call.input.get("command")) for call in in_background]
        transcript.turns, transcript.model_calls = len(replies), len(replies) + len(chats.replies(logs.subagents))
        models = [str(reply["model"]) for reply in replies if reply.get("model")]
        transcript.model = next(iter(models), None)
        transcript.fault = (
            self._other_model(models) or self._bad_ending(exit_report) or self._missing_evidence(logs, invoked)
        )
        transcript.output = self._speaking.text if self._speaking and not transcript.fault else ""
        return transcript

    def _chats(self) -> Chats:
        return self._logs(self.session) if self.session else Chats()

    def _read_text(self, piece: str) -> None:
        if self._speaking:
            self._speaking.text += piece
        elif piece:
            self._speaking = Message("assistant", piece, len(self._calls))
            self.transcript.messages.append(self._speaking)

    def _add_subagents(self, logs: Chats) -> None:
        for message in chats.replies(logs.subagents):
            for logged in chats.tool_calls([message]):
                made = calls.common_call(logged["name"], logged["args"], self._stubs)
                call = self._calls.setdefault(f"{message['id']}/{logged['id']}", made)
                call.subagent = True
                if response := chats.response(logged):
                    self._apply_response(call, response)

    def _apply_response(self, call: ToolCall, response: Event) -> None:
        error = str(response.get("error") or "")
        call.result, exited_badly = wording.tool_result(error or str(response.get("output", "")))
        call.failed, call.refused = bool(error) or exited_badly, bool(_REFUSAL.match(error))
        if error.startswith(_OUTSIDE) and _OUTSIDE_WARNING not in self.transcript.warnings:
            self.transcript.warnings.append(_OUTSIDE_WARNING)

    def _skills_used(self, logs: Chats) -> list[str]:
        invoked = (skills.brought_in_by(text, self._skills) for text in chats.user_texts(logs.main))
        done = (call for call in self._calls.values() if call.result is not None and not call.failed)
        activated = (skills.picked_by(call, self._skills) for call in done if call.name == "Skill")
        return list(dict.fromkeys(filter(None, [*self.transcript.skills_used, *invoked, *activated])))

    def _other_model(self, models: list[str]) -> Fault | None:
        # An alias such as `flash` stands for whichever model answers first.
        wanted = self._model if self._model.startswith("gemini-") else next(iter(models), "")
        other = next((model for model in models if model not in (wanted, f"{wanted}-customtools")), None)
        return Fault("model_changed", f"Gemini CLI called {other} in place of {wanted}") if other else None

    def _bad_ending(self, exit_report: str) -> Fault | None:
        if self._result is None:
            return Fault("crash", f"Gemini CLI ended before it had finished, with {exit_report}")
        error = self._result.get("error") or {}
        if self._result.get("status") == "success" and not self._error:
            return None
        if error.get("type") == "FatalTurnLimitedError":
            return out_of_turns(self.transcript.turns)
        message = str(error.get("message") or self._error)
        if message.startswith(_EMPTY_REPLY):  # That is for the checks which read it to say.
            return None
        if str(error.get("type")).startswith("Fatal"):
            return Fault("auth" if error["type"] == "FatalAuthenticationError" else "crash", message)
        # It exits with the HTTP status, modulo 256.
        if re.match(r"exit code (?:145|147)\b", exit_report) or "API_KEY_INVALID" in message:
            return Fault("auth", message)
        is_limit = re.match(r"exit code 173\b", exit_report) or "Quota" in str(error.get("type"))
        return Fault("rate_limit" if is_limit else "provider", message)

    def _missing_evidence(self, logs: Chats, invoked: Skill | None) -> Fault | None:
        if not logs.main:
            return Fault("crash", "Gemini CLI's chat log is gone, so failed commands and subagents cannot be seen")
        if invoked and invoked.name not in self.transcript.skills_used:
            return Fault("skill_not_loaded", f"Gemini CLI did not bring in the whole SKILL.md of `{invoked.name}`")
        return None


def _usage(stats: Event) -> Usage:
    """Read the usage. Gemini CLI's `output_tokens` leaves out thinking, and it gives no prices."""
    read = int(stats.get("input_tokens", 0))
    written = max(int(stats.get("total_tokens", 0)) - read, int(stats.get("output_tokens", 0)))
    return Usage(read, written, int(stats.get("cached", 0)), cost_usd=None)
