"""A reply keeps all that an agent acts on or sends back, and is played back the same."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import MAIN, Block, ModelRequest, Reply, Tokens
from skillprobe_gateway.sse import EventParser
from support.fuzzing import JSON

WORDS = st.text(min_size=1, max_size=8)
INPUTS = st.dictionaries(WORDS, JSON, min_size=1, max_size=2)
BROKEN = st.sampled_from(['{"path": "é', "[]", '"text"', "{"])
SOURCES = st.lists(st.fixed_dictionaries({"url": WORDS}), min_size=1, max_size=2)


def shaped(**fields):
    return st.fixed_dictionaries({k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()})


def texts(*raws, text=WORDS):
    return st.builds(Block, text=text, raw=st.one_of(st.none(), *raws))


def own(**fields):
    return st.builds(Block, raw=shaped(**fields))


def calls(*raws, **more):
    fields = {"tool": WORDS, "id": WORDS, "input": INPUTS, "raw": st.one_of(st.none(), *raws)}
    return st.builds(Block, **fields | more)


def echoed_calls(raw):
    return calls(raw, compact=st.booleans()) | calls(raw, input=st.just({}), broken_input=BROKEN | st.just(""))


def some(blocks, most=4):
    return st.lists(blocks, max_size=most)


def joined(*lists):
    return st.tuples(*lists).map(lambda parts: [block for part in parts for block in part])


def numbered(blocks):
    ids = (f"call_{number}" for number in range(1, 9))
    return [structs.replace(block, id=next(ids)) if block.tool else block for block in blocks]


def with_ids(blocks):
    return [structs.replace(block, raw={"id": f"item_{n}", **(block.raw or {})}) for n, block in enumerate(blocks)]


ITEMS = some(
    texts(shaped(phase="commentary"), shaped(annotations=SOURCES), shaped(status="incomplete"))
    | echoed_calls(shaped(namespace=WORDS))
    | calls(input=st.text())
    | own(type="tool_search_call", id=WORDS)
)
REASONING = own(type="reasoning", encrypted_content=WORDS, summary=some(shaped(type="summary_text", text=WORDS), 2))
SIGNED = shaped(thoughtSignature=WORDS)
BLOCKS = {
    "anthropic": some(
        texts(shaped(citations=SOURCES), text=st.text())
        | calls(shaped(caller={"type": "direct"}))
        | own(type="thinking", thinking=st.text(), signature=WORDS)
        | own(type="redacted_thinking", data=WORDS)
        | own(type="server_tool_use", id=WORDS, name="web_search", input=INPUTS)
        | own(type="web_search_tool_result", content=SOURCES)
        | own(type="compaction", content=WORDS)
    ),
    "openai": joined(
        some(own(reasoning_content=WORDS) | own(reasoning_details=SOURCES, annotations=SOURCES), 1),
        some(texts(), 1),
        some(echoed_calls(shaped(extra_content=SIGNED)) | calls(input=st.text()), 2),
    ),
    "openai-responses": ITEMS
    | joined(st.tuples(REASONING), ITEMS).map(with_ids)
    | st.tuples(texts(), st.builds(Block, text=WORDS, raw=shaped(same_message=True))).map(list),
    "google": joined(
        some(own(text=WORDS, thought=True), 2),
        some(texts(), 1),
        some(st.builds(Block, text=st.text(), raw=SIGNED) | calls(SIGNED, shaped(functionCall=shaped(id=WORDS)))),
    ).map(numbered),
}
OF_THE_WHOLE = {
    "anthropic": shaped(container=shaped(id=WORDS)),
    "openai": st.none(),
    "openai-responses": shaped(end_turn=False),
    "google": shaped(groundingMetadata=shaped(groundingChunks=SOURCES)),
}


def request(stream=True):
    return ModelRequest(model="m", stream=stream, thread=MAIN, heard=[])


def read_events(name, events):
    reader = APIS[name].reader()
    for event in events:
        reader.event(event if isinstance(event, bytes) else json.dumps(event).encode())
    return reader


def played(name, reply):
    return EventParser().feed(b"".join(APIS[name].render(reply, request())))


@pytest.mark.parametrize("name", APIS)
@given(data=st.data())
def test_any_reply_rendered_then_read_is_unchanged(name, data):
    stop, word = data.draw(st.sampled_from([("end", None), ("cut_off", None), ("refused", None), ("unknown", "odd")]))
    reply = Reply(data.draw(BLOCKS[name]), stop, Tokens(100, 20, 40), word, data.draw(st.none() | OF_THE_WHOLE[name]))
    reader = APIS[name].reader()
    reader.whole(b"".join(APIS[name].render(reply, request(stream=False))))
    assert read_events(name, played(name, reply)).reply == reader.reply == reply


@given(calls(input=st.just({}), broken_input=BROKEN, left_open=st.booleans()))
def test_a_call_that_was_cut_off_is_played_as_far_as_it_came(call):
    reply = Reply([call], "cut_off")
    assert read_events("anthropic", played("anthropic", reply)).reply == reply


@pytest.mark.parametrize(("name", "word"), [("openai", "stop"), ("openai-responses", "completed")])
def test_a_refusal_in_a_finished_reply_stays_one(name, word):
    reply = Reply([Block(text="No.", raw={"refusal": True})], "refused", stop_reason=word)
    assert read_events(name, played(name, reply)).reply == reply


def test_a_blocked_prompt_stays_one():
    reply = read_events("google", [{"promptFeedback": {"blockReason": "OTHER"}}]).reply
    assert reply.stop == "refused"
    assert [json.loads(event).get("promptFeedback") for event in played("google", reply)] == [{"blockReason": "OTHER"}]


def test_a_call_may_come_whole_at_the_start_of_a_stream():
    call = {"type": "tool_use", "id": "a", "name": "ls", "input": {"path": "."}}
    start = {"type": "message_start", "message": {"content": [call], "stop_reason": "tool_use"}}
    assert read_events("anthropic", [start]).calls_tool
    reply = read_events("anthropic", [start, {"type": "message_stop"}]).reply
    assert reply == Reply([Block(tool="ls", id="a", input={"path": "."})])


def test_reasoning_that_comes_in_pieces_is_one_item():
    pieces = [{"text": "a", "signature": ""}, {"text": "b"}, {"signature": "s"}]
    deltas = [{"reasoning_details": [{"type": "reasoning.text", "index": 0, **piece}]} for piece in pieces]
    reply = read_events("openai", [*({"choices": [{"delta": delta}]} for delta in deltas), b"[DONE]"]).reply
    whole = {"type": "reasoning.text", "index": 0, "text": "ab", "signature": "s"}
    assert reply.blocks == [Block(raw={"reasoning_details": [whole]})]


def test_reasoning_recorded_over_chat_completions_is_not_played_over_responses():
    reply = Reply([Block(raw={"reasoning_content": "Hm."}), Block(text="Done.")])
    body = json.loads(b"".join(APIS["openai-responses"].render(reply, request(stream=False))))
    assert [item["type"] for item in body["output"]] == ["message"]
