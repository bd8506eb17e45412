"""What a reply is billed for, beyond its own totals."""

import json

import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import MAIN, ModelRequest, Tokens


def charges(name, body, model="m"):
    reader = APIS[name].reader(ModelRequest(model=model, stream=False, thread=MAIN, heard=[]))
    reader.whole(json.dumps(body).encode())
    return reader.charges(model)


def step(kind, given, made, **more):
    return {"type": kind, "input_tokens": given, "output_tokens": made, **more}


def test_each_iteration_is_billed_to_its_own_model():
    steps = [step("compaction", 900, 30), step("advisor_message", 50, 5, model="big"), step("message", 20, 2)]
    usage = {"input_tokens": 20, "output_tokens": 2, "iterations": steps, "server_tool_use": {"web_search_requests": 3}}
    assert charges("anthropic", {"content": [], "usage": usage}) == [
        ("m", Tokens(900, 30)),
        ("big", Tokens(50, 5)),
        ("m", Tokens(20, 2)),
        ("m", Tokens(web_searches=3)),
    ]


def test_openai_bills_a_search_but_not_the_opening_of_a_page():
    output = [{"type": "web_search_call", "action": {"type": action}} for action in ("search", "open_page", "search")]
    assert charges("openai-responses", {"output": output}) == [("m", Tokens(web_searches=2))]


@pytest.mark.parametrize(("model", "searches"), [("gemini-2.5-flash", 1), ("gemini-3.8-flash", 2)])
def test_google_bills_by_the_prompt_or_by_the_query(model, searches):
    candidate = {"finishReason": "STOP", "groundingMetadata": {"webSearchQueries": ["a", "b", ""]}}
    assert charges("google", {"candidates": [candidate]}, model) == [(model, Tokens(web_searches=searches))]
