"""Read Claude Code's stream of events into a transcript.

An API error comes as an assistant message and a `result`, and neither is the response. A fallback to another model is
announced in a `system` event.
"""

import re
from collections.abc import Callable
from typing import Any

from msgspec import structs

from skillprobe_agents.faults import STATUS_REASONS, out_of_turns
from skillprobe_runner.collect import SLASH_COMMAND
from skillprobe_schema import Fault, Message, Scenario, Skill, TaskLog, ToolCall, Transcript, Usage

UNREADABLE = (KeyError, TypeError, AttributeError, ValueError)

_FORKED_COMMAND = "forked-command-"
_SILENT_FORK = "NOTE: this skill ended without a final reply"
# A call that is malformed, or that the frontmatter or a hook forbids, never starts to load the skill.
_TURNED_DOWN = re.compile(r"<tool_use_error>|[\w:]+ hook ")

Event = dict[str, Any]


class StreamReader:
    """`read` raises one of `UNREADABLE` for an event of the wrong shape. Unknown kinds of event are passed over."""

    def __init__(self, scenario: Scenario, tasks: TaskLog) -> None:
        self.transcript = Transcript(messages=[Message("user", scenario.prompt)])
        self.background: list[str] = []
        """What is still running, as described to the user."""
        self._scenario, self._tasks = scenario, tasks
        self._calls: dict[str, ToolCall] = {}
        self._replies: dict[str, bool] = {}
        """For each model reply, whether it is the main thread's."""
        self._prompt, self._earlier_replies = scenario.prompt, 0
        self._result: Event | None = None
        self._state: str | None = None
        self._fallback: str | None = None
        self._subagent_error: Fault | None = None
        self._broken_loads: dict[str, str] = {}
        """What Claude Code said, for each installed skill that it set out to load and could not."""
        self._known: set[str] = set()
        """The full names of all its skills and commands."""

    @property
    def is_idle(self) -> bool:
        """A `result` alone is not the end: a background subagent may bring on another."""
        return self._result is not None and self._state in (None, "idle")

    def fail(self, fault: Fault) -> None:
        self.transcript.fault = self.transcript.fault or fault

    def read(self, event: Event) -> None:
        if str(event.get("parent_tool_use_id")).startswith(_FORKED_COMMAND):
            self._use_skill(event["parent_tool_use_id"].removeprefix(_FORKED_COMMAND))
        match event["type"]:
            case "system":
                self._read_system(event)
            case "assistant":
                self._read_assistant(event)
            case "user":
                self._read_user(event)
            case "result":
                self._read_result(event)

    def ended_turn(self) -> Transcript | None:
        """The conversation so far, if the agent is idle after a turn that went well."""
        result = self._result
        if result is None or not self.is_idle or self._fault_of(result) or self._subagent_error:
            return None
        return structs.replace(self._counted(), output=str(result.get("result") or ""))

    def start_turn(self, prompt: str) -> None:
        self._prompt, self._earlier_replies, self._result = prompt, len(self._replies), None
        self.transcript.messages.append(Message("user", prompt, len(self._calls)))
        self.transcript.unfinished = []

    def _counted(self) -> Transcript:
        transcript = self.transcript
        transcript.tool_calls = list(self._calls.values())
        transcript.turns, transcript.model_calls = sum(self._replies.values()), len(self._replies)
        return transcript

    def finish(self, exit_report: Callable[[], str]) -> Transcript:
        transcript = self._counted()
        for skill in self._scenario.skills:
            if skill.name in self._broken_loads and skill.name not in transcript.skills_used:
                said = self._broken_loads[skill.name]
                self._not_loaded(skill, f"`{skill.name}` broke as it loaded. Claude Code said: {said}")
        if self._fallback and self._result is None:
            self.fail(Fault("model_changed", self._fallback))
        if self._result is None or not (self.is_idle or self._result.get("is_error")):
            self.fail(Fault("crash", f"Claude Code ended before it had finished, with {exit_report()}"))
        elif fault := self._fault_of(self._result) or self._subagent_error:
            self.fail(fault)
        elif not transcript.fault:
            transcript.output = str(self._result.get("result") or "")
        return transcript

    def _fault_of(self, result: Event) -> Fault | None:
        text = str(result.get("result") or result.get("errors") or "")
        if result.get("subtype") == "error_max_turns":
            return out_of_turns(self.transcript.turns)
        if result.get("terminal_reason") == "api_error":
            return _api_fault(result, text)
        if result.get("is_error") or result.get("subtype") != "success":
            return Fault("crash", f"Claude Code ended with {result.get('subtype')}: {text}")
        is_silent_fork = text.startswith(_SILENT_FORK)
        if result.get("local_command") and len(self._replies) == self._earlier_replies and not is_silent_fork:
            if "Shell command failed for pattern" in text:
                self._tasks.failed_to_start("skill_command", self._scenario.subject_name)
                failure = "a command that the skill runs as it loads failed"
                return Fault("skill_not_loaded", f"{failure}. Claude Code said: {text}")
            return Fault("skill_not_loaded", f"the prompt never reached a model. Claude Code said: {text}")
        return None

    def _read_system(self, event: Event) -> None:
        match event.get("subtype"):
            case "init":
                self._read_init(event)
            case "session_state_changed":
                self._state = event["state"]
            case "background_tasks_changed":
                self.background = [str(task.get("description")) for task in event["tasks"]]
            case "task_started":
                self._tasks.started(event["task_id"], event.get("tool_use_id") or "")
            case "task_notification":
                self._tasks.ended(event["task_id"])
            case "permission_denied":
                self._refuse(event.get("tool_use_id"))
        if event.get("fallback_model") and not event.get("agent_id") and not event.get("parent_tool_use_id"):
            self._fallback = f"Claude Code fell back from {event.get('original_model')} to {event['fallback_model']}"
            self._fallback += f": {event['content']}" if event.get("content") else ""

    def _read_init(self, event: Event) -> None:
        transcript = self.transcript
        if transcript.model:
            return
        transcript.model = str(event["model"])
        transcript.agent_version = str(event.get("claude_code_version"))
        for skill in self._scenario.skills:
            if flaw := _why_not_loaded(skill, event):
                self._not_loaded(skill, flaw)
        self._known = {*event.get("skills", ()), *event.get("slash_commands", ())}
        for server in (server for server in event.get("mcp_servers", ()) if server.get("status") == "failed"):
            self._tasks.failed_to_start("mcp_server", str(server["name"]))
            transcript.warnings.append(f"the MCP server `{server['name']}` failed to start")

    def _not_loaded(self, skill: Skill, flaw: str) -> None:
        if self._scenario.skill in (skill, None):
            self.fail(Fault("skill_not_loaded", flaw))
        else:
            self.transcript.warnings.append(flaw)

    def _read_assistant(self, event: Event) -> None:
        message, parent = event["message"], event.get("parent_tool_use_id")
        is_main = parent is None or parent.startswith(_FORKED_COMMAND)
        if event.get("is_api_error_message") and parent:
            self._subagent_error = _api_fault(event, f"a subagent's model call failed: {_text(message['content'])}")
        if event.get("is_api_error_message") or message.get("model") == "<synthetic>":
            return
        if self._fallback and is_main:
            self.fail(Fault("model_changed", self._fallback))
        self._replies[str(message["id"])] = is_main
        for block in message["content"]:
            if block["type"] == "tool_use":
                call = ToolCall(str(block["name"]), dict(block["input"]), subagent=parent is not None)
                self._calls[str(block["id"])] = call
            elif block["type"] == "text" and is_main:
                self.transcript.messages.append(Message("assistant", str(block["text"]), len(self._calls)))

    def _read_user(self, event: Event) -> None:
        content = event["message"]["content"]
        if event.get("isReplay"):
            self._read_echo(_text(content))
            return
        loads = []
        for block in content if isinstance(content, list) else ():
            if block["type"] == "tool_result" and (call := self._calls.get(block["tool_use_id"])):
                call.result, call.failed = _text(block.get("content") or ""), bool(block.get("is_error"))
                loads += [call] if call.name == "Skill" else []
        for meta in event.get("tool_result_meta") or ():
            rejected = (meta.get("permission_decision") or {}).get("decision") == "reject"
            if rejected or meta.get("call_ended") == "target_unavailable":
                self._refuse(meta["id"])
        for call in loads:
            name = str(call.input.get("skill")).strip().removeprefix("/")
            if not call.failed:
                self._use_skill(name)
            elif (skill := self._installed(name)) and not call.refused and not _TURNED_DOWN.match(call.result or ""):
                self._broken_loads[skill.name] = call.result or ""

    def _read_echo(self, text: str) -> None:
        typed = SLASH_COMMAND.fullmatch(self._prompt)
        if not typed:
            return
        if resolved := re.match(r"(?:<command-message>.*\s*)?<command-name>/?([^<]+)</command-name>", text):
            self._use_skill(resolved[1])
        elif text.strip() == self._prompt.strip() and self._scenario.should_trigger is None:
            message = f"`/{typed[1]}` did not resolve, and was sent on as plain text"
            if any(typed[1] in skill.names and skill.text.paths for skill in self._scenario.skills):
                message += ". A skill with `paths` is unknown to the agent until it has read a matching file."
            self.fail(Fault("skill_not_loaded", message))

    def _read_result(self, event: Event) -> None:
        # A turn that ended badly is not made good by a later one that a background task brings on.
        if self._result is None or not self._result.get("is_error"):
            self._result = event
        for denial in event.get("permission_denials") or ():
            self._refuse(denial.get("tool_use_id"))
        self.transcript.usage = sum(map(_usage, (event.get("modelUsage") or {}).values()), Usage())

    def _refuse(self, call_id: str | None) -> None:
        if call := self._calls.get(call_id or ""):
            call.refused = True

    def _installed(self, name: str) -> Skill | None:
        """A short name or an alias loses to any skill that has it for its full name, such as a bundled one."""
        skills = self._scenario.skills
        by_alias = (skill for skill in skills if name in skill.names and (":" in name or name not in self._known))
        return next((skill for skill in skills if name == listed_name(skill)), None) or next(by_alias, None)

    def _use_skill(self, name: str) -> None:
        skill = self._installed(name)
        is_namesake = not skill and any(name in other.names for other in self._scenario.skills)
        used = skill.name if skill else f"{name} (another skill of that name)" if is_namesake else name
        if used not in self.transcript.skills_used:
            self.transcript.skills_used.append(used)


def listed_name(skill: Skill) -> str:
    return skill.listed_name


def _why_not_loaded(skill: Skill, init: Event) -> str | None:
    """Claude Code keeps a skill whose frontmatter it cannot use as a bare command, and leaves it out of `skills`."""
    names = {name for name in skill.names if ":" in name} if skill.plugin else {skill.name}
    if "skills" not in init or names.intersection(init["skills"]):
        return None
    is_command = bool(names.intersection(init.get("slash_commands", ())))
    if not is_command and (skill.text.paths or not skill.text.user_may_invoke):
        return None
    if not skill.text.flaw and " " in skill.path.name:
        return f"Claude Code does not list `{skill.name}`. Its folder's name has a space, which may be why"
    cause = skill.text.flaw or "Claude Code ignores its frontmatter, which may not be valid YAML"
    return f"the description of `{skill.name}` never reaches the model. In its SKILL.md, {cause}"


def _api_fault(event: Event, text: str) -> Fault:
    if event.get("api_error") == "no_credential":
        return Fault("auth", text)
    status = event.get("api_error_status")
    return Fault(STATUS_REASONS.get(status if isinstance(status, int) else None, "provider"), text)


def _usage(bill: Event) -> Usage:
    read, written = int(bill.get("cacheReadInputTokens", 0)), int(bill.get("cacheCreationInputTokens", 0))
    # For a model that it does not know, it bills at another model's price.
    cost = float(bill["costUSD"]) if bill.get("costBasis") == "list" else None
    return Usage(int(bill["inputTokens"]) + read + written, int(bill["outputTokens"]), read, written, cost)


def _text(content: str | list[Event]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(str(block.get("text") or f"[{block['type']}]") for block in content)
