"""A stand-in for OpenAI's two APIs and for Gemini, on loopback. It shares no code with the gateway that it tests.

The path picks the API. Turns are those of `support.model`, with Anthropic's names for `stop_reason`, and also:

    {"status": 429, "error": {...}}             more fields for the error object
    {"blocks": [...], "usage": None}            report no usage
    {"tool": "apply_patch", "input": "text"}    call a free-form tool (OpenAI's APIs only)
"""

import itertools
import json
import time

from support import model
from support.model import INPUT_TOKENS, OUTPUT_TOKENS

CACHED_TOKENS, THINKING_TOKENS = 40, 5
"""Parts of the input and of the output."""
OPENAI_KEY, GEMINI_KEY = "sk-made-up-openai-key-81c4d07e29", "AIza-made-up-gemini-key-6b90f3a2"


class Request(model.Request):
    @property
    def items(self):
        items = self.body.get("messages") or self.body.get("contents") or self.body["input"]
        return [{"role": "user", "content": items}] if isinstance(items, str) else items

    @property
    def heard(self):
        system = [self.body.get("instructions"), self.body.get("systemInstruction")]
        return "\n".join(_texts([*system, *(item for item in self.items if not _is_the_models(item))]))

    @property
    def step(self):
        spoken = [False, *map(_is_the_models, self.items)]
        return sum(now and not before for before, now in itertools.pairwise(spoken))


class Vendors(model.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self._server.RequestHandlerClass = _Handler

    @property
    def env(self):
        openai = {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": OPENAI_KEY}
        return openai | {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": GEMINI_KEY}

    def pieces(self, text):
        return [text[start : start + self.piece_size] for start in range(0, len(text), self.piece_size)]


def _is_the_models(item):
    kind = item.get("type", "")
    return item.get("role") in ("assistant", "model") or kind == "reasoning" or kind.endswith("_call")


def _texts(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("role", "type", "tools")]
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []


class _Handler(model._Handler):
    def do_POST(self):  # noqa: N802
        server, body = self.server.model, json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body, time.time())
        server.requests.append(request)
        dialect = next((dialect for mark, dialect in _DIALECTS.items() if mark in self.path), None)
        turn = server.turn_for(request) if dialect else {"status": 404}
        if server.stopping.wait(None if turn.get("hang") else turn.get("delay", 0)):
            return None
        if "status" in turn:
            error = {"message": turn.get("message", f"stand-in {turn['status']}"), **turn.get("error", {})}
            return self._send_json(turn["status"], {"error": error}, turn.get("headers", {}))
        blocks = [{"text": block} if isinstance(block, str) else block for block in turn["blocks"]]
        whole, events = dialect(server, [{**block, "id": f"call_{next(server.ids)}"} for block in blocks], turn)
        if body.get("stream") or ":stream" in self.path:
            return self._send_events(events, turn)
        return self._send_json(200, whole)

    def _send_events(self, events, turn):
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events[:-1] if turn.get("cut") else events:
            data = f"data: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if turn.get("cut"):
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def _openai_usage(into, out):
    return {
        f"{into}_tokens": INPUT_TOKENS,
        f"{into}_tokens_details": {"cached_tokens": CACHED_TOKENS},
        f"{out}_tokens": OUTPUT_TOKENS,
        f"{out}_tokens_details": {"reasoning_tokens": THINKING_TOKENS},
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }


def _chat(server, blocks, turn):
    text, stop = "".join(block.get("text", "") for block in blocks), turn.get("stop_reason")
    field = "refusal" if stop == "refusal" else "content"
    thinking = "".join(block.get("thinking", "") for block in blocks)
    deltas = [{"role": "assistant", "reasoning_content": thinking}, *({field: piece} for piece in server.pieces(text))]
    calls = []
    for index, block in enumerate(block for block in blocks if "tool" in block):
        is_text = isinstance(block["input"], str)
        kind, key = ("custom", "input") if is_text else ("function", "arguments")
        call, arguments = {"id": block["id"], "type": kind}, block["input"] if is_text else json.dumps(block["input"])
        calls.append({**call, kind: {"name": block["tool"], key: arguments}})
        pieces = [{kind: {key: piece}} for piece in server.pieces(arguments)]
        opening = {**call, kind: {"name": block["tool"], key: ""}}
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in (opening, *pieces)]
    ending = {"index": 0, "finish_reason": "length" if stop == "max_tokens" else "tool_calls" if calls else "stop"}
    usage = turn.get("usage", _openai_usage("prompt", "completion"))
    message = {**deltas[0], "content": None, field: text or None, "tool_calls": calls or None}
    events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events += [{"choices": [{**ending, "delta": {}}]}, {"choices": [], "usage": usage}, "[DONE]"]
    return {"choices": [{**ending, "message": message}], "usage": usage}, events


def _responses(server, blocks, turn):
    stop = turn.get("stop_reason")
    response = {
        "id": f"resp_{next(server.ids)}",
        "status": "incomplete" if stop == "max_tokens" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if stop == "max_tokens" else None,
        "output": [{"id": f"item_{block['id']}", **_item(block, stop)} for block in blocks],
        "usage": turn.get("usage", _openai_usage("input", "output")),
    }
    events = [{"type": "response.created", "response": {"id": response["id"], "created_at": 1, "model": "m"}}]
    for index, item in enumerate(response["output"]):
        opening = item | {"content": []} if item["type"] == "message" else item
        events.append({"type": "response.output_item.added", "output_index": index, "item": opening})
        place = {"item_id": item["id"], "output_index": index, "content_index": 0}
        for part in item.get("content", []):
            events.append(
                {"type": f"response.{part['type']}.delta", **place, "delta": part.get("text", part.get("refusal"))}
            )
        events.append({"type": "response.output_item.done", "output_index": index, "item": item})
    return response, [*events, {"type": f"response.{response['status']}", "response": response}]


def _item(block, stop):
    if "thinking" in block:
        return {"type": "reasoning", "summary": [{"type": "summary_text", "text": block["thinking"]}]}
    if "text" in block:
        said = {"type": "output_text", "text": block["text"], "annotations": []}
        part = {"type": "refusal", "refusal": block["text"]} if stop == "refusal" else said
        return {"type": "message", "role": "assistant", "content": [part]}
    call = {"call_id": block["id"], "name": block["tool"], "status": "completed"}
    if isinstance(block["input"], str):
        return {"type": "custom_tool_call", **call, "input": block["input"]}
    return {"type": "function_call", **call, "arguments": json.dumps(block["input"])}


def _gemini(server, blocks, turn):
    parts = []
    for block in blocks:
        if "tool" in block:
            parts.append({"functionCall": {"name": block["tool"], "args": block["input"]}})
        elif "thinking" in block:
            parts.append({"text": block["thinking"], "thought": True})
        else:
            parts += [{"text": piece} for piece in server.pieces(block["text"])]
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS - THINKING_TOKENS,
        "thoughtsTokenCount": THINKING_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    reason = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}.get(turn.get("stop_reason"), "STOP")

    def chunk(parts, **ending):
        body = {"candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **ending}]}
        return body | ({"usageMetadata": turn.get("usage", usage)} if ending else {})

    events = [*(chunk([part]) for part in parts[:-1]), chunk(parts[-1:], finishReason=reason)]
    return chunk(parts, finishReason=reason), events


_DIALECTS = {"/chat/completions": _chat, "/responses": _responses, "enerateContent": _gemini}
