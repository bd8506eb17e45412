"""Whatever an agent or an endpoint sends, each wire format gives an expected error, or what a cassette can hold."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import MALFORMED, http_fault
from skillprobe_gateway.exchange import MAIN, Block, HttpRequest, ModelRequest, Reply, Tokens
from skillprobe_gateway.sse import EventParser
from support.fuzzing import EXTREME, damaged

pytestmark = pytest.mark.parametrize("name", APIS)

REPLY = Reply([Block(text="Look."), Block(tool="ls", id="call_1", input={"path": "a"})], tokens=Tokens(100, 7, 60))
TEXT = {"type": "text", "text": "go"}
REQUESTS = {
    "anthropic": {
        "tools": [{"name": "mcp__a__b", "input_schema": {}}],
        "messages": [
            {"role": "assistant", "content": "ok"},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": [TEXT]}, TEXT]},
        ],
    },
    "openai": {
        "tools": [{"function": {"name": "ls"}}],
        "messages": [{"role": "tool", "tool_call_id": "c", "content": "a"}, {"role": "user", "content": [TEXT]}],
    },
    "openai-responses": {
        "instructions": "Be brief.",
        "tools": [{"type": "namespace", "name": "a", "tools": [{"name": "b"}]}],
        "input": [{"type": "function_call_output", "call_id": "c", "output": "a"}, {"role": "user", "content": [TEXT]}],
    },
    "google": {
        "tools": [{"functionDeclarations": [{"name": "complete_task"}]}],
        "contents": [
            {"role": "model", "parts": [{"functionCall": {"id": "c", "name": "ls"}}]},
            {"role": "user", "parts": [{"functionResponse": {"id": "c", "response": {"output": "a"}}}, TEXT]},
        ],
    },
}
ERROR = {"error": {"message": "no", "type": "x", "details": [{"reason": "x", "retryDelay": "1s"}]}}


def assert_storable(value):
    msgspec.json.decode(msgspec.json.encode(value), type=type(value))


def rendered(api, *, stream):
    return b"".join(api.render(REPLY, ModelRequest(model="m", stream=stream, thread=MAIN, heard=[])))


def read(api, method, pieces):
    reader = api.reader()
    try:
        for piece in pieces:
            if reader.reply is None:
                getattr(reader, method)(piece)
        reader.end()
    except MALFORMED:
        return None
    return reader.reply


@given(data=st.data())
def test_a_damaged_request(name, data):
    api, sound = APIS[name], {"model": "m", **REQUESTS[name]}
    assert api.parse(HttpRequest(api.prompt_path("m"), {}, json.dumps(sound).encode())).heard
    body = json.dumps(data.draw(damaged(sound, EXTREME))).encode()
    try:
        request = api.parse(HttpRequest(api.prompt_path("m"), {}, body))
    except MALFORMED:
        return
    assert_storable(request)


@given(data=st.data())
def test_a_damaged_reply(name, data):
    api = APIS[name]
    events = [json.loads(item) for item in EventParser().feed(rendered(api, stream=True)) if item != b"[DONE]"]
    for method, sound in (("event", events), ("whole", [json.loads(rendered(api, stream=False))])):
        if reply := read(api, method, [json.dumps(item).encode() for item in data.draw(damaged(sound, EXTREME))]):
            assert_storable(reply)


@given(body=damaged(ERROR, EXTREME), after=st.text(max_size=8) | st.just("Wed, 21 Oct 99999999999 07:28:00 GMT"))
def test_a_damaged_error(name, body, after):
    api, data = APIS[name], json.dumps(body).encode()
    assert http_fault(api, 429, data)[0] == "rate_limit"
    assert (api.wait_hint({"retry-after": after}, data) or 0) >= 0


def test_endless_nesting_and_an_infinite_count_are_malformed(name):
    api = APIS[name]
    infinite = rendered(api, stream=True).replace(b": 7,", b": 1e999,").replace(b": 100,", b": 1e999,")
    assert read(api, "event", [b"[" * 100_000]) is None
    assert read(api, "event", EventParser().feed(infinite)) is None
