"""Google's Gemini API."""

import itertools
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from skillprobe_gateway.apis import google_replies
from skillprobe_gateway.apis.attachments import attachments_in, placeholder_text
from skillprobe_gateway.apis.base import Api, ReplyReader, error_in, seconds_in
from skillprobe_gateway.exchange import (
    MAIN,
    SIDE,
    Credential,
    HttpRequest,
    ModelRequest,
    Prompt,
    Reply,
)
from skillprobe_schema.agents import InputPart
from skillprobe_schema.checks import Picture
from skillprobe_schema.storage import compact_json, digest, parse_json

_VERSION = r"/v1(?:beta|alpha)?"
_OUT_OF_QUOTA = re.compile(r'"quotaId":"[^"]*PerDay|exceeded its [\w ]*spending cap|credits are depleted')
_PATH = re.compile(rf"{_VERSION}/models/(?P<model>[\w.%-]+):(?P<method>generateContent|streamGenerateContent)")


class Gemini(Api):
    name = provider = "google"
    has_call_ids = False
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
            "contents": [{"role": "user", "parts": prompt.parts(lambda text: {"text": text}, _image)}],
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
        return google_replies.Reader(request)

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        return google_replies.render(reply, request)

    def auth_headers(self, credential: Credential, environ: Mapping[str, str]) -> dict[str, str]:
        return {"x-goog-api-key": credential.secret}

    def error_body(self, message: str) -> dict[str, Any]:
        return {"error": {"code": 500, "status": "INTERNAL", "message": message}}

    def is_bad_credential(self, status: int, body: bytes) -> bool:
        return status == 401 or any(detail.get("reason") == "API_KEY_INVALID" for detail in _details(body))

    def is_out_of_quota(self, headers: Mapping[str, str], body: bytes) -> bool:
        return bool(_OUT_OF_QUOTA.search(compact_json(error_in(body))))

    def quota_lifts_in(self, headers: Mapping[str, str], body: bytes) -> float | None:
        """Even for a daily quota, `retryDelay` is often only the rest of the minute."""
        delay = self.wait_hint(headers, body)
        return delay if delay and delay > 60 else None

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


def _heard(parts: list[dict[str, Any]], calls: list[dict[str, Any]], answered: int, thread: str) -> Iterator[InputPart]:
    positions = {call["id"]: position for position, call in enumerate(calls) if call.get("id")}
    in_order = itertools.count(answered)
    for part in parts:
        if result := part.get("functionResponse"):
            response = result.get("response") or {}
            text = response.get("error") or response.get("output", response)
            yield InputPart(
                kind="result",
                id=google_replies.call_id(positions.get(result.get("id"), next(in_order)), thread),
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


def _image(picture: Picture) -> dict[str, Any]:
    return {"inlineData": {"mimeType": picture.media_type, "data": picture.base64}}
