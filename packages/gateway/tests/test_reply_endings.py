import json

import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import MAIN, ModelRequest
from skillprobe_gateway.sse import EventParser


def responses(word):
    status, _, why = (word or "").partition(": ")
    return {"output": [], "status": status or None, "incomplete_details": {"reason": why} if why else None}


BODIES = {
    "anthropic": lambda word: {"content": [], "stop_reason": word},
    "openai": lambda word: {"choices": [{"message": {"content": "a"}, "finish_reason": word}]},
    "openai-responses": responses,
    "google": lambda word: {"candidates": [{"content": {"parts": [{"text": "a"}]}, "finishReason": word}]},
}


@pytest.mark.parametrize(
    ("name", "word", "stop"),
    [
        *((name, word, "unknown") for name in APIS for word in (None, "novel")),
        ("anthropic", "end_turn", "end"),
        ("anthropic", "stop_sequence", "end"),
        ("anthropic", "model_context_window_exceeded", "cut_off"),
        ("openai", "eos", "end"),
        ("openai", "insufficient_system_resource", "unknown"),
        ("openai-responses", "completed", "end"),
        ("openai-responses", "cancelled", "unknown"),
        ("openai-responses", "incomplete", "unknown"),
        ("openai-responses", "incomplete: novel", "unknown"),
        ("google", "RECITATION", "refused"),
        ("google", "MALFORMED_FUNCTION_CALL", "unknown"),
    ],
)
def test_only_a_known_good_reason_is_an_end_and_the_word_is_given_back(name, word, stop):
    api = APIS[name]
    reader, again = api.reader(), api.reader()
    reader.whole(json.dumps(BODIES[name](word)).encode())
    assert reader.reply.stop == stop
    assert stop != "unknown" or reader.reply.stop_reason == word
    stream = b"".join(api.render(reader.reply, ModelRequest(model="m", stream=True, thread=MAIN, heard=[])))
    for data in EventParser().feed(stream):
        again.event(data)
    assert again.reply == reader.reply
    assert all(f'"{part}"'.encode() in stream for part in (word or "").split(": ") if part)
