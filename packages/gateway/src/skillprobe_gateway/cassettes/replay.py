"""Play a cassette back, and notice wherever the model would now have seen something else."""

import time
from collections import deque
from collections.abc import Callable
from datetime import datetime

import msgspec

from skillprobe_gateway.cassettes.alignment import is_unordered, same_cut, sorted_lines
from skillprobe_gateway.cassettes.format import Cassette, RecordedCall
from skillprobe_gateway.cassettes.ids import IdPairs
from skillprobe_gateway.cassettes.noise import Noise
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.own_words import changed_own_words
from skillprobe_gateway.cassettes.recording import ABRIDGED, DIGESTED, in_reading_order, shortened
from skillprobe_gateway.exchange import MAIN, SIDE, Block, Reply, StopTrial, Tokens
from skillprobe_gateway.session import Call, Source
from skillprobe_gateway.tasks import Tasks
from skillprobe_schema import symptoms
from skillprobe_schema.agents import InputPart
from skillprobe_schema.problems import Unmeasured
from skillprobe_schema.storage import compact_json, map_text

_HOLD_SECONDS = 60
_HOLD_SECONDS_WHEN_STALE = 2
_HOW_TO_IGNORE = "If that is only noise, add a regex for it to the scenario:\n  replay:\n    ignore: ['pid \\d+']"
_PASSED_ON = {
    symptoms.INSTRUCTIONS: "a file of instructions",
    symptoms.EDITED_FILE: "the note of a file that changed on disk",
    symptoms.MCP_INSTRUCTIONS: "what the MCP servers say of themselves",
    symptoms.MCP_TOOLS: "the list of MCP tools",
}


class Replay(Source):
    """It plays on past a stale spot, because a tool call that has started to fail matters more."""

    def __init__(self, cassette: Cassette, stale: list[str], *, stop_when_stale: bool = False) -> None:
        self.cassette = cassette
        self.stale = stale
        """What has changed, in the order found."""
        self.lost_mcp = False
        """Whether an MCP tool or instruction that the model was given is gone."""
        self._stop_when_stale = stop_when_stale
        self._threads: dict[str, deque[int]] = {}
        for index, call in enumerate(cassette.calls):
            self._threads.setdefault(call.thread, deque()).append(index)
        self._order = [call.order or (2 * index, 2 * index + 1) for index, call in enumerate(cassette.calls)]
        self._awaited = {moment for pair in self._order for moment in pair}
        self._bound = {MAIN: MAIN, SIDE: SIDE}
        self._token_counts = deque(cassette.token_counts)
        self._tool_calls = {block.id: block for call in cassette.calls for block in call.reply if block.tool}

    def start(self, normalizer: Normalizer) -> None:
        self._normalizer = normalizer
        self._ids = IdPairs(normalizer.agent.id_patterns)
        runs = [datetime.fromisoformat(self.cassette.recorded_at), datetime.now().astimezone()]
        self._noise = Noise(runs, normalizer.ignore)
        is_edited = normalizer.skill_digest() != self.cassette.skill_files
        self._edited_lines = normalizer.skill_lines() if is_edited else frozenset()
        if changed := changed_own_words(self.cassette.own_words, normalizer.secrets):
            self.stale += changed
            # Playing on would run commands that the model never gave.
            self._stop_when_stale = True

    @property
    def unplayed(self) -> int:
        return sum(map(len, self._threads.values()))

    def count_tokens(self, call: Call) -> None:
        if not self._token_counts:
            return super().count_tokens(call)
        return call.send_token_count(self._token_counts.popleft())

    def answer(self, call: Call) -> None:
        heard = in_reading_order(self._normalizer.heard(call.request.heard))
        with call.session.tasks.changed:
            try:
                index = self._next_call(call, heard)
                self._compare(self.cassette.calls[index].heard, heard)
            except Unmeasured as error:  # An `ignore` pattern ran out of time.
                raise StopTrial(error.fault.reason, error.fault.message) from None
            if self.stale and self._stop_when_stale:
                raise StopTrial("cassette_stale", self.stale[0])
            asked, answered = self._order[index]
            self._happened(call, asked)
            self._hold(call, lambda: all(moment >= answered for moment in self._awaited))
            reply = self._reply(self.cassette.calls[index])
        call.send(reply, before_end=lambda: self._await_tasks(call, index))

    def _await_tasks(self, call: Call, index: int) -> None:
        """The agent has the reply's tool calls by now, but cannot go on to its next request."""
        tasks, wanted = call.session.tasks, self.cassette.calls[index].waits_for
        with tasks.changed:
            self._happened(call, self._order[index][1])
            self._hold(call, lambda: all(self._has_ended(task, tasks) for task in wanted))

    def _has_ended(self, recorded_task: str, tasks: Tasks) -> bool:
        # A task that this very reply starts has no known id yet, but its tool call has.
        starter = self.cassette.started_by.get(recorded_task)
        today = (task for task, tool_call in tasks.started_by.items() if tool_call == starter)
        return next(today, self._ids.translate(recorded_task)) in tasks.finished

    def _happened(self, call: Call, moment: int) -> None:
        self._awaited.discard(moment)
        call.session.tasks.changed.notify_all()

    def _next_call(self, call: Call, heard: list[InputPart]) -> int:
        thread = call.request.thread
        if thread not in self._bound:
            self._bind(call, heard)
        waiting = self._threads.get(self._bound.get(thread, ""))
        if not waiting:
            if thread != MAIN:
                # The recorded trial may have been ended while this call was still unanswered.
                call.session.tasks.changed.wait_for(call.session.closed.is_set, _HOLD_SECONDS_WHEN_STALE)
            if call.session.closed.is_set():
                raise ConnectionAbortedError
            self.stale.append("the agent made a model call that the recording does not have")
            raise StopTrial("cassette_stale", self.stale[0])
        # Side calls belong to no conversation, and may come in any order.
        alike = (index for index in waiting if thread == SIDE and self._is_alike(index, heard))
        index = next(alike, waiting[0])
        waiting.remove(index)
        return index

    def _bind(self, call: Call, heard: list[InputPart]) -> None:
        """Work out which recorded subagent this one is."""
        thread = call.request.thread
        starter = call.session.tasks.starter(thread) if len(self.cassette.started_by) > 1 else None
        free = [name for name, waiting in self._threads.items() if waiting and name not in self._bound.values()]
        free.sort(key=lambda name: not self._is_alike(self._threads[name][0], heard))
        free.sort(key=lambda name: starter is None or self.cassette.started_by.get(name) != starter)
        if free:
            self._bound[thread] = free[0]
            self._ids.pair(free[0], thread)

    def _is_alike(self, index: int, heard: list[InputPart]) -> bool:
        recorded = self.cassette.calls[index].heard
        return len(recorded) == len(heard) and not any(map(self._difference, recorded, heard))

    def _compare(self, recorded: list[InputPart], heard: list[InputPart]) -> None:
        unmatched = list(heard)
        for then in recorded:
            wanted = (then.kind, self._ids.translate(then.id))
            now = next((item for item in unmatched if (item.kind, item.id) == wanted), None)
            if then.id in (symptoms.MCP_TOOLS, symptoms.MCP_INSTRUCTIONS):
                self.lost_mcp |= now is None or not set(then.text.split("\n")) <= set(now.text.split("\n"))
            if now is None:
                self.stale.append(f"the model is no longer given {self._name(then)}")
                continue
            unmatched.remove(now)
            self._ids.learn(*self._aligned(then, now))
            if now.failed and not then.failed:
                raise StopTrial("diverged", f"{self._name(then)} was a success when recorded, and now is:\n{now.text}")
            if difference := self._difference(then, now):
                self.stale.append(f"{self._name(then)} now reads differently:\n{difference}\n{_HOW_TO_IGNORE}")
            elif then.failed and not now.failed:
                self.stale.append(f"{self._name(then)} was a failure when recorded, and no longer is")
        self.stale += [f"the model is now also given this:\n{item.text[:500]}" for item in unmatched]

    def _difference(self, then: InputPart, now: InputPart) -> str | None:
        recorded, today = self._aligned(then, now)
        return self._noise.difference(recorded, today, self._ids.translate, lambda: self._edited_lines)

    def _aligned(self, then: InputPart, now: InputPart) -> tuple[str, str]:
        is_short = then.kind == "text" and (ABRIDGED in then.text or DIGESTED in then.text)
        today = shortened(now, self._normalizer.skill_md_lines) if is_short else now.text
        # The recording may spell out a path that only on this machine has a placeholder.
        recorded, today = same_cut(self._normalizer.portable(then.text), today)
        if then.kind == "result" and is_unordered(self._tool_calls.get(then.id)):
            recorded, today = (
                sorted_lines(self._noise.without_ignored(text), self._ids.masked) for text in (recorded, today)
            )
        return recorded, today

    def _name(self, heard: InputPart) -> str:
        if heard.kind == "text" and heard.id in _PASSED_ON:
            return _PASSED_ON[heard.id]
        if heard.kind == "result" and (block := self._tool_calls.get(heard.id)):
            return f"the result of {block.tool} {compact_json(block.input)[:200]}"
        return "the notice of a background task's end" if heard.kind == "notice" else "a prompt's or skill's text"

    def _hold(self, call: Call, is_ready: Callable[[], bool]) -> None:
        """Wait for what came first in the recording. If it never comes, going on shows what is different."""
        session, since = call.session, time.monotonic()
        while not (session.closed.is_set() or is_ready()):
            patience = since + (_HOLD_SECONDS_WHEN_STALE if self.stale else _HOLD_SECONDS) - time.monotonic()
            if patience <= 0:
                return
            session.tasks.changed.wait(patience)

    def _reply(self, recorded: RecordedCall) -> Reply:
        blocks, raw = map_text(
            msgspec.to_builtins([recorded.reply, recorded.raw]),
            lambda text: self._normalizer.local(self._ids.translate(text)),
        )
        tokens = Tokens(*recorded.tokens)
        return Reply(msgspec.convert(blocks, list[Block]), recorded.stop, tokens, recorded.stop_reason, raw)
