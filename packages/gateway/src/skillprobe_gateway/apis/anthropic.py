"""Anthropic's Messages API."""

import base64
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Literal

from skillprobe_gateway.apis.attachments import attachments_in, placeholder_text
from skillprobe_gateway.apis.base import Api, ReplyReader, error_in, join_pieces
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.exchange import (
    MAIN,
    SIDE,
    Block,
    Credential,
    HttpRequest,
    ModelRequest,
    Prompt,
    Reply,
    Tokens,
)
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.agents import InputPart
from skillprobe_schema.storage import digest, parse_json

_ENDINGS = Endings(
    {
        "end_turn": "end",
        "tool_use": "end",
        "stop_sequence": "end",
        "max_tokens": "cut_off",
        "model_context_window_exceeded": "cut_off",
        "refusal": "refused",
        "pause_turn": "paused",
        "compaction": "paused",
    },
    after_tool_call="tool_use",
)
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
        messages = [{"role": "user", "content": prompt.user}]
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
        return _Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        tokens = reply.tokens
        message = {
            "id": f"msg_{os.urandom(12).hex()}",
            "type": "message",
            "role": "assistant",
            "model": request.model,
            "content": [_native_block(block) for block in reply.blocks],
            "stop_reason": _ENDINGS.word(reply),
            "stop_sequence": None,
            "usage": {
                "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
                "output_tokens": tokens.output,
                "cache_read_input_tokens": tokens.cache_read,
                "cache_creation_input_tokens": tokens.cache_write,
            },
        }
        if not request.stream:
            return b"", json.dumps(message).encode()
        events = [encode_event(event) for event in _events(message)]
        return b"".join(events[:-2]), b"".join(events[-2:])

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        lines = (line.partition(":") for line in environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines())
        headers = {name.strip().lower(): value.strip() for name, colon, value in lines if colon}
        if credential.variable == "ANTHROPIC_API_KEY":
            return headers | {"x-api-key": credential.secret}
        return headers | {"authorization": f"Bearer {credential.secret}"}

    def is_out_of_quota(self, body: bytes) -> bool:
        details = error_in(body).get("details")
        return isinstance(details, dict) and details.get("error_code") == "enforced_spend_limit_reached"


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


def _native_block(block: Block) -> dict[str, Any]:
    if block.tool:
        return {"type": "tool_use", "id": block.id, "name": block.tool, "input": block.input or {}}
    return block.raw or {"type": "text", "text": block.text or ""}


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        opening, delta = block, None
        if block["type"] == "text":
            opening, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        elif "input" in block:
            opening = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": opening}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


class _Reader(ReplyReader):
    def __init__(self) -> None:
        self._blocks: dict[int, dict[str, Any]] = {}
        self._pieces: dict[int, list[str]] = {}
        self._usage: dict[str, Any] = {}
        self._stop_reason = ""

    def event(self, data: bytes) -> None:
        # Not `parse_json`: a delta may end between the two halves of a surrogate pair.
        event = json.loads(data)
        match event["type"]:
            case "message_start":
                self._count(event["message"].get("usage"))
            case "content_block_start":
                self._blocks[event["index"]], self._pieces[event["index"]] = event["content_block"], []
                self.calls_tool |= event["content_block"]["type"] == "tool_use"
            case "content_block_delta":
                self._pieces[event["index"]].append(
                    event["delta"].get("text") or event["delta"].get("partial_json", "")
                )
            case "content_block_stop":
                self.ended_text |= self._blocks[event["index"]]["type"] == "text"
            case "message_delta":
                self._stop_reason = event["delta"].get("stop_reason") or self._stop_reason
                self._count(event.get("usage"))
            case "message_stop":
                self._finish([self._joined(index) for index in self._blocks])
            case "error":
                self.note_error(event["error"])

    def whole(self, body: bytes) -> None:
        message = parse_json(body)
        self._stop_reason = message.get("stop_reason") or ""
        self._count(message.get("usage"))
        self._finish(message["content"])

    def _joined(self, index: int) -> dict[str, Any]:
        block = self._blocks[index]
        text = join_pieces(self._pieces[index])
        if block["type"] == "text":
            return {**block, "text": block.get("text", "") + text}
        try:
            return {**block, "input": parse_json(text.encode())} if text else block
        except ValueError:
            # A reply that ran out of tokens stops in the middle of its input.
            return block

    def _count(self, usage: dict[str, Any] | None) -> None:
        self._usage |= {name: value for name, value in (usage or {}).items() if value}
        read, written = (int(self._usage.get(f"cache_{kind}_input_tokens", 0)) for kind in ("read", "creation"))
        self.tokens = Tokens(
            input=int(self._usage.get("input_tokens", 0)) + read + written,
            output=int(self._usage.get("output_tokens", 0)),
            cache_read=read,
            cache_write=written,
            cache_write_long=int(self._usage.get("cache_creation", {}).get("ephemeral_1h_input_tokens") or 0),
        )

    def _finish(self, content: list[dict[str, Any]]) -> None:
        blocks = []
        for block in content:
            if block["type"] == "text":
                blocks.append(Block(text=str(block["text"])))
            elif block["type"] == "tool_use":
                blocks.append(Block(tool=str(block["name"]), id=str(block["id"]), input=block["input"]))
            elif "thinking" not in block["type"]:  # No tool acts on it, and it may quote the system prompt.
                blocks.append(Block(raw=block))
        self.reply = _ENDINGS.reply(blocks, self._stop_reason, self.tokens)
