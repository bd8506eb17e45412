"""Replies of OpenAI's Responses API, read and written."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from skillprobe_gateway.apis.base import ReplyReader, extras, input_text, with_echoed_input
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.apis.openai_usage import native_usage, read_usage
from skillprobe_gateway.exchange import Block, ModelRequest, Reply
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.storage import parse_json

TOOL_CALLS = ("function_call", "custom_tool_call")

_ENDINGS = Endings(
    {"completed": "end", "incomplete: max_output_tokens": "cut_off", "incomplete: content_filter": "refused"}
)
"""A response's status, and its reason if it has one."""


def render(reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
    status, _, why = (_ENDINGS.word(reply) or "").partition(": ")
    response = {
        "id": _new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": request.model,
        "status": status or None,
        "incomplete_details": {"reason": why} if why else None,
        "output": _native_items(reply.blocks),
        "usage": native_usage(reply.tokens, "input", "output"),
        **(reply.raw or {}),
    }
    if not request.stream:
        return b"", json.dumps(response).encode()
    events = [encode_event({**event, "sequence_number": number}) for number, event in enumerate(_events(response))]
    return b"".join(events[:-1]), events[-1]


def _new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(12).hex()}"


def _native_items(blocks: list[Block]) -> list[dict[str, Any]]:
    items: list[dict[str, Any]] = []
    for block in blocks:
        raw = dict(block.raw or {})
        if block.tool:
            items.append(_native_call(block) | raw)
        elif raw and block.text is None:
            items += [raw] if "type" in raw else []  # Without one, it was recorded over chat completions.
        else:
            part = {"type": "output_text", "text": block.text or "", "annotations": raw.pop("annotations", [])}
            if raw.pop("refusal", False):
                part = {"type": "refusal", "refusal": block.text}
            if not (raw.pop("same_message", False) and items):
                head = {"type": "message", "id": _new_id("msg"), "role": "assistant", "status": "completed"}
                items.append({**head, **raw, "content": []})
            items[-1]["content"].append(part)
    return items


def _native_call(block: Block) -> dict[str, Any]:
    call = {"call_id": block.id, "name": block.tool, "status": "completed"}
    if isinstance(block.input, str):
        return {"type": "custom_tool_call", "id": _new_id("ctc"), **call, "input": block.input}
    return {"type": "function_call", "id": _new_id("fc"), **call, "arguments": input_text(block)}


def _events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        streamed = {"message": "content", "reasoning": "summary"}.get(item["type"])
        opening = item | {streamed: []} if streamed else item
        yield {"type": "response.output_item.added", "output_index": index, "item": opening}
        yield from ({**event, "item_id": item.get("id"), "output_index": index} for event in _part_events(item))
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    ending = "incomplete" if response["status"] == "incomplete" else "completed"
    yield {"type": f"response.{ending}", "response": response}


def _part_events(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Some clients build an item from these, and not from the whole that follows."""
    for index, part in enumerate(item["content"] if item["type"] == "message" else ()):
        field, place = "refusal" if part["type"] == "refusal" else "text", {"content_index": index}
        yield {"type": "response.content_part.added", **place, "part": {**part, field: ""}}
        yield {"type": f"response.{part['type']}.delta", **place, "delta": part[field]}
        for number, annotation in enumerate(part.get("annotations", ())):
            noted = {"annotation_index": number, "annotation": annotation}
            yield {"type": "response.output_text.annotation.added", **place, **noted}
    for index, part in enumerate(item.get("summary") or () if item["type"] == "reasoning" else ()):
        place = {"summary_index": index}
        yield {"type": "response.reasoning_summary_part.added", **place, "part": {**part, "text": ""}}
        yield {"type": "response.reasoning_summary_text.delta", **place, "delta": part["text"]}
        yield {"type": "response.reasoning_summary_text.done", **place, "text": part["text"]}
        yield {"type": "response.reasoning_summary_part.done", **place, "part": part}


def _blocks(items: list[dict[str, Any]]) -> Iterator[Block]:
    # The vendor takes reasoning back only with the ids of the items that it led to. No other id matters.
    needless = () if any(item["type"] == "reasoning" for item in items) else ("id",)
    for item in items:
        usual = ("type", *needless, *(["status"] if item.get("status") == "completed" else []))
        if item["type"] == "message" and item["content"]:
            of_message = extras(item, *usual, "role", "content") or {}
            for index, part in enumerate(item["content"]):
                of_part = {"annotations": part.get("annotations"), "refusal": part["type"] == "refusal"}
                raw = extras(({"same_message": True} if index else of_message) | of_part)
                yield Block(text=str(part.get("text", part.get("refusal", ""))), raw=raw)
        elif item["type"] in TOOL_CALLS:
            raw = extras(item, *usual, "call_id", "name", "arguments", "input")
            call = Block(tool=str(item["name"]), id=str(item["call_id"]), raw=raw)
            is_function = item["type"] == "function_call"
            yield (
                with_echoed_input(call, item["arguments"])
                if is_function
                else structs.replace(call, input=str(item["input"]))
            )
        else:
            yield Block(raw=item)


def _ending(response: dict[str, Any]) -> str:
    status, why = response.get("status") or "", (response.get("incomplete_details") or {}).get("reason")
    return f"{status}: {why}" if why else status


def _is_paid_search(item: dict[str, Any]) -> bool:
    """Opening a page that was found is free."""
    return bool(item["type"] == "web_search_call" and (item.get("action") or {}).get("type", "search") == "search")


class Reader(ReplyReader):
    def __init__(self) -> None:
        self._items: list[dict[str, Any]] = []

    def event(self, data: bytes) -> None:
        event = parse_json(data)
        match event["type"]:
            case "response.output_item.done":
                self._items.append(event["item"])
                self.calls_tool |= event["item"]["type"] in TOOL_CALLS
                self.ended_text |= event["item"]["type"] == "message"
            case "response.completed" | "response.incomplete" | "response.failed":
                response = {"status": event["type"].removeprefix("response."), **event["response"]}
                self._finish({**response, "output": self._items or response.get("output") or []})
            case "error":
                self.note_error(event.get("error") or event)

    def whole(self, body: bytes) -> None:
        self._finish(parse_json(body))

    def _finish(self, response: dict[str, Any]) -> None:
        self.tokens = read_usage(response.get("usage") or {}, "input", "output")
        if response.get("error") or response.get("status") == "failed":
            return self.note_error(response.get("error") or "the response failed")
        items = response["output"]
        if searches := sum(map(_is_paid_search, items)):
            self.tokens = structs.replace(self.tokens, web_searches=searches)
        blocks = list(_blocks(items))
        refused = any(block.raw and block.raw.get("refusal") for block in blocks)
        # If this is false, Codex asks again without waiting for the user.
        raw = {"end_turn": False} if response.get("end_turn") is False else None
        self.reply = _ENDINGS.reply(blocks, _ending(response), self.tokens, raw, refused=refused)
        return None
