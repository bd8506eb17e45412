"""Play a scenario's `script` in place of a model."""

import itertools
import re
import threading
from collections import deque
from collections.abc import Mapping, Sequence

from skillprobe_gateway.exchange import MAIN, SIDE, Block, Reply, StopTrial, Tokens
from skillprobe_gateway.session import Call, Source
from skillprobe_schema.scenario import ScriptedCall, ScriptedReply
from skillprobe_schema.storage import map_text

_SIDE_REPLY = "This reply is scripted: no model was called."


class Script(Source):
    def __init__(self, replies: Sequence[ScriptedReply], tokens: Tokens | None = None) -> None:
        self.names: Mapping[str, str] = {}
        """What `{{name}}` stands for. Set once the trial's folders exist."""
        self._replies = deque(replies)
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
        starter = call.session.tasks.starter(thread) if thread != MAIN and self._subagents else None
        with self._lock:
            replies = self._subagents.get(starter, self._replies)
            if not replies:
                whose = "a subagent's `subagent` replies" if starter in self._subagents else f"all {self._length}"
                raise StopTrial("unsupported", f"the script ran out: the agent asked for a reply after {whose}")
            reply = replies.popleft()
            blocks = [self._block(part) for part in (reply if isinstance(reply, tuple) else (reply,))]
        return call.send(Reply(blocks, tokens=self._tokens))

    def _block(self, part: str | ScriptedCall) -> Block:
        if isinstance(part, str):
            return Block(text=self._fill(part))
        call_id = f"toolu_scripted_{next(self._ids):04}"
        if part.subagent:
            self._subagents[call_id] = deque(part.subagent)
        return Block(tool=part.tool, id=call_id, input=map_text(part.input, self._fill))

    def _fill(self, text: str) -> str:
        return re.sub(r"\{\{ ?(\w+) ?\}\}", lambda found: self.names.get(found[1], found[0]), text)
