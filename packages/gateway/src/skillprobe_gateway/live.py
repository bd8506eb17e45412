"""Relay calls to the real endpoint as they stream, with the real credential in place of the dummy."""

import itertools
import logging
import re
import threading
import time
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from skillprobe_gateway.apis.base import MALFORMED, Api, ReplyReader, error_text, http_fault
from skillprobe_gateway.connection import CA_FILE_VARIABLES, new_client, send
from skillprobe_gateway.exchange import MAIN, STOP_HEADER, Credential, StopTrial, Tokens
from skillprobe_gateway.server import CREDENTIAL_HEADERS
from skillprobe_gateway.session import Call, Source
from skillprobe_gateway.sse import EventParser
from skillprobe_schema.problems import Fault
from skillprobe_schema.storage import parse_json

if TYPE_CHECKING:
    import httpx  # Slow to import, so it is left until an agent is starting.

_HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "content-length", "content-encoding", "te", "upgrade"}
_NOT_SENT = {*_HOP_HEADERS, *CREDENTIAL_HEADERS, "host", "accept-encoding", "proxy-authorization", "expect"}
_BYTES_PER_TOKEN = 4
_NOT_RETURNED = {*_HOP_HEADERS, "location", "set-cookie", STOP_HEADER}
_PLAIN_URL = re.compile(r"https?://(127\.0\.0\.1|[a-z]+(\.[a-z]+)*)(:[0-9]+)?[a-z0-9/]*")
_MAX_PAUSE_SECONDS = 60
_MAX_HOLD_SECONDS = 20
_MAX_WAIT_SECONDS = 600
"""A rate limit that lasts longer counts as a quota that is used up."""
_YEAR_SECONDS = 366 * 24 * 3600
_log = logging.getLogger(__name__)


class Upstream(Source):
    """One real endpoint, shared by all trials, so that a rate limit slows them all."""

    def __init__(self, api: Api, credential: Credential, environ: Mapping[str, str]) -> None:
        self._api, self._credential = api, credential
        self._base_url = environ.get(api.url_variable, "").strip() or api.default_url
        self._auth_headers = api.auth_headers(credential, environ)
        self._paused_until = 0.0
        self.used_up: str | None = None
        """What to tell the user, once the account has reached a limit that no trial can wait out."""
        self._environ = environ
        self._client: httpx.Client | None = None
        self._client_lock = threading.Lock()
        has_options = any(name.lower().endswith("_proxy") or name in CA_FILE_VARIABLES for name in environ)
        if has_options or not _PLAIN_URL.fullmatch(self._base_url):
            self.warm_up()  # A mistake in these must be reported before any trial starts.

    def warm_up(self) -> "httpx.Client":
        with self._client_lock:
            self._client = self._client or new_client(self._api.url_variable, self._base_url, self._environ)
            return self._client

    def close(self) -> None:
        if self._client:
            self._client.close()

    def answer(self, call: Call) -> None:
        import httpx

        while (pause := self._paused_until - time.monotonic()) > 0:
            # If the trial times out during the pause, report the rate limit as the cause.
            if call.request.thread == MAIN and MAIN not in call.session.failures:
                call.failed(Fault("rate_limit", "the run was waiting, since the model endpoint had asked it to"))
            if call.session.closed.wait(pause):
                raise ConnectionAbortedError
        if self.used_up:
            raise StopTrial("rate_limit", self.used_up)
        call.admit()
        call.count_model_call()
        try:
            response = self._send(call)
        except httpx.HTTPError as error:
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                call.count_model_call(-1)
            message = self._redact(f"cannot reach the model endpoint: {error or type(error).__name__}")
            call.failed(Fault("provider", message))
            return call.session.refuse(call.out, 502, message, retry=True)
        try:
            if response.status_code != 200:
                return self._relay_error(call, response)
            reader = call.session.api.reader(call.request)
            _relay_reply(call, response, reader)
            # OpenAI reports this inside a stream, too.
            if self._api.is_out_of_quota({}, reader.error_body):
                call.session.stop(self._note_used_up(None, self._redact(reader.error or "")).fault)
            return None
        finally:
            response.close()

    def count_tokens(self, call: Call) -> None:
        import httpx

        try:
            response = self._send(call)
            count = int(parse_json(response.read())["input_tokens"])
        except (httpx.HTTPError, *MALFORMED):
            return super().count_tokens(call)
        return call.send_token_count(count)

    def _send(self, call: Call) -> "httpx.Response":
        headers = {name: value for name, value in call.http.headers.items() if name not in _NOT_SENT}
        headers |= {"accept-encoding": "identity", **self._auth_headers}
        # Use the session's API, not ours: a vendor's APIs share one endpoint.
        url = call.session.api.upstream_url(self._base_url, call.http.target)
        client = self.warm_up()
        request = client.build_request("POST", url, headers=headers, content=call.http.body)
        return send(client, request)

    def _relay_error(self, call: Call, response: "httpx.Response") -> None:
        import httpx

        status = response.status_code
        try:
            # Some endpoints quote the credential that they refuse.
            body = self._redact(response.read().decode("utf-8", "replace")).encode()
        except httpx.HTTPError:
            body = b""
        if self._api.is_bad_credential(status, body):
            raise StopTrial("auth", f"{self._credential_problem()} (HTTP {status}: {error_text(body)})")
        headers = _returned_headers(response)
        hint = self._api.wait_hint(headers, body)
        is_long_wait = status == 429 and (hint or 0) > _MAX_WAIT_SECONDS
        if status == 402 or is_long_wait or self._api.is_out_of_quota(headers, body):
            raise self._note_used_up(self._api.quota_lifts_in(headers, body), f"HTTP {status}: {error_text(body)}")
        if status in (429, 529):
            self._pause(hint)
        call.failed(Fault(*http_fault(self._api, status, body)))
        call.out.send(status, headers, body)

    def _note_used_up(self, lifts_in: float | None, said: str) -> StopTrial:
        until, when = "", "Once it is renewed"
        if lifts_in and 0 < lifts_in < _YEAR_SECONDS:
            # Rounded up, so that the limit has lifted by the minute that is shown.
            lifts_at = time.localtime(time.time() + lifts_in + 59)
            until, when = time.strftime(" until %Y-%m-%d %H:%M %Z", lifts_at), "After that"
        self.used_up = f"the account's quota is used up{until} ({said}). {when}, run again with --resume."
        return StopTrial("rate_limit", self.used_up)

    def _credential_problem(self) -> str:
        if not self._credential.secret:
            return f"the endpoint wants a credential: set {self._credential.variable}"
        return f"the endpoint refused the credential from {self._credential.source}"

    def _pause(self, hint: float | None) -> None:
        seconds = 0.5 if hint is None else min(hint, _MAX_PAUSE_SECONDS)
        _log.info("pausing all calls to the %s endpoint for %.1f s", self._api.name, seconds)
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    def _redact(self, text: str) -> str:
        secret = self._credential.secret
        return text.replace(secret, f"[redacted:{self._credential.variable}]") if secret else text


class _ReplyBuffer:
    """Passes a reply on as it comes, up to the first part that an agent would keep. The rest waits for the end.

    An agent runs a tool call, and keeps a whole block of text, even if the reply then breaks off. Having seen
    neither, it asks again. A slow reply is let through after a while, or the agent would give up on it.
    """

    def __init__(self, call: Call, reader: ReplyReader) -> None:
        self.released_early = False
        self.held: list[bytes] = []
        self._call, self._reader = call, reader
        self._deadline: float | None = None

    def feed(self, piece: bytes) -> None:
        reader = self._reader
        self.held.append(piece)
        if reader.reply is None and (reader.calls_tool or reader.ended_text):
            self._deadline = self._deadline or time.monotonic() + _MAX_HOLD_SECONDS
            if time.monotonic() < self._deadline:
                return
            self.released_early = True
            if reader.calls_tool:
                self._call.mark_answered()
        self._call.out.stream(b"".join(self.held))
        self.held.clear()


def _relay_reply(call: Call, response: "httpx.Response", reader: ReplyReader) -> None:
    import httpx

    call.out.start_stream(_returned_headers(response))
    is_stream = "event-stream" in response.headers.get("content-type", "")
    parser, buffer, problem, is_complete = EventParser(), _ReplyBuffer(call, reader), "the reply broke off", False
    try:
        pieces: Iterable[bytes] = response.iter_bytes() if is_stream else [response.read()]
        for piece in itertools.chain(pieces, [None]):
            if call.session.closed.is_set():
                break
            if not is_complete:
                _read(reader, parser if is_stream else None, piece)
            if reader.reply and not is_complete:
                is_complete = True
                _charge(call, reader)
                call.completed(reader.reply)
            buffer.feed(piece or b"")
    except httpx.HTTPError as error:
        problem = f"the reply broke off ({error or type(error).__name__})"
    except MALFORMED:
        problem = "the endpoint's answer is not a model reply. Check its base URL."
    finally:
        if not is_complete:
            _charge(call, reader)
            call.broke_off(
                Fault("provider", f"the model endpoint failed: {reader.error or problem}"), buffer.released_early
            )
    call.out.end_stream(complete=is_complete or (reader.error is not None and not buffer.held))


def _charge(call: Call, reader: ReplyReader) -> None:
    ledger, provider, asked = call.session.ledger, call.session.api.provider, call.request.model
    if reader.reply:
        ledger.require_counts(provider, asked, reader.tokens, reader.reply)
    elif reader.tokens == Tokens():  # It broke off before its usage came, so the budget gets a guess.
        ledger.charge(provider, asked, Tokens(input=len(call.http.body) // _BYTES_PER_TOKEN))
        return
    for model, tokens in reader.charges(asked):
        call.charge(tokens, model)


def _read(reader: ReplyReader, parser: EventParser | None, piece: bytes | None) -> None:
    """The last piece is None."""
    if piece is None:
        reader.end()
    elif parser is None:
        reader.whole(piece)
    else:
        for data in parser.feed(piece):
            if reader.reply is None:
                reader.event(data)


def _returned_headers(response: "httpx.Response") -> dict[str, str]:
    pairs = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.headers.raw)
    return {name: value for name, value in pairs if name not in _NOT_RETURNED}
