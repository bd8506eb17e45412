"""Replies of Anthropic's Messages API, read and written."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from skillprobe_gateway.apis.base import ReplyReader, extras, input_text, join_pieces, with_input
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.exchange import Block, ModelRequest, Reply, Tokens
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.storage import parse_json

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
_OF_THE_WHOLE = ("stop_sequence", "stop_details", "container")
_STREAMED = {"text": ("text",), "thinking": ("thinking", "signature")}
"""By the type of a block, the fields that clients take only from deltas."""


def render(reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
    ending = {"stop_reason": _ENDINGS.word(reply), "stop_sequence": None, **(reply.raw or {})}
    head = {
        "id": f"msg_{os.urandom(12).hex()}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "usage": _native_usage(reply.tokens),
    }
    if not request.stream:
        return b"", json.dumps({**head, "content": list(map(_native_block, reply.blocks)), **ending}).encode()
    start = {"type": "message_start", "message": {**head, "content": [], "stop_reason": None, "stop_sequence": None}}
    content = (event for index, block in enumerate(reply.blocks) for event in _block_events(index, block))
    end: list[dict[str, Any]] = [
        {"type": "message_delta", "delta": ending, "usage": head["usage"]},
        {"type": "message_stop"},
    ]
    return b"".join(map(encode_event, [start, *content])), b"".join(map(encode_event, end))


def _native_usage(tokens: Tokens) -> dict[str, Any]:
    usage: dict[str, Any] = {
        "input_tokens": tokens.input - tokens.cache_read - tokens.cache_write,
        "output_tokens": tokens.output,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
    }
    if long := tokens.cache_write_long:
        short = tokens.cache_write - long
        usage["cache_creation"] = {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long}
    if tokens.web_searches:
        usage["server_tool_use"] = {"web_search_requests": tokens.web_searches}
    return usage


def _native_block(block: Block) -> dict[str, Any]:
    raw = block.raw or {}
    if block.tool:
        return {"type": "tool_use", "id": block.id, "name": block.tool, "input": block.input or {}, **raw}
    return raw if raw and block.text is None else {"type": "text", "text": block.text or "", **raw}


def _block_events(index: int, block: Block) -> Iterator[dict[str, Any]]:
    opening, deltas = dict(_native_block(block)), []
    if opening["type"] == "text" and opening.get("citations"):
        deltas += [{"type": "citations_delta", "citation": citation} for citation in opening["citations"]]
        opening["citations"] = []
    for field in _STREAMED.get(opening["type"], ()):
        if field in opening:
            deltas.append({"type": f"{field}_delta", field: opening[field]})
            opening[field] = ""
    if "input" in opening:
        text = input_text(structs.replace(block, input=opening["input"]))
        deltas.append({"type": "input_json_delta", "partial_json": text})
        opening["input"] = {}
    if opening["type"] == "compaction":
        fields = [field for field in ("content", "encrypted_content") if field in opening]
        deltas.append({"type": "compaction_delta", **{field: opening[field] for field in fields}})
        opening |= dict.fromkeys(fields)
    yield {"type": "content_block_start", "index": index, "content_block": opening}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    if not block.left_open:
        yield {"type": "content_block_stop", "index": index}


def _block(native: dict[str, Any]) -> Block:
    if native["type"] == "text":
        return Block(text=str(native["text"]), raw=extras(native, "type", "text"))
    if native["type"] == "tool_use":
        raw = extras(native, "type", "id", "name", "input")
        return Block(tool=str(native["name"]), id=str(native["id"]), input=native["input"], raw=raw)
    return Block(raw=native)


def _tokens(usage: dict[str, Any]) -> Tokens:
    read, written = (int(usage.get(f"cache_{kind}_input_tokens") or 0) for kind in ("read", "creation"))
    return Tokens(
        input=int(usage.get("input_tokens") or 0) + read + written,
        output=int(usage.get("output_tokens") or 0),
        cache_read=read,
        cache_write=written,
        cache_write_long=int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        web_searches=int((usage.get("server_tool_use") or {}).get("web_search_requests") or 0),
    )


class _StreamedBlock:
    def __init__(self, opening: dict[str, Any]) -> None:
        self.native, self.is_open = dict(opening), True
        self._pieces: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, delta: dict[str, Any]) -> None:
        for field, value in delta.items():
            if field == "citation":
                self.native["citations"] = [*(self.native.get("citations") or []), value]
            elif field != "type" and isinstance(value, str):
                self._pieces[field].append(value)

    def block(self) -> Block:
        joined = {field: join_pieces(pieces) for field, pieces in self._pieces.items()}
        given = joined.pop("partial_json", "")
        block = _block(self.native | {field: (self.native.get(field) or "") + text for field, text in joined.items()})
        block.left_open = self.is_open
        if given and block.tool:
            with_input(block, given)
        elif given and block.raw:  # A tool that the vendor runs.
            call = with_input(Block(), given)
            block.raw["input"], block.broken_input = call.input, call.broken_input
        return block


class Reader(ReplyReader):
    def __init__(self) -> None:
        self._whole_blocks: list[Block] = []
        self._streamed: dict[int, _StreamedBlock] = {}
        self._usage: dict[str, Any] = {}
        self._ending: dict[str, Any] = {}
        self._steps: list[tuple[str | None, Tokens]] = []

    def event(self, data: bytes) -> None:
        # Not `parse_json`: a delta may end between the two halves of a surrogate pair.
        event = json.loads(data)
        match event["type"]:
            case "message_start":
                self._take_message(event["message"])
            case "content_block_start":
                self._streamed[event["index"]] = _StreamedBlock(event["content_block"])
                self.calls_tool |= event["content_block"]["type"] == "tool_use"
            case "content_block_delta":
                self._streamed[event["index"]].add(event["delta"])
            case "content_block_stop":
                self._streamed[event["index"]].is_open = False
                self.ended_text |= self._streamed[event["index"]].native["type"] == "text"
            case "message_delta":
                self._take_message({**event["delta"], "usage": event.get("usage")})
            case "message_stop":
                self._finish()
            case "error":
                self.note_error(event["error"])

    def whole(self, body: bytes) -> None:
        message = parse_json(body)
        if not isinstance(message["content"], list):
            raise TypeError("the message has no content")
        self._take_message(message)
        self._finish()

    def charges(self, model: str) -> list[tuple[str, Tokens]]:
        if not self._steps:
            return super().charges(model)
        searches = [(model, Tokens(web_searches=self.tokens.web_searches))] if self.tokens.web_searches else []
        return [(other or model, tokens) for other, tokens in self._steps] + searches

    def _take_message(self, message: dict[str, Any]) -> None:
        """Even the start of a stream may hold whole blocks: calls that the model's own code made."""
        self._whole_blocks += map(_block, message.get("content") or [])
        self.calls_tool |= any(block.tool for block in self._whole_blocks)
        self._ending |= {name: message[name] for name in ("stop_reason", *_OF_THE_WHOLE) if message.get(name)}
        self._usage |= {name: value for name, value in (message.get("usage") or {}).items() if value}
        self.tokens = _tokens(self._usage)
        # The totals leave out a compaction, and what another model did, such as an advisor.
        self._steps = [
            (None if step.get("type") == "message" else step.get("model") and str(step["model"]), _tokens(step))
            for step in self._usage.get("iterations", [])
            if _tokens(step) != Tokens()
        ]

    def _finish(self) -> None:
        blocks = [*self._whole_blocks, *(streamed.block() for streamed in self._streamed.values())]
        self.reply = _ENDINGS.reply(
            blocks, self._ending.get("stop_reason"), self.tokens, extras(self._ending, "stop_reason")
        )
