"""Anthropic's Messages API."""

import base64
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

from skillprobe_gateway.apis import anthropic_replies
from skillprobe_gateway.apis.attachments import attachments_in, placeholder_text
from skillprobe_gateway.apis.base import Api, ReplyReader, error_in, seconds_in
from skillprobe_gateway.exchange import (
    MAIN,
    SIDE,
    Credential,
    HttpRequest,
    ModelRequest,
    Prompt,
    Reply,
)
from skillprobe_schema.agents import InputPart
from skillprobe_schema.checks import Picture
from skillprobe_schema.storage import digest, parse_json

_SUBSCRIPTION = "anthropic-ratelimit-unified"
_NO_MONEY = re.compile(r"credit balance is too low|reached your specified [\w ]*usage limits|out of extra usage")
"""These come as ordinary bad requests."""
_ROUTES: dict[str, Literal["model", "count"]] = {"/v1/messages": "model", "/v1/messages/count_tokens": "count"}


class Anthropic(Api):
    name = provider = "anthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    login_variable = "CLAUDE_CODE_OAUTH_TOKEN"
    url_variable = "ANTHROPIC_BASE_URL"
    default_url = "https://api.anthropic.com"
    default_model = "claude-sonnet-5-5"
    prompt_headers: ClassVar[Mapping[str, str]] = {"anthropic-version": "2026-10-21"}
    needs_max_tokens = True

    def prompt_path(self, model: str) -> str:
        return "/v1/messages"

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        parts = prompt.parts(lambda text: {"type": "text", "text": text}, _image)
        messages = [{"role": "user", "content": parts if prompt.pictures else prompt.user}]
        body = {"model": model, "max_tokens": prompt.max_tokens, "messages": messages}
        if prompt.system:
            body["system"] = prompt.system
        if prompt.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": prompt.schema}}
        return body

    def route(self, path: str) -> Literal["model", "count"] | None:
        return _ROUTES.get(path)

    def parse(self, request: HttpRequest) -> ModelRequest:
        body = parse_json(request.body)
        messages = body["messages"]
        spoke_at = max((index for index, item in enumerate(messages) if item["role"] == "assistant"), default=-1)
        has_client_tools = any("input_schema" in tool for tool in body.get("tools") or [])
        return ModelRequest(
            model=str(body["model"]),
            stream=bool(body.get("stream")),
            thread=MAIN if has_client_tools else SIDE,
            heard=[heard for message in messages[spoke_at + 1 :] for heard in _heard(message)] + _mcp_tools(body),
            system="\n".join(map(_text, _as_blocks(body.get("system") or ""))),
            tools=frozenset(str(tool.get("name")) for tool in body.get("tools") or []),
            attachments=attachments_in(messages[spoke_at + 1 :], _base64, _text),
        )

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        return anthropic_replies.Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        return anthropic_replies.render(reply, request)

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        lines = (line.partition(":") for line in environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines())
        headers = {name.strip().lower(): value.strip() for name, colon, value in lines if colon}
        if credential.variable == "ANTHROPIC_API_KEY":
            return headers | {"x-api-key": credential.secret}
        return headers | {"authorization": f"Bearer {credential.secret}"}

    def is_out_of_quota(self, headers: Mapping[str, str], body: bytes) -> bool:
        # With extra usage turned on, calls go through although the subscription rejects them.
        has_extra_usage = headers.get(f"{_SUBSCRIPTION}-overage-status", "").startswith("allowed")
        if headers.get(f"{_SUBSCRIPTION}-status") == "rejected" and not has_extra_usage:
            return True
        error = error_in(body)
        match error:
            case {"details": {"error_code": "enforced_spend_limit_reached"}} | {"type": "billing_error"}:
                return True
        return bool(_NO_MONEY.search(str(error.get("message"))))

    def quota_lifts_in(self, headers: Mapping[str, str], body: bytes) -> float | None:
        reset = seconds_in(headers.get(f"{_SUBSCRIPTION}-reset", ""))
        return reset - time.time() if reset else super().quota_lifts_in(headers, body)


def _heard(message: dict[str, Any]) -> Iterator[InputPart]:
    for block in _as_blocks(message["content"]):
        if block["type"] == "tool_result":
            text = "\n".join(map(_text, _as_blocks(block.get("content") or "")))
            yield InputPart(kind="result", id=str(block["tool_use_id"]), failed=bool(block.get("is_error")), text=text)
        else:
            yield InputPart(kind="context" if message["role"] == "system" else "text", text=_text(block))


def _mcp_tools(body: dict[str, Any]) -> list[InputPart]:
    """The definitions that come from the user's servers, each as its name and a digest."""
    tools = (tool for tool in body.get("tools") or [] if str(tool.get("name")).startswith("mcp__"))
    lines = [f"{tool['name']} {digest([tool.get('description'), tool.get('input_schema')])}" for tool in tools]
    return [InputPart(kind="context", text="\n".join(lines))] if lines else []


def _as_blocks(content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(block: dict[str, Any]) -> str:
    if block["type"] == "text":
        return str(block["text"])
    return placeholder_text(block["type"], {key: value for key, value in block.items() if key != "cache_control"})


def _base64(block: dict[str, Any]) -> str | None:
    match block:
        case {"type": str(), "source": {"type": "base64", "data": str(data)}}:
            return data
        case {"type": str(), "source": {"type": "text", "data": str(text)}}:
            return base64.b64encode(text.encode()).decode()
    return None


def _image(picture: Picture) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": picture.media_type, "data": picture.base64}}
