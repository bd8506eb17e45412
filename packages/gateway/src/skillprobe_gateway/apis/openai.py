"""What OpenAI's two APIs share, and chat completions, which many other servers speak too."""

import json
import os
import re
import time
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any, Literal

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


class OpenAiFamily(Api):
    provider = "openai"
    key_variables = ("OPENAI_API_KEY",)
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"
    default_model = "gpt-6.2-sol"
    path: str

    def route(self, path: str) -> Literal["model"] | None:
        return "model" if path.removeprefix("/v1") == self.path else None

    def prompt_path(self, model: str) -> str:
        return f"/v1{self.path}"

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        return {"authorization": f"Bearer {credential.secret}"} if credential.secret else {}

    def needs_key(self, environ: Mapping[str, str]) -> bool:
        url = environ.get(self.url_variable, "").strip()
        return not url or url.startswith(self.default_url.removesuffix("/v1"))

    def error_body(self, message: str) -> dict[str, Any]:
        return {"error": {"type": "server_error", "code": None, "param": None, "message": message}}

    def is_out_of_quota(self, body: bytes) -> bool:
        error = error_in(body)
        return "insufficient_quota" in (error.get("type"), error.get("code"))

    def upstream_url(self, base_url: str, target: str) -> str:
        """Servers publish their base URL with the version, without it, or with it halfway along."""
        url = urllib.parse.urlsplit(base_url)
        root = url.path.rstrip("/").removesuffix(self.path)
        version = "" if re.search(r"/v\d\w*(/|$)", root) else "/v1"
        return url._replace(path=f"{root}{version}{self.path}").geturl()


class ChatCompletions(OpenAiFamily):
    name = "openai"
    path = "/chat/completions"

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        said = (("system", prompt.system), ("user", prompt.user))
        body: dict[str, Any] = {
            "model": model,
            "messages": [{"role": role, "content": text} for role, text in said if text],
        }
        if prompt.max_tokens:
            body["max_completion_tokens"] = prompt.max_tokens
        if prompt.schema:
            shape = {"name": "answer", "schema": prompt.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        return body

    def parse(self, request: HttpRequest) -> ModelRequest:
        body = parse_json(request.body)
        messages = body["messages"]
        spoke_at = max((index for index, item in enumerate(messages) if item["role"] == "assistant"), default=-1)
        return ModelRequest(
            model=str(body["model"]),
            stream=bool(body.get("stream")),
            thread=MAIN if body.get("tools") else SIDE,
            heard=[heard for message in messages[spoke_at + 1 :] for heard in _heard(message)],
            tools=frozenset(str(tool.get("function", tool).get("name")) for tool in body.get("tools") or []),
            attachments=attached(messages[spoke_at + 1 :]),
        )

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        return _Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        calls = [_native_call(block) for block in reply.blocks if block.tool]
        message: dict[str, Any] = {"role": "assistant", "content": reply.text or None}
        if reply.stop == "refused" and reply.stop_reason:
            message |= {"content": None, "refusal": reply.text}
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


def texts_in(content: str | list[dict[str, Any]] | None) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [_text(part) for part in content or []]


def attached(messages: list[dict[str, Any]]) -> dict[str, bytes]:
    return attachments_in(messages, _base64, _text)


def _text(part: dict[str, Any]) -> str:
    return str(part["text"]) if "text" in part else placeholder_text(part["type"], part)


def _base64(part: dict[str, Any]) -> str | None:
    match part if "type" in part else None:
        case {"image_url": str(url)} | {"image_url": {"url": str(url)}}:
            return url.partition(";base64,")[2] if url.startswith("data:") else None
        case {"file_data": str(data)} | {"file": {"file_data": str(data)}} | {"input_audio": {"data": str(data)}}:
            return data.rpartition(",")[2]  # With or without the head of a data URL.
    return None


def heard_in_message(message: dict[str, Any]) -> Iterator[InputPart]:
    for text in texts_in(message.get("content")):
        yield InputPart(kind="text" if message["role"] == "user" else "context", text=text)


def tool_input(arguments: Any) -> Any:
    """A reply that ran out of tokens stops in the middle of its arguments."""
    try:
        return parse_json(arguments.encode()) if isinstance(arguments, str) else arguments
    except ValueError:
        return {}


def read_usage(usage: dict[str, Any], into: str, out: str) -> Tokens:
    """Both counts include their details: cached tokens in one, reasoning in the other."""
    details = usage.get(f"{into}_tokens_details") or {}
    given, made = (int(usage.get(f"{side}_tokens") or 0) for side in (into, out))
    return Tokens(
        input=given,
        # Some compatible servers count reasoning only in the total.
        output=max(made, int(usage.get("total_tokens") or 0) - given),
        cache_read=int(details.get("cached_tokens") or 0),
        cache_write=int(details.get("cache_write_tokens") or 0),
    )


def native_usage(tokens: Tokens, into: str, out: str) -> dict[str, Any]:
    return {
        f"{into}_tokens": tokens.input,
        f"{into}_tokens_details": {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write},
        f"{out}_tokens": tokens.output,
        f"{out}_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens.input + tokens.output,
    }


def _heard(message: dict[str, Any]) -> Iterator[InputPart]:
    if message["role"] == "tool":
        yield InputPart(kind="result", id=str(message["tool_call_id"]), text="\n".join(texts_in(message["content"])))
    else:
        yield from heard_in_message(message)


def _native_call(block: Block) -> dict[str, Any]:
    function = {"name": block.tool, "arguments": json.dumps(block.input or {})}
    return {"id": block.id, "type": "function", "function": function}


def _text_or_none(value: Any) -> str | None:
    return None if value is None else join_pieces([str(value)])


class _Reader(ReplyReader):
    def __init__(self) -> None:
        self._text: list[str] = []
        self._calls: dict[int, Block] = {}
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
        for piece in message.get("tool_calls") or []:
            self.calls_tool = True
            call = self._calls.setdefault(piece.get("index", len(self._calls)), Block(input=[]))
            function = piece.get("function") or {}
            call.id = call.id or _text_or_none(piece.get("id"))
            call.tool = call.tool or _text_or_none(function.get("name"))
            call.input.append(function.get("arguments") or "")

    def _finish(self) -> None:
        text = join_pieces(self._text)
        calls = [Block(tool=c.tool, id=c.id, input=tool_input(join_pieces(c.input))) for c in self._calls.values()]
        blocks = [Block(text=text), *calls] if text else calls
        self.reply = _ENDINGS.reply(blocks, self._finish_reason, self.tokens, refused=self._refused)
