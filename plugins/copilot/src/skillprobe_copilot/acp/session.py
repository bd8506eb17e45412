"""One trial's session with an agent: its prompts, its tool calls and its requests for permission."""

from typing import ClassVar

from skillprobe_copilot.acp.connection import Connection, Json
from skillprobe_copilot.acp.permissions import Permissions
from skillprobe_schema import AgentProcess, Fault, Job, Message, ToolCall, Transcript, Unmeasured, Usage

_VERSION = 1
_UNREADABLE = (KeyError, IndexError, TypeError, AttributeError, ValueError)
# The gateway tells whether a reply was cut off or refused, but there may be no gateway.
_STOPS = {
    "max_tokens": Fault("provider", "the model's reply was cut off by a limit on tokens"),
    "refusal": Fault("provider", "the model or its provider refused to answer"),
    "max_turn_requests": Fault("max_turns", "the agent reached its own limit on model calls"),
}


class FaultError(Exception):
    """Ends the session. Unlike `Unmeasured`, it may carry the skill's own failure, such as too many turns."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class AcpSession:
    """What the protocol itself says. An agent's profile overrides the methods without an underscore."""

    title: ClassVar[str] = "The agent"
    capabilities: ClassVar[Json] = {}
    """No file system and no terminal are offered, so the agent acts inside the workspace by itself."""
    harmless_tools: ClassVar[tuple[str, ...]] = ()
    """Its own tools that change nothing in the workspace, and so need no rule."""

    def __init__(self, child: AgentProcess, job: Job) -> None:
        self.job, self.transcript = job, Transcript(usage=Usage(cost_usd=None))
        self.connection = Connection(self.title, child, self.handle)
        self.permissions = Permissions(job, self.harmless_tools)
        self.calls: dict[str, Json] = {}
        """Each tool call in the protocol's form, with its updates applied."""
        self._id = ""

    def converse(self) -> Transcript:
        try:
            self.job.begin()  # Only the trial's clock ends an agent that hangs as it starts.
            self._open()
            prompt: str | None = self.job.trial.scenario.prompt
            while prompt is not None:
                self.transcript.output = ""
                self.say(Message("user", prompt))
                self.take_turn(prompt)
                prompt = self.job.user.next_message(self._so_far())
        except (Unmeasured, FaultError) as error:
            self.transcript.fault = error.fault
        except _UNREADABLE as error:
            self.transcript.fault = Fault("crash", f"{self.title} sent what skillprobe cannot read: {error!r}")
        finally:
            self.job.workspace.kill()
        return self._so_far()

    def mcp_servers(self) -> list[Json]:
        return [
            {"name": server.name, "command": server.command[0], "args": server.command[1:], "env": []}
            for server in self.job.mcp_servers
        ]

    def take_turn(self, prompt: str) -> None:
        params = {"sessionId": self._id, "prompt": [{"type": "text", "text": prompt}]}
        if fault := _STOPS.get(self.connection.call("session/prompt", params)["stopReason"]):
            raise FaultError(fault)

    def cancel_turn(self) -> None:
        self.connection.notify("session/cancel", {"sessionId": self._id})

    def handle(self, method: str, params: Json) -> Json | None:
        if method == "session/update":
            kind, update = params["update"]["sessionUpdate"], params["update"]
            if kind in ("tool_call", "tool_call_update"):
                self.calls.setdefault(update["toolCallId"], {}).update(update)
            self.on_update(kind, update)
        elif method == "session/request_permission":
            asked = params["toolCall"]
            is_allowed = self.permits(asked | self.calls.get(asked["toolCallId"], {}))
            kind = "allow_once" if is_allowed else "reject_once"
            chosen = [option["optionId"] for option in params["options"] if option["kind"] == kind]
            return {"outcome": {"outcome": "selected", "optionId": chosen[0]} if chosen else {"outcome": "cancelled"}}
        return None

    def on_update(self, kind: str, update: Json) -> None:
        if kind == "tool_call":
            self.transcript.output = ""
        elif kind == "agent_message_chunk":
            text = update["content"].get("text", "")
            if self.transcript.output:
                self.transcript.messages[-1].text += text
            elif text:
                self.say(Message("assistant", text))
            self.transcript.output += text

    def permits(self, call: Json) -> bool:
        return self.permissions.decide(self.common_calls(call)).allowed

    def common_calls(self, call: Json) -> list[ToolCall]:
        """The protocol gives a tool a title for people, and no name. An agent's profile must know better."""
        given, parts = call.get("rawInput"), call.get("content") or ()
        texts = [part["content"].get("text", "") for part in parts if part["type"] == "content"]
        arguments = given if isinstance(given, dict) else {"input": given}
        return [ToolCall(call["title"], arguments, result="\n".join(texts), failed=call.get("status") != "completed")]

    def say(self, message: Message) -> None:
        message.after_calls = len(self._so_far().tool_calls)
        self.transcript.messages.append(message)

    def _open(self) -> None:
        client = {"name": "skillprobe", "version": "1"}
        greeting = {"protocolVersion": _VERSION, "clientInfo": client, "clientCapabilities": self.capabilities}
        agent = self.connection.call("initialize", greeting)
        if agent["protocolVersion"] != _VERSION:
            raise Unmeasured("unsupported", f"{self.title} speaks version {agent['protocolVersion']} of the protocol")
        self.transcript.agent_version = (agent.get("agentInfo") or {}).get("version")
        workspace = self.job.workspace
        params = {"cwd": workspace.inside(workspace.workdir), "mcpServers": self.mcp_servers()}
        self._id = self.connection.call("session/new", params)["sessionId"]

    def _so_far(self) -> Transcript:
        self.transcript.tool_calls = [made for call in self.calls.values() for made in self.common_calls(call)]
        return self.transcript
