"""Our side of the exchange with a running Claude Code: the messages, answers, and knowing when it is over.

It merges the messages that arrive while it works, so each turn is sent only once it is idle. It waits without limit for
a background command, and it sends a `/name` that it cannot resolve to the model as plain text.
"""

import threading
from typing import Any

from skillprobe_agents.claude.stream import UNREADABLE, StreamReader
from skillprobe_runner.checks import QUESTION_TOOL
from skillprobe_runner.collect import SLASH_COMMAND
from skillprobe_runner.project import suggest
from skillprobe_schema import AgentProcess, Fault, Job, ToolCall, Transcript, Unmeasured, UserQuestion

# An `ask` rule would catch a whole tool. This hook picks out single calls, and leaves the rest to the usual rules.
_HOOKS = {"PreToolUse": [{"hookCallbackIds": ["before-tool"]}]}
_MUST_ASK = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}}


class Conversation:
    def __init__(self, child: AgentProcess, job: Job) -> None:
        self._child, self._job, self._scenario = child, job, job.trial.scenario
        self._reader = StreamReader(self._scenario, job.tasks)
        self._prompted = False
        self._lock = threading.Lock()
        self._background_timer: threading.Timer | None = None

    def converse(self) -> Transcript:
        hooks = {"hooks": _HOOKS} if any(answer.tool for answer in self._scenario.answers) else {}
        greeting = {"subtype": "initialize", **hooks}
        self._child.send({"type": "control_request", "request_id": "start", "request": greeting})
        self._job.begin()
        try:
            for event in self._child.events():
                with self._lock:
                    self._handle(event)
                if self._reader.transcript.fault:
                    self._job.workspace.kill()
                    break
        finally:
            self._stop_waiting()
        return self._reader.finish(self._child.exit_report)

    def _handle(self, event: dict[str, Any]) -> None:
        try:
            self._reader.read(event)
            if event["type"] == "control_response" and not self._prompted:
                self._send_prompt(event["response"].get("response") or {})
            elif event["type"] == "control_request":
                self._answer(event["request_id"], event["request"])
            elif event["type"] == "result" or event.get("subtype") == "session_state_changed":
                self._end_if_idle()
        except Unmeasured as error:  # An answer's pattern ran out of time.
            self._reader.fail(error.fault)
        except UNREADABLE as error:
            self._reader.fail(Fault("crash", f"Claude Code printed an event that skillprobe cannot read: {error!r}"))

    def _send_prompt(self, greeting: dict[str, Any]) -> None:
        self._prompted = True
        self._reader.transcript.agent_version = greeting.get("claude_code_version")
        commands = {name for item in greeting.get("commands", ()) for name in (item["name"], *item.get("aliases", ()))}
        installed = {name for skill in self._scenario.skills for name in skill.names}
        typed = [found[1] for found in map(SLASH_COMMAND.fullmatch, self._scenario.prompts) if found]
        unknown = next((name for name in typed if name not in commands | installed), None)
        if unknown and commands and self._scenario.should_trigger is None:
            hint = suggest(f"/{unknown}", (f"/{name}" for name in installed))
            message = f"`/{unknown}` is no skill or command, and would be sent to the model as plain text. {hint}"
            self._reader.fail(Fault("skill_not_loaded", message))
        else:
            self._say(self._scenario.prompt)

    def _say(self, text: str) -> None:
        self._child.send({"type": "user", "message": {"role": "user", "content": text}})

    def _next_turn(self) -> bool:
        so_far = self._reader.ended_turn()
        text = self._job.user.next_message(so_far) if so_far else None
        if text is not None:
            self._reader.start_turn(text)
            self._say(text)
        return text is not None

    def _answer(self, request_id: str, request: dict[str, Any]) -> None:
        if request["subtype"] == "can_use_tool":
            reply = {"subtype": "success", "response": self._permission(request)}
        elif request["subtype"] == "hook_callback":
            call = ToolCall(request["input"]["tool_name"], request["input"]["tool_input"])
            reply = {"subtype": "success", "response": _MUST_ASK if self._job.user.wants_to_be_asked(call) else {}}
        else:
            reply = {"subtype": "error", "error": "skillprobe does not handle this request"}
        self._child.send({"type": "control_response", "response": {"request_id": request_id, **reply}})

    def _permission(self, request: dict[str, Any]) -> dict[str, Any]:
        tool, allowed = request["tool_name"], self._scenario.allow_tools
        if tool == QUESTION_TOOL:
            return self._answers(request["input"])
        decision = self._job.user.permit(ToolCall(tool, request["input"]))
        if decision and not decision.allowed:
            return {"behavior": "deny", "message": decision.message}
        if decision or (self._scenario.should_trigger is None and (allowed is None or tool in allowed)):
            return {"behavior": "allow", "updatedInput": request["input"]}
        return {"behavior": "deny", "message": f"Permission to use {tool} in this way has been denied."}

    def _answers(self, arguments: dict[str, Any]) -> dict[str, Any]:
        questions = [_question(item) for item in arguments["questions"]]
        decision = self._job.user.answer(questions)
        if not decision.allowed:
            return {"behavior": "deny", "message": decision.message}
        answers = {item.text: ", ".join(given) for item, given in zip(questions, decision.answers, strict=True)}
        return {"behavior": "allow", "updatedInput": {**arguments, "answers": answers}}

    def _end_if_idle(self) -> None:
        """End an idle session. While work goes on in the background, stay open: it may ask for permission."""
        self._stop_waiting()
        if not self._reader.is_idle:
            return
        if self._reader.background:
            self._background_timer = threading.Timer(self._scenario.background_wait, self._give_up_on_background)
            self._background_timer.daemon = True
            self._background_timer.start()
        elif not self._next_turn():
            self._child.close_input()

    def _give_up_on_background(self) -> None:
        with self._lock:
            if threading.current_thread() is not self._background_timer:
                return
            self._reader.transcript.unfinished = list(self._reader.background)
            goes_on = self._next_turn()
            if running := ", ".join(f"`{task}`" for task in self._reader.background):
                seconds, fate = self._scenario.background_wait, "the next turn began" if goes_on else "was ended"
                warning = f"{running} was still running {seconds:g} s after the agent's answer, and {fate}"
                self._reader.transcript.warnings.append(f"{warning}. Raise `background_wait` if its result matters.")
        if not goes_on:
            self._job.workspace.kill()

    def _stop_waiting(self) -> None:
        if self._background_timer:
            self._background_timer.cancel()
        self._background_timer = None


def _question(item: dict[str, Any]) -> UserQuestion:
    options = item.get("options") or ()
    return UserQuestion(
        text=str(item["question"]),
        header=str(item.get("header") or ""),
        options=tuple(str(option["label"]) for option in options),
        descriptions=tuple(str(option.get("description") or "") for option in options),
        takes_several=bool(item.get("multiSelect")),
    )
