"""Our side of the exchange with a running Claude Code: the prompt, permissions, and knowing when it is over."""

import re
import threading
from typing import Any

from skillprobe_agents.child import Child
from skillprobe_agents.claude.stream import UNREADABLE, StreamReader
from skillprobe_schema.agents import Job
from skillprobe_schema.evidence import Transcript
from skillprobe_schema.problems import Fault, suggest

SLASH_COMMAND = re.compile(r"/([\w:.-]+)(?:\s|$)")

_NOBODY_TO_ASK = "Nobody is here to answer. Go on without an answer, or put the question in your reply."


class Conversation:
    def __init__(self, child: Child, job: Job) -> None:
        self._child, self._job, self._scenario = child, job, job.trial.scenario
        self._reader = StreamReader(self._scenario, job.tasks)
        self._prompted = False
        self._background_timer: threading.Timer | None = None

    def hold(self) -> Transcript:
        self._child.send({"type": "control_request", "request_id": "start", "request": {"subtype": "initialize"}})
        self._job.begin()
        try:
            for event in self._child.events():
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
        except UNREADABLE as error:
            self._reader.fail(Fault("crash", f"Claude Code printed an event that skillprobe cannot read: {error!r}"))

    def _send_prompt(self, greeting: dict[str, Any]) -> None:
        self._prompted = True
        self._reader.transcript.agent_version = greeting.get("claude_code_version")
        commands = {name for item in greeting.get("commands", ()) for name in (item["name"], *item.get("aliases", ()))}
        installed = {name for skill in self._scenario.skills for name in skill.names}
        typed = SLASH_COMMAND.match(self._scenario.prompt)
        if typed and commands and typed[1] not in commands | installed and self._scenario.should_trigger is None:
            hint = suggest(f"/{typed[1]}", (f"/{name}" for name in installed))
            message = f"`/{typed[1]}` is no skill or command, and would be sent to the model as plain text. {hint}"
            self._reader.fail(Fault("skill_not_loaded", message))
        else:
            self._child.send({"type": "user", "message": {"role": "user", "content": self._scenario.prompt}})

    def _answer(self, request_id: str, request: dict[str, Any]) -> None:
        if request["subtype"] == "can_use_tool":
            reply = {"subtype": "success", "response": self._permission(request)}
        else:
            reply = {"subtype": "error", "error": "skillprobe does not handle this request"}
        self._child.send({"type": "control_response", "response": {"request_id": request_id, **reply}})

    def _permission(self, request: dict[str, Any]) -> dict[str, Any]:
        tool, allowed = request["tool_name"], self._scenario.allow_tools
        if tool == "AskUserQuestion":
            self._reader.transcript.warnings.append("the agent asked the user a question, and nobody answered")
            return {"behavior": "deny", "message": _NOBODY_TO_ASK}
        if self._scenario.should_trigger is None and (allowed is None or tool in allowed):
            return {"behavior": "allow", "updatedInput": request["input"]}
        return {"behavior": "deny", "message": f"Permission to use {tool} in this way has been denied."}

    def _end_if_idle(self) -> None:
        """Its input stays open while work goes on in the background, since that work may ask for permission."""
        self._stop_waiting()
        if not self._reader.is_idle:
            return
        if self._reader.background:
            self._background_timer = threading.Timer(self._scenario.background_wait, self._give_up_on_background)
            self._background_timer.daemon = True
            self._background_timer.start()
        else:
            self._child.close_input()

    def _give_up_on_background(self) -> None:
        if running := ", ".join(f"`{task}`" for task in self._reader.background):
            seconds = self._scenario.background_wait
            warning = f"{running} was still running {seconds:g} s after the agent's answer, and was ended"
            self._reader.transcript.warnings.append(f"{warning}. Raise `background_wait` if its result matters.")
        self._job.workspace.kill()

    def _stop_waiting(self) -> None:
        if self._background_timer:
            self._background_timer.cancel()
