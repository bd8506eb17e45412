"""Replies of Google's Gemini API, read and written."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from skillprobe_gateway.apis.base import ReplyReader, extras, join_pieces
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.exchange import MAIN, SIDE, Block, ModelRequest, Reply, Tokens
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.storage import parse_json

_ENDINGS = Endings(
    {"STOP": "end", "MAX_TOKENS": "cut_off", "SAFETY": "refused", "FINISH_REASON_UNSPECIFIED": "unknown"}
)
_REFUSALS = re.compile(r"SAFETY|RECITATION|PROHIBITED|BLOCK|SPII|LANGUAGE")
_OF_THE_CANDIDATE = ("groundingMetadata", "citationMetadata", "urlContextMetadata", "finishMessage")
_BILLED_BY_PROMPT = re.compile(r"gemini-[12]\.")
"""These models' searches cost the same however many queries they make."""


def call_id(position: int, thread: str) -> str:
    """A call need not have an id, and an agent then invents one. Its place in the conversation is the same each run."""
    return f"call_{position + 1}" if thread in (MAIN, SIDE) else f"{thread}_call_{position + 1}"


def render(reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
    def chunk(parts: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
        candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **more}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": request.model}

    usage = {
        "promptTokenCount": reply.tokens.input,
        "cachedContentTokenCount": reply.tokens.cache_read,
        "candidatesTokenCount": reply.tokens.output,
        "totalTokenCount": reply.tokens.input + reply.tokens.output,
    }
    parts = [_native_part(block) for block in reply.blocks]
    ending = {"finishReason": _ENDINGS.word(reply), **(reply.raw or {})}
    last = chunk([{"text": ""}] if request.stream else parts, **ending)
    if "promptFeedback" in ending:  # The prompt was blocked, so there is no candidate.
        last = {"promptFeedback": ending["promptFeedback"], "usageMetadata": usage, "modelVersion": request.model}
    if not request.stream:
        return b"", json.dumps(last).encode()
    return b"".join(encode_event(chunk(group)) for group in _chunked(parts)), encode_event(last)


def _chunked(parts: list[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Gemini CLI treats a whole chunk differently for one thought or empty text in it, so each of those goes alone."""
    for is_apart, group in itertools.groupby(parts, lambda part: bool(part.get("thought")) or part.get("text") == ""):
        run = list(group)
        yield from ([part] for part in run) if is_apart else [run]


def _native_part(block: Block) -> dict[str, Any]:
    raw = block.raw or {}
    if block.tool:
        return raw | {"functionCall": {"name": block.tool, "args": block.input or {}, **raw.get("functionCall", {})}}
    return raw if raw and block.text is None else {"text": block.text or "", **raw}


def _is_plain_text(part: dict[str, Any]) -> bool:
    return "text" in part and not extras(part, "text")


class Reader(ReplyReader):
    def __init__(self, request: ModelRequest | None) -> None:
        self._thread = request.thread if request else MAIN
        self._positions = itertools.count(request.earlier_tool_calls if request else 0)
        self._is_billed_by_prompt = bool(request and _BILLED_BY_PROMPT.match(request.model))
        self._parts: list[dict[str, Any]] = []
        self._raw: dict[str, Any] = {}

    def event(self, data: bytes) -> None:
        self._take(json.loads(data))

    def whole(self, body: bytes) -> None:
        response = parse_json(body)
        self._take(response)
        if not (self.reply or self.error):
            response["candidates"][0]["content"]  # Raises for JSON that is not a reply.
            self._finish("")

    def _take(self, chunk: dict[str, Any]) -> None:
        if usage := chunk.get("usageMetadata"):
            self.tokens = Tokens(
                input=int(usage.get("promptTokenCount") or 0) + int(usage.get("toolUsePromptTokenCount") or 0),
                output=int(usage.get("candidatesTokenCount") or 0) + int(usage.get("thoughtsTokenCount") or 0),
                cache_read=int(usage.get("cachedContentTokenCount") or 0),
            )
        candidate = (chunk.get("candidates") or [{}])[0]
        self._parts += (candidate.get("content") or {}).get("parts") or []
        self._raw |= {name: candidate[name] for name in _OF_THE_CANDIDATE if candidate.get(name)}
        self.calls_tool = any("functionCall" in part for part in self._parts)
        if blocked_for := (chunk.get("promptFeedback") or {}).get("blockReason"):
            self._raw["promptFeedback"] = {"blockReason": blocked_for}
        if chunk.get("error"):
            self.note_error(chunk["error"])
        elif blocked_for or candidate.get("finishReason"):
            self._finish(candidate.get("finishReason") or "")

    def _finish(self, reason: str) -> None:
        if grounding := self._raw.get("groundingMetadata"):
            grounding.pop("searchEntryPoint", None)  # A long piece of HTML, for people.
            queries = len(set(filter(None, grounding.get("webSearchQueries") or ())))
            searches = min(queries, 1) if self._is_billed_by_prompt else queries
            self.tokens = structs.replace(self.tokens, web_searches=searches)
        refused = "promptFeedback" in self._raw or bool(_REFUSALS.search(reason))
        self.reply = _ENDINGS.reply(list(self._blocks()), reason, self.tokens, extras(self._raw), refused=refused)

    def _blocks(self) -> Iterator[Block]:
        for is_plain, parts in itertools.groupby(self._parts, key=_is_plain_text):
            if not is_plain:
                yield from map(self._block, filter(None, parts))
            elif text := join_pieces(part["text"] for part in parts):
                yield Block(text=text)

    def _block(self, part: dict[str, Any]) -> Block:
        if call := part.get("functionCall"):
            raw = extras(part | {"functionCall": extras(call, "name", "args")})
            place = call_id(next(self._positions), self._thread)
            return Block(tool=str(call["name"]), id=place, input=call.get("args") or {}, raw=raw)
        is_said = "text" in part and not part.get("thought")
        return Block(text=str(part["text"]), raw=extras(part, "text")) if is_said else Block(raw=part)
