"""OpenAI's Responses API."""

from collections.abc import Iterator
from typing import Any

from skillprobe_gateway.apis import responses_replies
from skillprobe_gateway.apis.attachments import placeholder_text
from skillprobe_gateway.apis.base import ReplyReader
from skillprobe_gateway.apis.openai import (
    OpenAiFamily,
    attached,
    heard_in_message,
    texts_in,
)
from skillprobe_gateway.exchange import MAIN, SIDE, HttpRequest, ModelRequest, Prompt, Reply
from skillprobe_schema.agents import InputPart
from skillprobe_schema.checks import Picture
from skillprobe_schema.storage import parse_json


class Responses(OpenAiFamily):
    name = "openai-responses"
    path = "/responses"
    between_texts = "\n\n"

    def prompt_body(self, model: str, prompt: Prompt) -> dict[str, Any]:
        parts = prompt.parts(lambda text: {"type": "input_text", "text": text}, _image)
        said = [{"role": "user", "content": parts}] if prompt.pictures else prompt.user
        body: dict[str, Any] = {"model": model, "instructions": prompt.system, "input": said, "store": False}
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
        return responses_replies.Reader()

    def render(self, reply: Reply, request: ModelRequest) -> tuple[bytes, bytes]:
        return responses_replies.render(reply, request)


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
    elif kind.removesuffix("_output") in responses_replies.TOOL_CALLS:
        yield InputPart(kind="result", id=str(item["call_id"]), text="\n".join(texts_in(item["output"])))
    else:
        yield InputPart(kind="context", text=placeholder_text(kind, item))


def _image(picture: Picture) -> dict[str, Any]:
    return {"type": "input_image", "image_url": f"data:{picture.media_type};base64,{picture.base64}"}
