"""Google's Gemini API."""

import itertools
import json
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from skillprobe_gateway.apis.attachments import attachments_in, placeholder_text
from skillprobe_gateway.apis.base import Api, ReplyReader, error_in, join_pieces, seconds_in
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
from skillprobe_schema.storage import compact_json, digest, parse_json

_VERSION = r"/v1(?:beta|alpha)?"
_PATH = re.compile(rf"{_VERSION}/models/(?P<model>[\w.%-]+):(?P<method>generateContent|streamGenerateContent)")
_ENDINGS = Endings(
    {"STOP": "end", "MAX_TOKENS": "cut_off", "SAFETY": "refused", "FINISH_REASON_UNSPECIFIED": "unknown"}
)
_REFUSALS = re.compile(r"SAFETY|RECITATION|PROHIBITED|BLOCK|SPII|LANGUAGE")


class Gemini(Api):
    name = provider = "google"
    key_variables = ("GEMINI_API_KEY",)
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com"
    default_model = "gemini-3.8-flash"

    def route(self, path: str) -> Literal["model"] | None:
        return "model" if _PATH.fullmatch(path) else None

    def prompt_path(self, model: str) -> str:
        return f"/v1beta/models/{urllib.parse.quote(model.removeprefix('models/'), safe='')}:generateContent"

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        config: dict[str, Any] = {"maxOutputTokens": prompt.max_tokens} if prompt.max_tokens else {}
        if prompt.schema:
            config |= {"responseMimeType": "application/json", "responseJsonSchema": prompt.schema}
        system = {"systemInstruction": {"parts": [{"text": prompt.system}]}} if prompt.system else {}
        return {
            **system,
            "contents": [{"role": "user", "parts": [{"text": prompt.user}]}],
            "generationConfig": config,
        }

    def parse(self, request: HttpRequest) -> ModelRequest:
        body, path = parse_json(request.body), _PATH.fullmatch(request.path)
        if path is None:
            raise ValueError("the path names no model")
        contents = body["contents"]
        spoke_at = max((index for index, item in enumerate(contents) if item.get("role") == "model"), default=-1)
        system = (body.get("systemInstruction") or {}).get("parts", []) if spoke_at < 0 else []
        calls = [part["functionCall"] for part in _parts(contents) if "functionCall" in part]
        answered = sum("functionResponse" in part for part in _parts(contents[: spoke_at + 1]))
        tools = [tool for group in body.get("tools") or [] for tool in group.get("functionDeclarations") or []]
        names = frozenset(str(tool.get("name")) for tool in tools)
        thread = _thread(names, contents)
        return ModelRequest(
            model=urllib.parse.unquote(path["model"]),
            stream=path["method"].startswith("stream"),
            thread=thread,
            tools=names,
            heard=[
                *(InputPart(kind="context", text=_text(part)) for part in system),
                *_heard(_parts(contents[spoke_at + 1 :]), calls, answered, thread),
            ],
            earlier_tool_calls=len(calls),
            attachments=attachments_in(contents[spoke_at + 1 :], _base64, _text),
        )

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        return _Reader(request.earlier_tool_calls, request.thread) if request else _Reader(0, MAIN)

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        def chunk(parts: list[dict[str, Any]], **ending: Any) -> dict[str, Any]:
            candidate = {"content": {"role": "model", "parts": parts}, "index": 0, **ending}
            return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": request.model}

        usage = {
            "promptTokenCount": reply.tokens.input,
            "cachedContentTokenCount": reply.tokens.cache_read,
            "candidatesTokenCount": reply.tokens.output,
            "totalTokenCount": reply.tokens.input + reply.tokens.output,
        }
        parts, reason = [_native_part(block) for block in reply.blocks], _ENDINGS.word(reply)
        if not request.stream:
            return b"", json.dumps(chunk(parts, finishReason=reason)).encode()
        return encode_event(chunk(parts)), encode_event(chunk([{"text": ""}], finishReason=reason))

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        return {"x-goog-api-key": credential.secret}

    def error_body(self, message: str) -> dict[str, Any]:
        return {"error": {"code": 500, "status": "INTERNAL", "message": message}}

    def is_bad_credential(self, status: int, body: bytes) -> bool:
        return status == 401 or any(detail.get("reason") == "API_KEY_INVALID" for detail in _details(body))

    def is_out_of_quota(self, body: bytes) -> bool:
        return bool(re.search(r'"quotaId":"[^"]*PerDay', compact_json(_details(body))))

    def wait_hint(self, headers: Mapping[str, str], body: bytes) -> float | None:
        delay = next((str(detail["retryDelay"]) for detail in _details(body) if "retryDelay" in detail), None)
        return super().wait_hint(headers, body) if delay is None else seconds_in(delay.removesuffix("s"))

    def upstream_url(self, base_url: str, target: str) -> str:
        """The query is written anew, since a client may have put its key there."""
        path = target.partition("?")[0]
        query = "?alt=sse" if path.endswith(":streamGenerateContent") else ""
        return re.sub(rf"{_VERSION}$", "", base_url.rstrip("/")) + path + query


def _details(body: bytes) -> list[dict[str, Any]]:
    details = error_in(body).get("details")
    return [detail for detail in details if isinstance(detail, dict)] if isinstance(details, list) else []


def _parts(contents: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [part for content in contents for part in content.get("parts") or []]


def _thread(tools: frozenset[str], contents: list[dict[str, Any]]) -> str:
    """No header marks Gemini CLI's subagents. Only they can `complete_task`, and their task tells them apart."""
    if "complete_task" in tools:
        return f"task-{digest(_parts(contents[:1]))}"
    return MAIN if tools else SIDE


def _call_id(position: int, thread: str) -> str:
    """A call need not have an id, and an agent then invents one. Its place in the conversation is the same each run."""
    return f"call_{position + 1}" if thread in (MAIN, SIDE) else f"{thread}_call_{position + 1}"


def _heard(parts: list[dict[str, Any]], calls: list[dict[str, Any]], answered: int, thread: str) -> Iterator[InputPart]:
    positions = {call["id"]: position for position, call in enumerate(calls) if call.get("id")}
    in_order = itertools.count(answered)
    for part in parts:
        if result := part.get("functionResponse"):
            response = result.get("response") or {}
            text = response.get("error") or response.get("output", response)
            yield InputPart(
                kind="result",
                id=_call_id(positions.get(result.get("id"), next(in_order)), thread),
                failed=bool(response.get("error")),
                text=text if isinstance(text, str) else compact_json(text),
            )
        else:
            yield InputPart(kind="text", text=_text(part))


def _text(part: dict[str, Any]) -> str:
    return str(part["text"]) if "text" in part else placeholder_text(next(iter(part), "part"), part)


def _base64(part: dict[str, Any]) -> str | None:
    match part:
        case {"inlineData": {"data": str(data)}}:
            return data
    return None


def _native_part(block: Block) -> dict[str, Any]:
    if block.tool:
        return {"functionCall": {"name": block.tool, "args": block.input or {}}}
    return block.raw or {"text": block.text or ""}


class _Reader(ReplyReader):
    def __init__(self, earlier_tool_calls: int, thread: str) -> None:
        self._thread = thread
        self._parts: list[dict[str, Any]] = []
        self._positions = itertools.count(earlier_tool_calls)

    def event(self, data: bytes) -> None:
        self._take(json.loads(data))

    def whole(self, body: bytes) -> None:
        response = parse_json(body)
        self._take(response)
        if not (self.reply or self.error):
            response["candidates"][0]["content"]  # Raises for JSON that is not a reply.
            self.reply = _ENDINGS.reply(list(self._blocks()), None, self.tokens)

    def _take(self, chunk: dict[str, Any]) -> None:
        if usage := chunk.get("usageMetadata"):
            self.tokens = Tokens(
                input=int(usage.get("promptTokenCount") or 0) + int(usage.get("toolUsePromptTokenCount") or 0),
                output=int(usage.get("candidatesTokenCount") or 0) + int(usage.get("thoughtsTokenCount") or 0),
                cache_read=int(usage.get("cachedContentTokenCount") or 0),
            )
        candidate = (chunk.get("candidates") or [{}])[0]
        self._parts += [part for part in _parts([candidate.get("content") or {}]) if not part.get("thought")]
        self.calls_tool = any("functionCall" in part for part in self._parts)
        reason = candidate.get("finishReason") or ""
        if chunk.get("error"):
            self.note_error(chunk["error"])
        elif (is_blocked := bool((chunk.get("promptFeedback") or {}).get("blockReason"))) or reason:
            refused = is_blocked or bool(_REFUSALS.search(reason))
            self.reply = _ENDINGS.reply(list(self._blocks()), reason, self.tokens, refused=refused)

    def _blocks(self) -> Iterator[Block]:
        for is_text, parts in itertools.groupby(self._parts, key=lambda part: "text" in part):
            if not is_text:
                yield from (self._block(part) for part in parts if part.keys() - {"thoughtSignature"})
            elif text := join_pieces(part["text"] for part in parts):
                yield Block(text=text)

    def _block(self, part: dict[str, Any]) -> Block:
        if call := part.get("functionCall"):
            call_id = _call_id(next(self._positions), self._thread)
            return Block(tool=str(call["name"]), id=call_id, input=call.get("args") or {})
        return Block(raw=part)
