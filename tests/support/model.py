"""A stand-in for the Anthropic Messages API, on loopback. It shares no code with the gateway that it tests.

A turn is what the model does on one call:

    "text"                                      answer
    tool("Bash", command="ls")                  call a tool; a list holds several blocks
    {"status": 429, "headers": {...}}           fail with that HTTP status
    {"blocks": [...], "cut": True}              drop the connection before the reply ends
    {..., "cut": True, "lost": 2}               lose only the last 2 events, so that every block arrives whole
    {"blocks": [...], "delay": 0.5}             think for that long first
    {"hang": True}                              never answer
    lambda request: turn                        decide from the request

`play` takes the turns of one conversation: the number of replies already in a request picks the turn, and the last
turn repeats. `play(..., when="regex")` serves only conversations whose text matches; the latest match wins.
"""

import itertools
import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


def tool(name, /, **arguments):
    return {"tool": name, "input": arguments}


def bash(command, **arguments):
    return tool("Bash", command=command, **arguments)


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or text_of(block.get("content", "")) for block in content)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def heard(self):
        """Everything in the conversation that the model did not say itself."""
        return "\n".join(text_of(item["content"]) for item in self.body["messages"] if item["role"] != "assistant")

    @property
    def step(self):
        return sum(item["role"] == "assistant" for item in self.body["messages"])

    @property
    def workdir(self):
        return re.search(r"Primary working directory: (.+)", self.heard)[1].strip()

    @property
    def skill_dir(self):
        return re.search(r"Base directory for this skill: (.+)", self.heard)[1].strip()

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


class Model:
    def __init__(self, tls=None, piece_size=24):
        self.requests = []
        self.piece_size = piece_size
        self.stopping = threading.Event()
        self.ids = itertools.count(1)
        self._rules = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.model = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()

    def play(self, *turns, when=""):
        self._rules.insert(0, (when, turns))

    def turn_for(self, request):
        turns = next((turns for when, turns in self._rules if re.search(when, request.heard)), ("ok",))
        turn = turns[min(request.step, len(turns) - 1)]
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, dict) and "tool" not in turn:
            return turn
        return {"blocks": turn if isinstance(turn, list) else [turn]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        try:
            super().handle()
        except OSError:
            return

    def do_POST(self):
        model, raw = self.server.model, self.rfile.read(int(self.headers["content-length"]))
        if "count_tokens" in self.path:
            return self._send_json(200, {"input_tokens": len(raw) // 4})
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(raw), time.time())
        model.requests.append(request)
        turn = model.turn_for(request)
        if model.stopping.wait(None if turn.get("hang") else turn.get("delay", 0)):
            return None
        if "status" in turn:
            error = {"type": "api_error", "message": turn.get("message", f"stand-in {turn['status']}")}
            return self._send_json(turn["status"], {"type": "error", "error": error}, turn.get("headers", {}))
        message = self._message(turn, request)
        return self._stream(message, turn) if request.body.get("stream") else self._send_json(200, message)

    def _message(self, turn, request):
        content = [self._block(block) for block in turn["blocks"]]
        calls_tool = any(block["type"] == "tool_use" for block in content)
        return {
            "id": f"msg_standin{next(self.server.model.ids):05}",
            "type": "message",
            "role": "assistant",
            "model": request.body["model"],
            "content": content,
            "stop_reason": turn.get("stop_reason", "tool_use" if calls_tool else "end_turn"),
            "stop_sequence": None,
            "usage": turn.get("usage", {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}),
        }

    def _block(self, block):
        if isinstance(block, str):
            return {"type": "text", "text": block}
        if "thinking" in block:
            return {"type": "thinking", "thinking": block["thinking"], "signature": "c3RhbmQtaW4="}
        call_id = f"toolu_standin{next(self.server.model.ids):05}"
        return {"type": "tool_use", "id": call_id, "name": block["tool"], "input": block["input"]}

    def _stream(self, message, turn):
        events = list(_events(message, self.server.model.piece_size))
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events[: -turn.get("lost", 3)] if turn.get("cut") else events:
            turn.get("before_event", lambda kind: None)(event["type"])
            data = f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if turn.get("cut"):
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _send_json(self, status, payload, headers=()):
        data = json.dumps(payload).encode()
        self._head(status, {"content-type": "application/json", "content-length": len(data), **dict(headers)})
        self.wfile.write(data)

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()


def _events(message, piece_size):
    usage = message["usage"]
    opening = {**message, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty, delta, field, whole = {"input": {}}, "input_json_delta", "partial_json", json.dumps(block["input"])
        else:
            empty, delta, field, whole = {kind: ""}, f"{kind}_delta", kind, block[kind]
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        for start in range(0, len(whole), piece_size):
            piece = {"type": delta, field: whole[start : start + piece_size]}
            yield {"type": "content_block_delta", "index": index, "delta": piece}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}
