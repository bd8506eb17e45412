import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import MALFORMED
from skillprobe_gateway.exchange import MAIN, Block, ModelRequest, Reply, Tokens
from skillprobe_gateway.sse import EventParser, encode_event
from support.fuzzing import damaged

API = APIS["anthropic"]
REPLY = Reply(
    [Block(text="é 日本 🎉\r\n\ndata: x"), Block(tool="Bash", id="toolu_1", input={"command": "ls"})],
    tokens=Tokens(input=100, output=7, cache_read=60, cache_write=30),
)


def rendered(reply, stream=True):
    return b"".join(API.render(reply, ModelRequest(model="m", stream=stream, thread=MAIN, heard=[])))


def read(*pieces):
    parser, reader = EventParser(), API.reader()
    for piece in pieces:
        for data in parser.feed(piece):
            reader.event(data)
    return reader.reply


EVENTS = [json.loads(data) for data in EventParser().feed(rendered(REPLY))]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_stream_cut_at_any_byte_gives_the_same_reply(newline):
    events = (f": comment\nevent: x\ndata:{json.dumps(event, ensure_ascii=False)}\n\n" for event in EVENTS)
    stream = "".join(events).replace("\n", newline).encode()
    for cut in range(len(stream)):
        assert read(stream[:cut], stream[cut:]) == REPLY
        assert read(stream[:cut]) is None
    assert read(*(bytes([byte]) for byte in stream)) == REPLY


def test_data_lines_are_joined():
    assert EventParser().feed(b"\n\ndata: a\nid: 1\ndata:  b\n\ndata: unfinished\n") == [b"a\n b"]


@given(damaged(EVENTS), st.binary(max_size=20), st.integers(0, 1500))
def test_a_damaged_stream_gives_a_reply_or_an_expected_error(events, junk, at):
    stream = b"".join(encode_event(event if isinstance(event, dict) else {"type": event}) for event in events)
    for pieces in ([stream], [stream[:at], junk, stream[at:]]):
        with contextlib.suppress(*MALFORMED):
            reply = read(*pieces)
            assert reply is None or all(isinstance(block, Block) for block in reply.blocks)
