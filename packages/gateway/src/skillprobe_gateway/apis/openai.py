"""What OpenAI's two APIs share, and chat completions, which many other servers speak too."""

import re
import urllib.parse
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from skillprobe_gateway.apis import openai_replies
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
from skillprobe_schema.storage import parse_json

_OUT_OF_QUOTA = ("insufficient_quota", "usage_limit_reached", "billing_hard_limit_reached", "budget_exceeded")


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

    def is_out_of_quota(self, headers: Mapping[str, str], body: bytes) -> bool:
        error = error_in(body)
        return any(error.get(field) in _OUT_OF_QUOTA for field in ("type", "code"))

    def quota_lifts_in(self, headers: Mapping[str, str], body: bytes) -> float | None:
        return seconds_in(str(error_in(body).get("resets_in_seconds"))) or super().quota_lifts_in(headers, body)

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
        parts = prompt.parts(lambda text: {"type": "text", "text": text}, _image)
        said = (("system", prompt.system), ("user", parts if prompt.pictures else prompt.user))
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
            tools=frozenset(map(_tool_name, body.get("tools") or [])),
            attachments=attached(messages[spoke_at + 1 :]),
        )

    def reader(self, request: ModelRequest | None = None) -> ReplyReader:
        return openai_replies.Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        return openai_replies.render(reply, request)


def _tool_name(tool: dict[str, Any]) -> str:
    return str((tool.get("function") or tool.get("custom") or tool).get("name"))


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


def _heard(message: dict[str, Any]) -> Iterator[InputPart]:
    if message["role"] == "tool":
        yield InputPart(kind="result", id=str(message["tool_call_id"]), text="\n".join(texts_in(message["content"])))
    else:
        yield from heard_in_message(message)


def _image(picture: Picture) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": f"data:{picture.media_type};base64,{picture.base64}"}}
