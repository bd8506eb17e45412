"""One trial's use of the gateway: its token, its limits, and the record of its calls."""

import itertools
import json
import logging
import secrets
import threading
import urllib.parse
from collections.abc import Callable
from typing import Protocol

from msgspec import Struct, structs

from skillprobe_gateway.apis import FALLBACKS
from skillprobe_gateway.apis.base import MALFORMED, Api, opening
from skillprobe_gateway.exchange import MAIN, SIDE, STOP_HEADER, HttpRequest, ModelRequest, Reply, StopTrial, Tokens
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.responder import HeldResponse, Responder
from skillprobe_gateway.tasks import Tasks
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Usage
from skillprobe_schema.problems import Fault

_SETTLE_SECONDS = 0.2
_MAX_BLANK_REPLIES = 5
_log = logging.getLogger(__name__)


class Exchange(Struct):
    """A call that was answered, with its place among the trial's events."""

    request: ModelRequest
    reply: Reply
    asked: float
    answered: float
    """When the agent could first act on the reply."""
    is_conversation: bool = False
    """Whether it is the main thread's work on the user's message, which compaction is not."""


class Source:
    """Where replies come from."""

    def answer(self, call: "Call") -> None:
        """Answer one model call, or raise `StopTrial`."""
        raise NotImplementedError

    def warm_up(self) -> object:
        """Do any slow preparation now, while the agent starts, so that its first call need not wait."""

    def count_tokens(self, call: "Call") -> None:
        call.send_token_count(len(call.http.body) // 4)

    def close(self) -> None:
        pass


class CallObserver(Protocol):
    """Sees each request, and each whole reply before the agent does. It ends the trial when it answers True."""

    def ends_at_request(self, request: ModelRequest) -> bool: ...
    def ends_at_reply(self, request: ModelRequest, reply: Reply) -> bool: ...


class Session:
    def __init__(
        self,
        api: Api,
        source: Source,
        ledger: Ledger,
        on_stop: Callable[[Fault], None],
        *,
        credential_kind: str,
        max_turns: int | None = None,
        toolless: bool = False,
        agent: Agent | None = None,
    ) -> None:
        """`toolless` says that even the main thread's calls offer no tools. `agent` is the caller, if one is."""
        self.token = f"skillprobe-dummy-{secrets.token_hex(16)}"
        self.api, self.source, self.ledger = api, source, ledger
        self.credential_kind = credential_kind
        self.agent = agent or Agent()
        self.observer: CallObserver | None = None
        self.before_call: list[Callable[[], None]] = []
        """Each is called when a request of the agent's work arrives, and so after the tool calls that it reports."""
        self.awaits_failures = False
        """Whether the agent tells `tasks` which of its tool calls failed."""
        self.tasks = Tasks()
        self.closed = threading.Event()
        self.lock = threading.Lock()
        self.clock = itertools.count()
        self.exchanges: list[Exchange] = []
        self.token_counts: list[int] = []
        self.failures: dict[str, Fault] = {}
        """By thread, where its latest call failed."""
        self.broken: dict[str, ModelRequest] = {}
        """By thread, the request whose reply broke off, until it is made again."""
        self.first_request: ModelRequest | None = None
        self.model_calls = 0
        self.charges: list[tuple[str, Tokens]] = []
        """The model and tokens of each paid call. Empty tokens mean that the endpoint reported none."""
        self.turns = 0
        """The replies of the conversation. An empty one and the agent's next try are one turn."""
        self.replies_to_prompt: list[Reply] = []
        """Those since the user's latest message."""
        self._idle, self._in_flight = threading.Condition(), 0
        self._on_stop, self._max_turns, self._toolless = on_stop, max_turns, toolless

    def begin_prompt(self) -> None:
        """Note that the user sends a further message."""
        with self.lock:
            self.replies_to_prompt = []

    def note(self, exchange: Exchange) -> None:
        request, reply = exchange.request, exchange.reply
        with self.lock:
            # A model that is told to go on after it has answered may only say that it is done.
            if self._is_conversation(request) or (request.thread == MAIN and _resumes_work(request, reply)):
                exchange.is_conversation = True
                self.turns += not self._follows_blank_reply()
                self.replies_to_prompt.append(reply)
            self.exchanges.append(exchange)
            self.failures.pop(request.thread, None)

    def _is_conversation(self, request: ModelRequest) -> bool:
        has_answered = any(reply.text.strip() and not reply.calls_tool for reply in self.replies_to_prompt[-1:])
        return request.thread == MAIN and not (request.is_aside or (request.purpose == "resumption" and has_answered))

    def _follows_blank_reply(self) -> bool:
        """Agents ask again a few times. One that never gives up must still run into the limit on turns."""
        last = self.replies_to_prompt[-_MAX_BLANK_REPLIES:]
        is_endless = len(last) == _MAX_BLANK_REPLIES and all(reply.is_blank for reply in last)
        return bool(last) and last[-1].is_blank and not is_endless

    def usage(self, reported: Usage | None = None) -> Usage:
        """The tokens counted here, and their cost. `reported` is the agent's own account of the same calls."""
        charges, ledger = list(self.charges), self.ledger
        counts = (Usage(used.input, used.output, used.cache_read, used.cache_write) for _, used in charges)
        total = sum(counts, Usage())
        if reported and reported.cost_usd and self.agent.reports_list_cost and ledger.limit is None:
            is_same_count = structs.replace(total, cost_usd=reported.cost_usd) == reported
            if is_same_count and all(ledger.is_at_base_rate(model, used) for model, used in charges):
                return reported  # This saves loading the price table.
        for model, used in charges:
            total += Usage(cost_usd=None if used == Tokens() else ledger.cost(self.api.provider, model, used))
        if total.cost_usd is None and reported and reported.output_tokens >= total.output_tokens:
            # An agent knows the list price of its own newest model before any price table does.
            return structs.replace(total, cost_usd=reported.cost_usd)
        return total

    def serve(self, http: HttpRequest, out: Responder) -> None:
        if self._toolless and (other := FALLBACKS.get(self.api.name)) and other.route(http.path):
            self.api = other  # Our own client has found that the model is served only there.
        route = self.api.route(http.path)
        if route is None:
            return self.refuse(out, 404, "the skillprobe gateway serves model endpoints only")
        try:
            read = HttpRequest(http.target, *self.agent.read_request(http.headers, http.body))
            request = self._with_agent_details(self.api.parse(read), read)
        except MALFORMED:
            return self.refuse(out, 400, "the skillprobe gateway cannot read this request")
        call = Call(self, http, structs.replace(request, thread=MAIN) if self._toolless else request, out)
        try:
            if route == "count":
                return self.source.count_tokens(call)
            self.first_request = self.first_request or call.request
            is_new_turn = self._is_conversation(call.request) and not self._follows_blank_reply()
            if is_new_turn and self._max_turns and self.turns >= self._max_turns:
                raise StopTrial("max_turns", f"the agent had not finished after {self._max_turns} model calls")
            self._require_retry_of_broken_call(call.request)
            if call.request.thread != SIDE:
                for prepare in self.before_call:
                    prepare()
            return self._answer(call)
        except StopTrial as stop:
            self.stop(stop.fault)
            return self.refuse(out, 500, "skillprobe has ended this trial", cause=stop.fault)

    def _require_retry_of_broken_call(self, request: ModelRequest) -> None:
        """Stop an agent that goes on from half a reply: its answer would lack a part, and could not be replayed."""
        broken = self.broken.pop(request.thread, None)
        if broken and request.thread != SIDE and broken.heard != request.heard:
            raise StopTrial("provider", "the model's reply broke off, and the agent went on from the part that it had")

    def _with_agent_details(self, request: ModelRequest, http: HttpRequest) -> ModelRequest:
        """Add what the agent says outside the API's own format: who calls and why, and which tool calls failed."""
        request = structs.replace(request, purpose=self.agent.purpose_of(http.headers, request.heard, request.tools))
        if request.thread == MAIN and (subagent := self.agent.subagent_id(http.headers)):
            return structs.replace(request, thread=subagent)
        if request.thread == MAIN and self.awaits_failures:
            # By position, since some APIs give calls no ids.
            asked = (item.request for item in list(self.exchanges))
            handled = sum(earlier.thread == MAIN or earlier.purpose == "compaction" for earlier in asked)
            failed = iter(self.tasks.failed_calls(handled))
            heard = [
                structs.replace(item, failed=True) if item.kind == "result" and next(failed, False) else item
                for item in request.heard
            ]
            return structs.replace(request, heard=heard)
        return request

    def _answer(self, call: "Call") -> None:
        with self._idle:
            self._in_flight += 1
        try:
            if self.observer:
                self._answer_watched(call, self.observer)
            else:
                self.source.answer(call)
        finally:
            with self._idle:
                self._in_flight -= 1
                self._idle.notify_all()

    def _answer_watched(self, call: "Call", observer: CallObserver) -> None:
        out, held = call.out, HeldResponse()
        call.out = held
        if not observer.ends_at_request(call.request):
            self.source.answer(call)
            if call.reply is None and held.is_stream:
                # Even half a reply may hold a tool call that the agent would act on.
                return self.refuse(out, 502, "the model's reply broke off", retry=True)
            if call.reply is None or not observer.ends_at_reply(call.request, call.reply):
                return held.release(out)
        self.close()
        return self.refuse(out, 500, "skillprobe has ended this trial")

    def stop(self, fault: Fault) -> None:
        if not self.closed.is_set():
            _log.info("stopping the trial (%s): %s", fault.reason, fault.message)
            self.close()
            self._on_stop(fault)

    def close(self) -> None:
        self.closed.set()
        with self.tasks.changed:
            self.tasks.changed.notify_all()

    def settle(self) -> None:
        """Give a call that was cut short a moment to be charged for what it had used."""
        with self._idle:
            self._idle.wait_for(lambda: not self._in_flight, _SETTLE_SECONDS)

    def refuse(
        self, out: Responder, status: int, message: str, *, retry: bool = False, cause: Fault | None = None
    ) -> None:
        _log.info("refused a request with HTTP %d: %s", status, message)
        # Without this header an agent retries for minutes, or moves on to another model.
        headers = {"content-type": "application/json", "x-should-retry": "true" if retry else "false"}
        if retry:
            headers["retry-after-ms"] = "1000"  # Left to itself, OpenCode spends over a minute on five tries.
        if cause:
            headers[STOP_HEADER] = f"{cause.reason} {urllib.parse.quote(opening(cause.message, 500), errors='replace')}"
        out.send(status, headers, json.dumps(self.api.error_body(message)).encode())


def _resumes_work(request: ModelRequest, reply: Reply) -> bool:
    return request.purpose == "resumption" and reply.calls_tool


class Call:
    """One request, and the ways of answering it."""

    def __init__(self, session: Session, http: HttpRequest, request: ModelRequest, out: Responder) -> None:
        self.session, self.http, self.request, self.out = session, http, request, out
        self.reply: Reply | None = None
        with session.lock:
            self._asked, self._answered = next(session.clock), 0

    def __str__(self) -> str:
        return f"call to {self.request.model} on thread {self.request.thread}"

    def send(self, reply: Reply, before_end: Callable[[], None] = lambda: None) -> None:
        content, ending = self.session.api.render(reply, self.request)
        self.completed(reply)
        self.out.start_stream({"content-type": "text/event-stream" if self.request.stream else "application/json"})
        self.out.stream(content)
        before_end()
        self.out.stream(ending)
        self.out.end_stream(complete=True)

    def send_token_count(self, count: int) -> None:
        self.session.token_counts.append(count)
        self.out.send(200, {"content-type": "application/json"}, json.dumps({"input_tokens": count}).encode())

    def mark_answered(self) -> int:
        """Record when the agent could first act on the reply, as a tick of the session's clock."""
        with self.session.lock:
            self._answered = self._answered or next(self.session.clock)
            return self._answered

    def completed(self, reply: Reply) -> None:
        """Note a whole reply. Do so before its last byte goes out, since the agent may then exit at once."""
        self.reply = reply
        _log.info("%s: status 200, stop %s, %s", self, reply.stop, reply.tokens)
        self.session.note(Exchange(self.request, reply, self._asked, self.mark_answered()))

    def failed(self, fault: Fault) -> None:
        _log.info("%s: %s", self, fault.message)
        with self.session.lock:
            self.session.failures[self.request.thread] = fault

    def broke_off(self, fault: Fault, was_usable: bool) -> None:
        """`was_usable` says that the agent was sent a part that it may have acted on, which cannot be undone."""
        self.failed(fault)
        self.session.broken[self.request.thread] = self.request
        if was_usable and not self.session.observer:
            self.session.stop(fault)

    def count_model_call(self, count: int = 1) -> None:
        with self.session.lock:
            self.session.model_calls += count

    def admit(self) -> None:
        """Raise `StopTrial` unless the budget allows this call."""
        session = self.session
        session.ledger.admit(session.api.provider, self.request.model)
        if not session.agent.reports_list_cost:
            session.ledger.preload(session.api.provider, self.request.model)

    def charge(self, tokens: Tokens, model: str) -> None:
        self.session.charges.append((model, tokens))
        self.session.ledger.charge(self.session.api.provider, model, tokens)
