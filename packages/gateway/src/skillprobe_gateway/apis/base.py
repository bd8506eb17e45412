"""What the gateway must know of one vendor's wire format."""

import email.utils
import json
import math
import time
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal

from skillprobe_gateway.exchange import Block, Credential, HttpRequest, ModelRequest, Prompt, Reply, Tokens
from skillprobe_schema.problems import ErrorReason
from skillprobe_schema.storage import compact_json, parse_json

MALFORMED = (ValueError, KeyError, IndexError, TypeError, AttributeError, OverflowError, RecursionError)
"""What reading JSON of the wrong shape raises."""


class ReplyReader:
    """Puts one reply together. Its methods raise one of `MALFORMED` for data that they cannot read."""

    reply: Reply | None = None
    """Set once the reply is complete."""
    error: str | None = None
    """Set if the stream reports an error instead."""
    error_body: bytes = b""
    """That error, as it would be in an HTTP error."""
    calls_tool: bool = False
    """Set as soon as a tool call starts: an agent does not wait for the end of the reply to run it."""
    ended_text: bool = False
    """Set once a block of text is whole, if agents keep such a block from a reply that then breaks off."""
    tokens: Tokens = Tokens()
    """So far: a stream that breaks off is still paid for."""

    def event(self, data: bytes) -> None:
        raise NotImplementedError

    def whole(self, body: bytes) -> None:
        raise NotImplementedError

    def end(self) -> None:
        """The stream has closed in good order, with the reply not yet complete."""

    def charges(self, model: str) -> list[tuple[str, Tokens]]:
        """What is billed so far for this call to `model`, by the model that did the work."""
        return [(model, self.tokens)]

    def note_error(self, error: Any) -> None:
        self.error = str(error.get("message") or error if isinstance(error, dict) else error)
        self.error_body = json.dumps({"error": error}).encode()


class Api:
    name: ClassVar[str]
    provider: ClassVar[str]
    """The vendor's id in the price table."""
    key_variables: ClassVar[tuple[str, ...]]
    """In order of precedence."""
    login_variable: ClassVar[str | None] = None
    """The one of them that holds a subscription token."""
    url_variable: ClassVar[str]
    default_url: ClassVar[str]
    default_model: ClassVar[str]
    """For our own prompts, such as a judge's. An agent has its own default."""
    prompt_headers: ClassVar[Mapping[str, str]] = {}
    needs_max_tokens: ClassVar[bool] = False
    has_call_ids: ClassVar[bool] = True
    """Without them, the gateway names tool calls by their position, and does so again in a replay."""
    between_texts: ClassVar[str] = ""
    """What parts a reply's blocks of text: nothing, where a block may end in the middle of a sentence."""

    def prompt_path(self, model: str) -> str:
        raise NotImplementedError

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        raise NotImplementedError

    def route(self, path: str) -> Literal["model", "count"] | None:
        """Whether a POST to this path calls the model or counts tokens. Nothing else is served."""
        raise NotImplementedError

    def parse(self, request: HttpRequest) -> ModelRequest:
        raise NotImplementedError

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        raise NotImplementedError

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        """The body of a response, as events or as JSON, in two parts: the second is what ends the reply."""
        raise NotImplementedError

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        raise NotImplementedError

    def needs_key(self, environ: Mapping[str, str]) -> bool:
        """False if the user has named a server that may do without."""
        return True

    def error_body(self, message: str) -> dict[str, Any]:
        return {"type": "error", "error": {"type": "api_error", "message": message}}

    def is_bad_credential(self, status: int, body: bytes) -> bool:
        return status == 401

    def is_out_of_quota(self, headers: Mapping[str, str], body: bytes) -> bool:
        """Whether this error will last for hours, however it is retried."""
        return False

    def quota_lifts_in(self, headers: Mapping[str, str], body: bytes) -> float | None:
        """The seconds until a used-up quota is renewed, if the error tells."""
        return self.wait_hint(headers, body)

    def wait_hint(self, headers: Mapping[str, str], body: bytes) -> float | None:
        """The seconds that an error asks us to wait."""
        if (milliseconds := seconds_in(headers.get("retry-after-ms", ""))) is not None:
            return milliseconds / 1000
        after = headers.get("retry-after", "")
        try:
            return max(0.0, email.utils.parsedate_to_datetime(after).timestamp() - time.time())
        except (ValueError, OverflowError):
            return seconds_in(after)

    def upstream_url(self, base_url: str, target: str) -> str:
        return base_url.rstrip("/") + target


def seconds_in(text: str) -> float | None:
    try:
        return float(text) if 0 <= float(text) < math.inf else None
    except ValueError:
        return None


def error_in(body: bytes) -> dict[str, Any]:
    """The `error` object that all vendors send, or an empty one."""
    try:
        parsed = parse_json(body)
        return dict((parsed[0] if isinstance(parsed, list) else parsed)["error"])
    except MALFORMED:
        return {}


def error_text(body: bytes) -> str:
    return str(error_in(body).get("message") or opening(body.decode("utf-8", "replace"), 300))


def opening(text: str, limit: int) -> str:
    """The start of a message, on one line. The mark lets redaction find a secret that the cut went through."""
    flat = " ".join(text.split())
    return flat if len(flat) <= limit else f"{flat[:limit]}..."


def http_fault(api: Api, status: int, body: bytes) -> tuple[ErrorReason, str]:
    message = f"the model endpoint answered HTTP {status}: {error_text(body)}"
    if status == 403 or api.is_bad_credential(status, body):
        return "auth", message
    return "rate_limit" if status == 429 else "provider", message


def extras(native: Mapping[str, Any], *known: str) -> dict[str, Any] | None:
    """The other fields that say something, for `raw`."""
    return {name: value for name, value in native.items() if value and name not in known} or None


def with_input(call: Block, text: str) -> Block:
    """Give a call its input. A reply that ran out of tokens stops in the middle of it."""
    try:
        parsed = parse_json(text.encode())
    except ValueError:
        parsed = None
    call.input, call.broken_input = (parsed, None) if isinstance(parsed, dict) else ({}, text)
    return call


def with_echoed_input(call: Block, text: str) -> Block:
    """For the APIs in which a conversation holds the input as text."""
    with_input(call, text)
    call.compact = text != input_text(call) and text == compact_json(call.input)
    return call


def input_text(call: Block) -> str:
    if call.broken_input is not None:
        return call.broken_input
    return compact_json(call.input or {}) if call.compact else json.dumps(call.input or {})


def join_pieces(pieces: Iterable[str]) -> str:
    """A streamed piece may end between the two halves of a surrogate pair."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
