"""Chat completions, read and written."""

import json
import os
import time
from typing import Any

from skillprobe_gateway.apis.base import ReplyReader, extras, input_text, join_pieces, with_echoed_input
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.apis.openai_usage import native_usage, read_usage
from skillprobe_gateway.exchange import Block, ModelRequest, Reply
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.storage import parse_json

_ENDINGS = Endings(
    {
        "stop": "end",
        "tool_calls": "end",
        "length": "cut_off",
        "content_filter": "refused",
        # The words of compatible servers.
        "eos": "end",
        "eos_token": "end",
        "end_turn": "end",
        "stop_sequence": "end",
        "max_tokens": "cut_off",
        "model_length": "cut_off",
    },
    after_tool_call="tool_calls",
)
_DONE = b"[DONE]"
_BESIDE_TEXT = (
    *("reasoning_content", "reasoning", "reasoning_details", "reasoning_text", "reasoning_opaque", "thinking_blocks"),
    *("annotations", "extra_content"),
)
"""Fields of a message in which servers put thinking, its signature, and sources. They make one block."""


def render(reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
    calls = [_native_call(block) for block in reply.blocks if block.tool]
    message: dict[str, Any] = {"role": "assistant", "content": reply.text or None}
    for block in reply.blocks:
        if block.raw and block.raw.get("refusal") is True:
            message |= {"content": None, "refusal": reply.text}
        elif block.raw and not block.tool:
            message |= {field: value for field, value in block.raw.items() if field in _BESIDE_TEXT}
    stop = _ENDINGS.word(reply)
    head = {"id": f"chatcmpl-{os.urandom(12).hex()}", "created": int(time.time()), "model": request.model}
    usage = native_usage(reply.tokens, "prompt", "completion")
    if not request.stream:
        choice = {"index": 0, "message": message | ({"tool_calls": calls} if calls else {}), "finish_reason": stop}
        return b"", json.dumps({**head, "object": "chat.completion", "choices": [choice], "usage": usage}).encode()

    def chunk(delta: dict[str, Any], finish: str | None = None, **more: Any) -> bytes:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return encode_event({**head, "object": "chat.completion.chunk", "choices": choices, **more})

    deltas = [message, *({"tool_calls": [{"index": index, **call}]} for index, call in enumerate(calls))]
    return b"".join(map(chunk, deltas)), chunk({}, stop, usage=usage) + b"data: %s\n\n" % _DONE


def _native_call(block: Block) -> dict[str, Any]:
    if isinstance(block.input, str):
        custom = {"name": block.tool, "input": block.input}
        return {"id": block.id, "type": "custom", "custom": custom, **(block.raw or {})}
    function = {"name": block.tool, "arguments": input_text(block)}
    return {"id": block.id, "type": "function", "function": function, **(block.raw or {})}


def _text_or_none(value: Any) -> str | None:
    return None if value is None else join_pieces([str(value)])


def _joined(pieces: list[Any]) -> Any:
    """One field of a message, from its deltas."""
    if isinstance(pieces[0], str):
        return join_pieces(pieces)
    if not isinstance(pieces[0], list):
        return pieces[-1]
    items: list[dict[str, Any]] = []
    for item in (item for piece in pieces for item in piece):
        last = items[-1] if items else {}
        # Reasoning comes as many small items with one index.
        if "index" in item and all(item.get(key) == last.get(key) for key in ("index", "type")) and "data" not in item:
            texts = {key: (last.get(key) or "") + item[key] for key in ("text", "summary") if item.get(key)}
            last |= (extras(item) or {}) | texts
        else:
            items.append(dict(item))
    return items


class Reader(ReplyReader):
    def __init__(self) -> None:
        self._text: list[str] = []
        self._beside_text: dict[str, list[Any]] = {}
        self._calls: dict[int, Block] = {}
        self._free_form: set[int] = set()
        """The calls of custom tools, whose input is text and not JSON."""
        self._refused = False
        self._finish_reason = ""

    def event(self, data: bytes) -> None:
        if data.strip() != _DONE:
            self._take(json.loads(data), "delta")
        elif not self.error:
            self._finish()

    def whole(self, body: bytes) -> None:
        completion = parse_json(body)
        self._take(completion, "message")
        if not self.error:
            completion["choices"][0]["message"]  # Raises for JSON that is not a completion.
            self._finish()

    def end(self) -> None:
        # Usage comes after the finish reason, so only the end completes a reply. Not every server marks it.
        if self._finish_reason and not self.error:
            self._finish()

    def _take(self, chunk: dict[str, Any], key: str) -> None:
        if chunk.get("error"):
            self.note_error(chunk["error"])
        if chunk.get("usage"):
            self.tokens = read_usage(chunk["usage"], "prompt", "completion")
        for choice in (chunk.get("choices") or [])[:1]:
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
            if self._finish_reason == "error":
                self.note_error(choice.get("error") or self.error or "the reply ended in an error")
            self._take_message(choice.get(key) or {})

    def _take_message(self, message: dict[str, Any]) -> None:
        content = message.get("content") or ""
        self._refused |= bool(message.get("refusal"))
        self._text += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
        self._text.append(message.get("refusal") or "")
        for field in filter(message.get, _BESIDE_TEXT):
            self._beside_text.setdefault(field, []).append(message[field])
        for piece in message.get("tool_calls") or []:
            self.calls_tool = True
            index = piece.get("index", len(self._calls))
            call = self._calls.setdefault(index, Block(input=[]))
            if piece.get("custom"):
                self._free_form.add(index)
            function = piece.get("custom") or piece.get("function") or {}
            call.id = call.id or _text_or_none(piece.get("id"))
            call.tool = call.tool or _text_or_none(function.get("name"))
            call.raw = call.raw or extras(piece, "index", "id", "type", "function", "custom")
            call.input.append(function.get("arguments") or function.get("input") or "")

    def _finish(self) -> None:
        beside = {field: _joined(pieces) for field, pieces in self._beside_text.items()}
        blocks = [Block(raw=beside)] if beside else []
        if text := join_pieces(self._text):
            blocks.append(Block(text=text, raw={"refusal": True} if self._refused else None))
        for index, call in self._calls.items():
            call.input = join_pieces(call.input)
            blocks.append(call if index in self._free_form else with_echoed_input(call, call.input))
        self.reply = _ENDINGS.reply(blocks, self._finish_reason, self.tokens, refused=self._refused)
