"""What Copilot adds to the protocol: events of its own, which name tools, skills and subagents."""

import contextlib
from typing import Any

from msgspec import structs

from skillprobe_copilot import hook, launch, tools, wording
from skillprobe_copilot.acp.connection import Json
from skillprobe_copilot.acp.permissions import is_restricted
from skillprobe_copilot.acp.session import AcpSession, FaultError
from skillprobe_copilot.background import Background
from skillprobe_schema import (
    AgentProcess,
    Decision,
    Fault,
    Job,
    Message,
    Reason,
    ToolCall,
    Transcript,
    Unmeasured,
    Usage,
    invoked_skill,
)

_EXTENSION = "github.com/copilot"
_EVENTS = (
    *("assistant.message", "assistant.usage", "assistant.turn_start", "assistant.idle", "user.message"),
    *("subagent.started", "subagent.completed", "subagent.failed", "skill.invoked"),
    *("session.skills_loaded", "session.mcp_servers_loaded", "session.error"),
    *("session.compaction_start", "session.compaction_complete"),
)
_REASONS: dict[int | None, Reason] = {401: "auth", 403: "auth", 429: "rate_limit"}
_SKILL_HINT = {"hint": "instructions for the skill"}
_HOOK_SKIPPED = (
    "the agent `copilot` did not run the hook through which it heeds `tools` and `answers`, and keeps a trigger query "
    "from writing. The fixture's settings may have `disableAllHooks`."
)


class CopilotSession(AcpSession):
    title = "Copilot CLI"
    capabilities = {"_meta": {_EXTENSION: {"events": _EVENTS}}}
    harmless_tools = tools.HARMLESS

    def __init__(self, child: AgentProcess, job: Job) -> None:
        super().__init__(child, job)
        self.transcript.model, self._scenario = launch.model_name(job), job.trial.scenario
        self._background = Background(job, self.cancel_turn)
        self._requested: dict[str, Json] = {}
        """The calls that the model made, by id. Copilot reports others of its own making."""
        self._mcp_tools = [f"mcp__{server.name}__{tool}" for server in job.mcp_servers for tool in server.tools]
        self._mcp_servers: list[str] = []
        self._commands: dict[str, Json] = {}
        self._has_hook_run = self._is_compacting = False

    def converse(self) -> Transcript:
        is_asked = is_restricted(self._scenario)
        with hook.answering(self.job.workspace, self._decide) if is_asked else contextlib.nullcontext():
            return super().converse()

    def mcp_servers(self) -> list[Json]:
        """It passes over those that speak on stdio, so they are on its command line."""
        return []

    def take_turn(self, prompt: str) -> None:
        try:
            super().take_turn(self._as_sent(prompt))
        finally:
            self._background.stop_waiting()
            self.transcript.unfinished = list(self._background.commands.values())
        # Left to itself, a summary would be in one recording and not in the next.
        self.connection.serve_until(lambda: not self._is_compacting)

    def handle(self, method: str, params: Json) -> Json | None:
        if method == f"{_EXTENSION}/sessionEvent":
            event = (params["type"], params.get("data") or {}, params.get("agentId") or "")
            self._background.on_event(*event)
            self._on_event(*event)
        return super().handle(method, params)

    def on_update(self, kind: str, update: Json) -> None:
        """Its chunks of text mix the model's words with a subagent's and its own, so the events stand for them."""
        if kind == "available_commands_update":
            self._commands = {command["name"]: command for command in reversed(update["availableCommands"])}
        elif update.get("status") == "completed":
            self._on_completed(self.calls[update["toolCallId"]])
        elif update.get("status") == "failed" and hook.UNANSWERED in str(update.get("rawOutput")):
            raise Unmeasured("crash", f"Copilot CLI refused a tool call, since {hook.UNANSWERED}")

    def permits(self, call: Json) -> bool:
        if is_restricted(self._scenario) and not self._has_hook_run:
            raise Unmeasured("unsupported", _HOOK_SKIPPED)
        return True

    def common_calls(self, call: Json) -> list[ToolCall]:
        request, output = self._requested.get(call["toolCallId"]), call.get("rawOutput") or {}
        if request is None:
            return []
        has_exit_code = any(part.get("exitCode") for part in output.get("contents") or ())
        outcome = {
            "result": output.get("content", output.get("message")),
            "failed": call.get("status") != "completed" or has_exit_code,
            "refused": output.get("code") in ("denied", "rejected") or _is_unknown_tool(request["name"], output),
            "subagent": _EXTENSION in call.get("_meta", ()),
        }
        return [structs.replace(made, **outcome) for made in self._common(request["name"], request.get("arguments"))]

    def _common(self, tool: str, arguments: Any) -> list[ToolCall]:
        servers = [server for server in self._mcp_servers if tool.startswith(f"{server}-")]
        others = [f"mcp__{server}__{tool.removeprefix(f'{server}-')}" for server in sorted(servers, reverse=True)]
        return tools.common_calls(tool, arguments, [*self._mcp_tools, *others])

    def _decide(self, tool: str, arguments: Any) -> Decision:
        self._has_hook_run = True
        return self.permissions.decide(self._common(tool, arguments))

    def _as_sent(self, prompt: str) -> str:
        """A skill's command goes by its `name`, and one of Copilot's own wins over it."""
        skill, arguments = invoked_skill(prompt, self._scenario) or (None, "")
        if skill is None:
            return prompt
        name = wording.listed_name(skill)
        if name not in self._commands:
            is_hidden = str(skill.text.fields.get("user-invocable")).lower() == "false"
            cause = "it has `user-invocable: false`" if is_hidden else wording.why_not_loaded(skill)
            raise Unmeasured("skill_not_loaded", f"Copilot CLI has no command `/{name}`: {cause}")
        if self._commands[name].get("input") != _SKILL_HINT:
            raise Unmeasured("skill_not_loaded", f"in Copilot CLI, `/{name}` runs a built-in command, not the skill")
        return f"/{name} {arguments}".rstrip()

    def _on_completed(self, call: Json) -> None:
        if is_restricted(self._scenario) and not self._has_hook_run:
            raise Unmeasured("unsupported", _HOOK_SKIPPED)
        arguments, output = call.get("rawInput"), call.get("rawOutput") or {}
        if isinstance(arguments, dict) and ("command" in arguments or "shellId" in arguments):
            self._background.on_result(arguments, str(output.get("content")))

    def _on_event(self, kind: str, data: Json, subagent: str) -> None:
        match kind:
            case "assistant.message" if "model" in data:  # Copilot makes up others, to read a task's output.
                self._requested |= {call["toolCallId"]: call for call in data.get("toolRequests") or ()}
                if not subagent:
                    self._on_reply(data.get("content") or "", calls_tool=bool(data.get("toolRequests")))
            case "assistant.usage":
                counts = (data.get(f"{name}Tokens") or 0 for name in ("input", "output", "cacheRead", "cacheWrite"))
                self.transcript.usage += Usage(*counts)
                self.transcript.model_calls += 1
            case "skill.invoked":
                names = {wording.listed_name(skill): skill.name for skill in self._scenario.skills}
                used = [*self.transcript.skills_used, names.get(data["name"]) or str(data["name"])]
                self.transcript.skills_used = list(dict.fromkeys(used))
            case "session.skills_loaded":
                self._check_skills({entry.get("path", "") for entry in data["skills"] if entry["enabled"]})
            case "session.mcp_servers_loaded":
                self._mcp_servers = [server["name"] for server in data["servers"]]
                for server in (server for server in data["servers"] if server["status"] == "failed"):
                    self.job.tasks.failed_to_start("mcp_server", server["name"])
            case "session.compaction_start" | "session.compaction_complete" if not subagent:
                self._is_compacting = kind == "session.compaction_start"
            case "session.error":
                reason = _REASONS.get(data.get("statusCode"), "provider")
                raise FaultError(Fault(reason, f"Copilot CLI gave up: {data['message']}"))

    def _on_reply(self, text: str, *, calls_tool: bool) -> None:
        transcript, limit = self.transcript, self.job.trial.max_turns
        transcript.turns += 1
        transcript.output = "" if calls_tool else text
        if text.strip():
            self.say(Message("assistant", text))
        # It has no limit of its own, and without the gateway nothing else would stop it.
        if self.job.endpoint is None and calls_tool and limit and transcript.turns >= limit:
            raise FaultError(Fault("max_turns", f"the agent had not finished after {limit} model calls"))

    def _check_skills(self, files: set[str]) -> None:
        workspace = self.job.workspace
        for skill in self._scenario.skills:
            if workspace.inside(workspace.path(f"home:.agents/skills/{skill.name}/SKILL.md")) not in files:
                flaw = f"Copilot CLI did not load `{skill.name}`: {wording.why_not_loaded(skill)}"
                if self._scenario.skill in (skill, None):
                    raise Unmeasured("skill_not_loaded", flaw)
                self.transcript.warnings += [] if flaw in self.transcript.warnings else [flaw]


def _is_unknown_tool(name: str, output: Json) -> bool:
    return str(output.get("message")).startswith(f"Tool '{name}' does not exist")
