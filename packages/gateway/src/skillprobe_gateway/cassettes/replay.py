"""Play a cassette back in its recorded order, for as long as a referee accepts what the model is told today."""

import time
from collections import deque
from collections.abc import Callable
from typing import Protocol

import msgspec
from msgspec import Struct, structs

from skillprobe_gateway.cassettes.format import Cassette, RecordedCall
from skillprobe_gateway.cassettes.ids import IdPairs
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.recording import ABRIDGED, DIGESTED, in_reading_order, shortened
from skillprobe_gateway.exchange import MAIN, SIDE, Block, Reply, StopTrial, Tokens
from skillprobe_gateway.session import Call, Source
from skillprobe_gateway.tasks import Tasks
from skillprobe_schema.agents import InputPart
from skillprobe_schema.problems import Unmeasured
from skillprobe_schema.storage import map_text

_HOLD_SECONDS = 60
_UNANSWERED_SECONDS = 2
_SILENCE = "\x1f"
"""White space to Python, and so neither a turn nor a message. To an agent it is text, so that it does not ask again."""

Key = tuple[object, ...]


class Observation(Struct, frozen=True):
    """One thing that the model is told, as recorded and as it is today. Both have the recorded ids."""

    key: Key
    """The same in every replay of one cassette."""
    recorded: InputPart | None
    today: InputPart | None
    call: Block | None = None
    """The tool call that it is the result of."""


class Referee(Protocol):
    def allows_reply(self, observations: list[Observation]) -> bool:
        """Whether the recorded reply may follow these."""

    def reply_for_today(self, blocks: list[Block]) -> list[Block] | None:
        """The reply with today's values in it. None if it must not be played."""

    def allows_live(self) -> bool:
        """Whether a model may take over where the trial has just departed from the recording."""


class Replay(Source):
    def __init__(self, cassette: Cassette, live: Source | None = None) -> None:
        """Where the recording no longer holds, `live` takes over if the referee allows. Else the trial stops."""
        self.cassette = cassette
        self.has_left = False
        """Whether the trial has departed from the recording."""
        self.went_live = False
        self.lacked_a_call = False
        self.played: list[tuple[str, Tokens]] = []
        """The model and tokens of each call that the recording answered."""
        self._live = live
        self._threads: dict[str, deque[int]] = {}
        for index, call in enumerate(cassette.calls):
            self._threads.setdefault(call.thread, deque()).append(index)
        self._order = [call.order or (2 * index, 2 * index + 1) for index, call in enumerate(cassette.calls)]
        self._awaited = {moment for pair in self._order for moment in pair}
        self._bound = {MAIN: MAIN, SIDE: SIDE}
        self._token_counts = deque(cassette.token_counts)
        self._tool_calls = {block.id: block for call in cassette.calls for block in call.reply if block.tool}
        self._notices: dict[str, deque[InputPart]] = {}
        for part in (part for call in cassette.calls for part in call.heard if part.kind == "notice"):
            self._notices.setdefault(part.id, deque()).append(part)
        self._put_off: list[InputPart] = []
        """Notices that came ahead of the rest of their recorded call."""

    def start(self, normalizer: Normalizer, referee: Referee) -> None:
        self._normalizer, self._referee = normalizer, referee
        self._ids = IdPairs(normalizer.agent.id_patterns)

    @property
    def unplayed(self) -> int:
        return sum(map(len, self._threads.values()))

    def count_tokens(self, call: Call) -> None:
        if self._live and self.went_live:
            return self._live.count_tokens(call)
        if not self._token_counts:
            return super().count_tokens(call)
        return call.send_token_count(self._token_counts.popleft())

    def answer(self, call: Call) -> None:
        by_content = self.cassette.cassette_version > 1
        heard = [] if self.has_left else in_reading_order(self._normalizer.heard(call.request, by_content=by_content))
        with call.session.tasks.changed:
            if call.request.thread == MAIN and not self.has_left:
                heard, self._put_off = [*heard, *(part for part in self._put_off if part not in heard)], []
                if self._is_part_of_a_waking(heard, call.session.tasks):
                    self._put_off = heard
                    return call.send(Reply([Block(text=_SILENCE)]))
            try:
                found = None if self.has_left else self._recorded_reply(call, heard)
            except Unmeasured as error:  # An `ignore` pattern ran out of time.
                raise StopTrial(error.fault.reason, error.fault.message) from None
            if found is None and not self.has_left:
                self.has_left = True
                # With nothing played yet, there is nothing to be saved by going on.
                self.went_live = bool(self._live and self.played) and self._referee.allows_live()
            call.session.tasks.changed.notify_all()
        if found:
            return call.send(found[1], before_end=lambda: self._await_tasks(call, found[0]))
        if self._live and self.went_live:
            return self._live.answer(call)
        raise StopTrial("cassette_stale", "the trial departed from its recording")

    def _is_part_of_a_waking(self, heard: list[InputPart], tasks: Tasks) -> bool:
        """Whether the recording has a single reply to these notices and to others, which are about to come.

        Tasks that end together may wake the agent once, or once each. Until the last, the model then says nothing.
        """
        waiting = self._threads.get(MAIN)
        if not (waiting and heard) or any(part.kind != "notice" for part in heard):
            return False
        recorded, told = self.cassette.calls[waiting[0]], {self._ids.with_recorded(part.id) for part in heard}
        due = {part.id for part in recorded.heard if part.kind == "notice" and part in self._notices[part.id]} - told
        goes_on = any(block.tool for block in recorded.reply)  # Then the others come with its results.
        return bool(due) and not goes_on and all(self._has_ended(task, tasks) for task in due)

    def _recorded_reply(self, call: Call, heard: list[InputPart]) -> tuple[int, Reply] | None:
        index = self._next_call(call, heard)
        self.lacked_a_call |= index is None
        if index is None or not self._referee.allows_reply(self._observations(index, heard)):
            return None
        recorded, (asked, answered) = self.cassette.calls[index], self._order[index]
        self._happened(call, asked)
        self._hold(call, lambda: all(moment >= answered for moment in self._awaited))
        blocks = self._referee.reply_for_today(recorded.reply)
        if blocks is None:
            return None
        reply = self._local_reply(recorded, blocks)
        self.played.append((call.request.model, reply.tokens))
        return index, reply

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
        return next(today, self._ids.with_todays(recorded_task)) in tasks.finished

    def _happened(self, call: Call, moment: int) -> None:
        self._awaited.discard(moment)
        call.session.tasks.changed.notify_all()

    def _hold(self, call: Call, is_ready: Callable[[], bool]) -> None:
        """Wait for what came first in the recording. If it never comes, going on shows what is different."""
        session, deadline = call.session, time.monotonic() + _HOLD_SECONDS
        while not (session.closed.is_set() or self.has_left or is_ready()) and time.monotonic() < deadline:
            session.tasks.changed.wait(deadline - time.monotonic())

    def _next_call(self, call: Call, heard: list[InputPart]) -> int | None:
        thread = call.request.thread
        if thread not in self._bound:
            self._bind(call, heard)
        waiting = self._threads.get(self._bound.get(thread, ""))
        if not waiting:
            if thread != MAIN:
                # The recorded trial may have been ended while this call was still unanswered.
                call.session.tasks.changed.wait_for(call.session.closed.is_set, _UNANSWERED_SECONDS)
            if call.session.closed.is_set():
                raise ConnectionAbortedError
            return None
        # Side calls belong to no conversation, and may come in any order.
        index = max(waiting, key=lambda index: self._likeness(index, heard)) if thread == SIDE else waiting[0]
        waiting.remove(index)
        return index

    def _bind(self, call: Call, heard: list[InputPart]) -> None:
        """Work out which recorded subagent this one is."""
        thread = call.request.thread
        starter = call.session.tasks.starter(thread) if len(self.cassette.started_by) > 1 else None

        def fit(name: str) -> tuple[bool, float]:
            has_same_start = starter is not None and self.cassette.started_by.get(name) == starter
            return has_same_start, self._likeness(self._threads[name][0], heard)

        if free := [name for name, waiting in self._threads.items() if waiting and name not in self._bound.values()]:
            self._bound[thread] = max(free, key=fit)
            self._ids.pair(self._bound[thread], thread)

    def _likeness(self, index: int, heard: list[InputPart]) -> float:
        """The share of their words that a recorded request and today's have in common."""
        then, now = (
            {word for part in parts for word in part.text.split()}
            for parts in (self.cassette.calls[index].heard, heard)
        )
        return len(then & now) / (len(then | now) or 1)

    def _observations(self, index: int, heard: list[InputPart]) -> list[Observation]:
        found, unmatched = [], [part for part in heard if part.kind != "notice"]
        for position, then in enumerate(part for part in self.cassette.calls[index].heard if part.kind != "notice"):
            wanted = (then.kind, self._ids.with_todays(then.id))
            now = next((part for part in unmatched if (part.kind, part.id) == wanted), None)
            if now:
                unmatched.remove(now)
            found.append(self._observation((index, position), then, now))
        found += [self._observation((index, "further", number), None, now) for number, now in enumerate(unmatched)]
        # Which request gets word of a task's end is down to the machine's speed.
        for now in (part for part in heard if part.kind == "notice"):
            task = self._ids.with_recorded(now.id)
            expected = self._notices.get(task, deque())
            found.append(self._observation((task, len(expected)), expected.popleft() if expected else None, now))
        return found

    def _observation(self, key: Key, then: InputPart | None, now: InputPart | None) -> Observation:
        if then and now:
            is_short = then.kind == "text" and (ABRIDGED in then.text or DIGESTED in then.text)
            now = structs.replace(now, text=shortened(now, self._normalizer.skill_md_lines)) if is_short else now
            # The recording may spell out a path that only on this machine has a placeholder.
            then = structs.replace(then, text=self._normalizer.portable(then.text))
            self._ids.learn(then.text, now.text)
        now = now and structs.replace(now, text=self._ids.with_recorded(now.text))
        return Observation(key, then, now, self._tool_calls.get(then.id) if then and then.kind == "result" else None)

    def _local_reply(self, recorded: RecordedCall, blocks: list[Block]) -> Reply:
        plain, raw = map_text(
            msgspec.to_builtins([blocks, recorded.raw]),
            lambda text: self._normalizer.local(self._ids.with_todays(text)),
        )
        tokens = Tokens(*recorded.tokens)
        return Reply(msgspec.convert(plain, list[Block]), recorded.stop, tokens, recorded.stop_reason, raw)
