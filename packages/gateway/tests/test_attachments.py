import base64
import json

import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import HttpRequest

BYTES = b"\x89PNG\xfb\xff\xfe!"
DATA = base64.b64encode(BYTES).decode()
URL = f"data:image/png;base64,{DATA}"
IMAGE = {"type": "image", "source": {"type": "base64", "data": DATA}, "cache_control": {"type": "ephemeral"}}


def user(part):
    return {"role": "user", "content": [part]}


def parse(name, item):
    body = {"model": "m", "messages": [item], "input": [item], "contents": [item]}
    return APIS[name].parse(HttpRequest(APIS[name].prompt_path("m"), {}, json.dumps(body).encode()))


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("anthropic", user(IMAGE)),
        ("anthropic", user({"type": "tool_result", "tool_use_id": "a", "content": [IMAGE | {"type": "document"}]})),
        ("openai", user({"type": "image_url", "image_url": {"url": URL}})),
        ("openai", {"role": "tool", "tool_call_id": "a", "content": [{"type": "file", "file": {"file_data": URL}}]}),
        ("openai-responses", user({"type": "input_file", "file_data": DATA})),
        (
            "openai-responses",
            {"type": "function_call_output", "call_id": "a", "output": [{"type": "input_image", "image_url": URL}]},
        ),
        ("google", {"parts": [{"inlineData": {"data": DATA}}]}),
        ("google", {"parts": [{"inlineData": {"data": base64.urlsafe_b64encode(BYTES).decode().rstrip("=")}}]}),
    ],
)
def test_a_stand_in_leads_to_its_bytes(name, item):
    request = parse(name, item)
    assert request.attachments == {request.heard[0].text: BYTES}


@pytest.mark.parametrize("url", ["https://example.com/a.png", "data:image/png;base64,a"])
def test_a_link_or_damaged_data_has_no_bytes(url):
    assert parse("openai", user({"type": "image_url", "image_url": {"url": url}})).attachments == {}
