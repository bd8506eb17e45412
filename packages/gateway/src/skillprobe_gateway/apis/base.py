"""What the gateway must know of one vendor's wire format."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from skillprobe_gateway.exchange import Credential, HttpRequest, ModelRequest, Reply, Tokens

MALFORMED = (ValueError, KeyError, IndexError, TypeError, AttributeError)
"""What reading JSON of the wrong shape raises."""


class ReplyReader:
    """Puts one reply together. Its methods raise one of `MALFORMED` for data that they cannot read."""

    reply: Reply | None = None
    """Set once the reply is complete."""
    error: str | None = None
    """Set if the stream reports an error instead."""
    calls_tool: bool = False
    """Set as soon as a tool call starts: an agent does not wait for the end of the reply to run it."""
    tokens: Tokens = Tokens()
    """So far: a stream that breaks off is still paid for."""

    def event(self, data: bytes) -> None:
        raise NotImplementedError

    def whole(self, body: bytes) -> None:
        raise NotImplementedError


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

    def route(self, path: str) -> Literal["model", "count"] | None:
        """Whether a POST to this path calls the model or counts tokens. Nothing else is served."""
        raise NotImplementedError

    def parse(self, request: HttpRequest) -> ModelRequest:
        raise NotImplementedError

    def reader(self) -> ReplyReader:
        raise NotImplementedError

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        """The body of a response, as events or as JSON, in two parts: the second is what ends the reply."""
        raise NotImplementedError

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        raise NotImplementedError

    def error_body(self, message: str) -> dict[str, Any]:
        return {"type": "error", "error": {"type": "api_error", "message": message}}

    def is_bad_credential(self, status: int, body: bytes) -> bool:
        return status == 401

    def upstream_url(self, base_url: str, target: str) -> str:
        return base_url.rstrip("/") + target
