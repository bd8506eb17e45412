"""OpenAI's Responses API."""

import json
import os
import time
from collections.abc import Iterator
from typing import Any

from skillprobe_gateway.apis.attachments import placeholder_text
from skillprobe_gateway.apis.base import ReplyReader
from skillprobe_gateway.apis.endings import Endings
from skillprobe_gateway.apis.openai import (
    OpenAiFamily,
    attached,
    heard_in_message,
    native_usage,
    read_usage,
    texts_in,
    tool_input,
)
from skillprobe_gateway.exchange import MAIN, SIDE, Block, HttpRequest, ModelRequest, Prompt, Reply
from skillprobe_gateway.sse import encode_event
from skillprobe_schema.agents import InputPart
from skillprobe_schema.storage import parse_json

_ENDINGS = Endings(
    {"completed": "end", "incomplete: max_output_tokens": "cut_off", "incomplete: content_filter": "refused"}
)
"""A response's status, and its reason if it has one."""
_TOOL_CALLS = ("function_call", "custom_tool_call")


class Responses(OpenAiFamily):
    name = "openai-responses"
    path = "/responses"

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        body: dict[str, Any] = {"model": model, "instructions": prompt.system, "input": prompt.user, "store": False}
        if prompt.max_tokens:
            body["max_output_tokens"] = prompt.max_tokens
        if prompt.schema:
            shape = {"type": "json_schema", "name": "answer", "schema": prompt.schema, "strict": True}
            body["text"] = {"format": shape}
        return body

    def parse(self, request: HttpRequest) -> ModelRequest:
        body = parse_json(request.body)
        items = [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
        # Newer models are given their tools in an input item.
        tools = [tool for holder in (body, *items) for tool in holder.get("tools") or []]
        if body.get("instructions"):
            items = [{"role": "system", "content": body["instructions"]}, *items]
        spoke_at = max((index for index, item in enumerate(items) if _is_from_model(item)), default=-1)
        return ModelRequest(
            model=str(body["model"]),
            stream=bool(body.get("stream")),
            thread=MAIN if tools else SIDE,
            tools=frozenset(name for tool in tools for name in _tool_names(tool)),
            heard=[heard for item in items[spoke_at + 1 :] for heard in _heard(item)],
            attachments=attached(items[spoke_at + 1 :]),
        )

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        return _Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        status, _, why = (_ENDINGS.word(reply) or "").partition(": ")
        response = {
            "id": _new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": request.model,
            "status": status or None,
            "incomplete_details": {"reason": why} if why else None,
            "output": [_native_item(block) for block in reply.blocks],
            "usage": native_usage(reply.tokens, "input", "output"),
        }
        if not request.stream:
            return b"", json.dumps(response).encode()
        events = [encode_event({**event, "sequence_number": number}) for number, event in enumerate(_events(response))]
        return b"".join(events[:-1]), events[-1]


def _tool_names(tool: dict[str, Any]) -> list[str]:
    if tool.get("type") == "namespace":
        return [f"{tool['name']}.{member['name']}" for member in tool["tools"]]
    return [str(tool.get("name") or tool.get("type"))]


def _is_from_model(item: dict[str, Any]) -> bool:
    kind = item.get("type", "message")
    return item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call")


def _heard(item: dict[str, Any]) -> Iterator[InputPart]:
    kind = item.get("type", "message")
    if kind == "message":
        yield from heard_in_message(item)
    elif kind.removesuffix("_output") in _TOOL_CALLS:
        yield InputPart(kind="result", id=str(item["call_id"]), text="\n".join(texts_in(item["output"])))
    else:
        yield InputPart(kind="context", text=placeholder_text(kind, item))


def _new_id(prefix: str) -> str:
    return f"{prefix}_{os.urandom(12).hex()}"


def _native_item(block: Block) -> dict[str, Any]:
    if block.tool:
        call = {"call_id": block.id, "name": block.tool, "status": "completed", **(block.raw or {})}
        if isinstance(block.input, str):
            return {"type": "custom_tool_call", "id": _new_id("ctc"), **call, "input": block.input}
        return {"type": "function_call", "id": _new_id("fc"), **call, "arguments": json.dumps(block.input or {})}
    content = [{"type": "output_text", "text": block.text or "", "annotations": []}]
    message = {"type": "message", "id": _new_id("msg"), "role": "assistant", "status": "completed", "content": content}
    return block.raw or message


def _events(response: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(response["output"]):
        opening = {**item, "content": []} if item["type"] == "message" else item
        yield {"type": "response.output_item.added", "output_index": index, "item": opening}
        if item["type"] == "message":
            part, place = item["content"][0], {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield {"type": "response.content_part.added", **place, "part": {**part, "text": ""}}
            yield {"type": "response.output_text.delta", **place, "delta": part["text"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {
        "type": "response.incomplete" if response["status"] == "incomplete" else "response.completed",
        "response": response,
    }


def _blocks(item: dict[str, Any]) -> list[Block]:
    if item["type"] == "message":
        return [Block(text=str(part.get("text", part.get("refusal", "")))) for part in item["content"]]
    if item["type"] in _TOOL_CALLS:
        given = tool_input(item["arguments"]) if item["type"] == "function_call" else str(item["input"])
        namespace = {"namespace": item["namespace"]} if item.get("namespace") else None
        return [Block(tool=str(item["name"]), id=str(item["call_id"]), input=given, raw=namespace)]
    # No tool acts on reasoning, and it may quote the system prompt.
    return [] if item["type"] == "reasoning" else [Block(raw=item)]


def _ending(response: dict[str, Any]) -> str:
    status, why = response.get("status") or "", (response.get("incomplete_details") or {}).get("reason")
    return f"{status}: {why}" if why else status


def _refuses(items: list[dict[str, Any]]) -> bool:
    return any(part["type"] == "refusal" for item in items if item["type"] == "message" for part in item["content"])


class _Reader(ReplyReader):
    def __init__(self) -> None:
        self._items: list[dict[str, Any]] = []

    def event(self, data: bytes) -> None:
        event = parse_json(data)
        match event["type"]:
            case "response.output_item.done":
                self._items.append(event["item"])
                self.calls_tool |= event["item"]["type"] in _TOOL_CALLS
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
        blocks = [block for item in items for block in _blocks(item)]
        self.reply = _ENDINGS.reply(blocks, _ending(response), self.tokens, refused=_refuses(items))
        return None
