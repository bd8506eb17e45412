"""Play a scenario's `script` in place of a model."""

import itertools
import re
import threading
from collections import deque
from collections.abc import Mapping, Sequence

from skillprobe_gateway.exchange import MAIN, SIDE, Block, Reply, StopTrial, Tokens
from skillprobe_gateway.session import Call, Source
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import Agent, NativeCall, Offer
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.scenario import ScriptedCall, ScriptedReply
from skillprobe_schema.storage import map_text
from skillprobe_schema.workspaces import Workspace

_PLACEHOLDER = re.compile(r"\{\{(?P<escape>!*) ?(?P<name>\w+) ?\}\}")
_SIDE_REPLY = "This reply is scripted: no model was called."


class Script(Source):
    def __init__(
        self, replies: Sequence[ScriptedReply], tokens: Tokens | None = None, agent: Agent | None = None
    ) -> None:
        """`agent` turns calls under the common tool names into its own."""
        self.workspace: Workspace | None = None
        self.names: Mapping[str, str] = {}
        """What `{{name}}` stands for. Set once the trial's folders exist."""
        self._replies = deque(replies)
        self.agent = agent or Agent()
        self._length = len(replies)
        self._tokens = tokens or Tokens()
        self._subagents: dict[str | None, deque[ScriptedReply]] = {}
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    @property
    def unplayed(self) -> int:
        return len(self._replies)

    def answer(self, call: Call) -> None:
        thread = call.request.thread
        if thread == SIDE:
            return call.send(Reply([Block(text=_SIDE_REPLY)]))
        if call.request.purpose == "compaction":
            return call.send(Reply([Block(text=f"<summary>{_SIDE_REPLY}</summary>")]))
        starter = call.session.tasks.starter(thread) if thread != MAIN and self._subagents else None
        with self._lock:
            replies = self._subagents.get(starter, self._replies)
            if not replies:
                whose = "a subagent's `subagent` replies" if starter in self._subagents else f"all {self._length}"
                raise StopTrial("unsupported", f"the script ran out: the agent asked for a reply after {whose}")
            reply = replies.popleft()
            offer = Offer(call.request.tools, self.workspace)
            blocks = [self._block(part, offer) for part in (reply if isinstance(reply, tuple) else (reply,))]
        return call.send(Reply(blocks, tokens=self._tokens))

    def _block(self, part: str | ScriptedCall, offer: Offer) -> Block:
        if isinstance(part, str):
            return Block(text=self._fill(part))
        call_id = f"toolu_scripted_{next(self._ids):04}"
        if part.subagent:
            self._subagents[call_id] = deque(part.subagent)
        native = self._native(part, offer)
        namespace = {"namespace": native.namespace} if native.namespace else None
        return Block(tool=native.tool, id=call_id, input=native.input, raw=namespace)

    def _native(self, part: ScriptedCall, offer: Offer) -> NativeCall:
        try:
            return self.agent.native_call(ToolCall(part.tool, map_text(part.input, self._fill)), offer)
        except Unmeasured as lack:
            raise StopTrial(lack.fault.reason, lack.fault.message) from None

    def _fill(self, text: str) -> str:
        def filled(found: re.Match[str]) -> str:
            if found["name"] not in self.names:
                return found[0]
            return found[0].replace("!", "", 1) if found["escape"] else self.names[found["name"]]

        return _PLACEHOLDER.sub(filled, text)
