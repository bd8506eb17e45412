"""Send a model one prompt, through the gateway."""

import contextlib
import json
import logging
import re
import ssl
import threading
import urllib.parse
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import cast, get_args

from msgspec import Struct, structs

from skillprobe_gateway.apis import FALLBACKS
from skillprobe_gateway.apis.base import MALFORMED, Api, error_text, http_fault
from skillprobe_gateway.exchange import STOP_HEADER, Credential, Prompt, Reply
from skillprobe_schema.agents import Endpoint
from skillprobe_schema.problems import ErrorReason, Unmeasured
from skillprobe_schema.storage import compact_json

__all__ = ["Prompt", "ask"]

MAX_TRIES = 4
MAX_WAIT_SECONDS = 120
_POLL_SECONDS = 0.05
_log = logging.getLogger(__name__)
_NAMES_OTHER_API = re.compile(
    r"/responses|responses (api|endpoint)|not a chat model|chat[/ ]completions", re.IGNORECASE
)
_MENTIONS_MAX_TOKENS = re.compile(r"max_?(completion|output)?_?tokens", re.IGNORECASE)


class _Response(Struct):
    status: int
    headers: Mapping[str, str]
    body: bytes


class _CallError(Unmeasured):
    def __init__(self, api: Api, response: _Response) -> None:
        super().__init__(*http_fault(api, response.status, response.body))
        self.backoff = _backoff(api, response)


def ask(
    api: Api,
    endpoint: Endpoint,
    model: str,
    prompt: Prompt,
    *,
    cancelled: Callable[[], bool],
    max_tries: int = MAX_TRIES,
) -> Reply:
    """The reply, which may be cut off or refused, and need not follow the schema. Raises `Unmeasured` without one.

    A rate limit, a server error or a broken connection is tried again, after as long as the provider asks. A wait of
    over `MAX_WAIT_SECONDS`, or a used-up quota, ends it at once. A model that OpenAI does not serve over chat
    completions is asked through the Responses API.

    `cancelled` is also the only time limit. If the gateway has stopped the session, that fault is the one to report.
    """
    import stamina

    stamina.instrumentation.set_on_retry_hooks([])  # Its own would print among the results.

    @stamina.retry(
        on=lambda error: isinstance(error, _CallError) and error.backoff,
        attempts=max_tries,
        timeout=None,
        wait_initial=0.5,
        wait_jitter=0.25,
        wait_max=MAX_WAIT_SECONDS,
    )
    def call() -> Reply:
        nonlocal api, prompt
        while True:
            _raise_if_cancelled(cancelled)
            response = _post(api, endpoint, model, prompt)
            if response.status == 200:
                return _read(api, response.body)
            _raise_if_stopped(response)
            if api.name in FALLBACKS and _is_served_elsewhere(response):
                api = FALLBACKS[api.name]
                _log.info("%s answered HTTP %d; asking again through %s", model, response.status, api.name)
                continue
            simpler = _without_rejected_feature(api, prompt, response)
            if simpler is None:
                error = _CallError(api, response)
                _log.info("%s answered HTTP %d (backoff: %s)", model, response.status, error.backoff)
                raise error
            _log.info("%s answered HTTP %d; asking again without an optional feature", model, response.status)
            prompt = simpler

    return _unless_cancelled(call, cancelled)


def _post(api: Api, endpoint: Endpoint, model: str, prompt: Prompt) -> _Response:
    import httpx

    credential = Credential(endpoint.variable, endpoint.token, "the gateway")
    headers = {"content-type": "application/json", **api.prompt_headers, **api.auth_headers(credential, {})}
    body = json.dumps(api.prompt_body(model, prompt))
    # The gateway is plain HTTP on loopback: no proxy, and no time spent on loading certificates.
    with httpx.Client(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), timeout=None) as client:
        try:
            response = client.post(endpoint.url + api.prompt_path(model), headers=headers, content=body)
        except httpx.HTTPError:
            return _Response(502, {}, b"the reply broke off, or is not a model reply")
    return _Response(response.status_code, response.headers, response.content)


def _read(api: Api, body: bytes) -> Reply:
    reader = api.reader()
    with contextlib.suppress(*MALFORMED):
        reader.whole(body)
    if reader.reply is None:
        raise Unmeasured("provider", f"the model endpoint failed: {reader.error or 'that is not a model reply'}")
    return reader.reply


def _raise_if_stopped(response: _Response) -> None:
    reason, _, message = response.headers.get(STOP_HEADER, "").partition(" ")
    if reason in get_args(ErrorReason):
        raise Unmeasured(cast(ErrorReason, reason), urllib.parse.unquote(message))


def _is_served_elsewhere(response: _Response) -> bool:
    return response.status in (400, 404) and bool(_NAMES_OTHER_API.search(error_text(response.body)))


def _without_rejected_feature(api: Api, prompt: Prompt, response: _Response) -> Prompt | None:
    """The prompt without a feature that this model or server may lack. Each is given up once."""
    message = error_text(response.body)
    # Some servers answer 500 to a request that they do not understand.
    if response.status not in (400, 422, 501) and not (response.status == 500 and re.search("schema|format", message)):
        return None
    if prompt.max_tokens and not api.needs_max_tokens and _MENTIONS_MAX_TOKENS.search(message):
        return structs.replace(prompt, max_tokens=0)
    if prompt.schema:
        in_words = f"Answer with only a JSON value that follows this JSON Schema:\n{compact_json(prompt.schema)}"
        return structs.replace(prompt, schema=None, system=f"{prompt.system}\n\n{in_words}".lstrip())
    return None


def _backoff(api: Api, response: _Response) -> bool | float:
    """Whether to try again, or the seconds that the endpoint asks us to wait first."""
    is_transient = response.status in (408, 409, 429) or response.status >= 500
    worthwhile = {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), is_transient)
    if not worthwhile:
        return False
    hint = api.wait_hint(response.headers, response.body)
    if hint is None:
        return True
    return hint if hint <= MAX_WAIT_SECONDS else False


def _unless_cancelled(call: Callable[[], Reply], cancelled: Callable[[], bool]) -> Reply:
    """Neither a blocked read nor a wait between tries can be interrupted, so both run in a thread that can be left."""
    future: Future[Reply] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True, name="ask").start()
    while True:
        with contextlib.suppress(TimeoutError):
            return future.result(_POLL_SECONDS)
        _raise_if_cancelled(cancelled)


def _raise_if_cancelled(cancelled: Callable[[], bool]) -> None:
    if cancelled():
        raise Unmeasured("interrupted", "the model call was ended before its reply came")
