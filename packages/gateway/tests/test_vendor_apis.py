"""Each API, and the client, through a real gateway in front of a stand-in."""

import contextlib
import json
import threading
from types import SimpleNamespace

import httpx
import pytest

from skillprobe_gateway import client
from skillprobe_gateway.apis import APIS
from skillprobe_gateway.client import Prompt, ask
from skillprobe_gateway.exchange import MAIN, SIDE, Block, Credential, HttpRequest, ModelRequest, Reply, Tokens
from skillprobe_gateway.live import Upstream
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Session
from skillprobe_gateway.sse import EventParser
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import Endpoint
from support.model import Model, tool
from support.vendors import Vendors

KEY = "made-up-key-7d41c09b"
NEW_APIS = ["openai", "openai-responses", "google"]
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
SCHEMA_FIELDS = {
    "anthropic": lambda body: body["output_config"]["format"]["schema"],
    "openai": lambda body: body["response_format"]["json_schema"]["schema"],
    "openai-responses": lambda body: body["text"]["format"]["schema"],
    "google": lambda body: body["generationConfig"]["responseJsonSchema"],
}


@pytest.fixture
def connect(monkeypatch):
    """Waits are noted, not made."""
    waits = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=waits.append))
    monkeypatch.setattr("skillprobe_gateway.live._MAX_PAUSE_SECONDS", 0)

    def start(name, *turns, **more):
        api = APIS[name]
        server = stack.enter_context(Model() if name == "anthropic" else Vendors(piece_size=3))
        server.play(*turns)
        upstream = Upstream(api, Credential(api.key_variables[0], KEY, "a test"), {api.url_variable: server.url})
        gateway = stack.enter_context(contextlib.closing(Gateway()))
        session = Session(
            api, stack.enter_context(contextlib.closing(upstream)), Ledger({}), lambda fault: None, **options, **more
        )
        stack.enter_context(gateway.serving(session))
        endpoint = Endpoint(gateway.url, api.key_variables[0], session.token)

        def asks(schema=None, cancelled=lambda: False):
            return ask(api, endpoint, api.default_model, Prompt("Be brief.", "Well?", schema), cancelled=cancelled)

        def streams():
            path = api.prompt_path("m").replace(":generateContent", f":streamGenerateContent?key={session.token}")
            body = api.prompt_body("m", Prompt("", "Well?")) | {"stream": True}
            headers = {"authorization": f"Bearer {session.token}"}
            return httpx.post(gateway.url + path, json=body, headers=headers, trust_env=False, verify=False)

        return SimpleNamespace(ask=asks, stream=streams, sent=server.requests, session=session, waits=waits)

    options = {"credential_kind": "key"}
    with contextlib.ExitStack() as stack:
        yield start


def in_turn(*turns):
    waiting = list(turns)
    return lambda request: waiting.pop(0)


def fault_of(line):
    with pytest.raises(Unmeasured) as raised:
        line.ask()
    return raised.value.fault


@pytest.mark.parametrize("name", APIS)
def test_a_question_is_answered_counted_and_priced(connect, name):
    cached = {"usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 20}}
    line = connect(name, {"blocks": [{"thinking": "hm"}, "yes 🎉"], **(cached if name == "anthropic" else {})})
    reply = line.ask(SCHEMA)
    assert (reply.text, reply.stop, reply.tokens) == ("yes 🎉", "end", Tokens(100, 20, cache_read=40))
    [request] = line.sent
    assert SCHEMA_FIELDS[name](request.body) == SCHEMA
    assert "Be brief." in request.everything
    assert KEY in str(request.headers)
    assert line.session.token not in str(request)
    api = APIS[name]
    assert 0 < line.session.usage().cost_usd < Ledger({}).cost(api.provider, api.default_model, Tokens(100, 20))


@pytest.mark.parametrize("name", APIS)
def test_cut_off_and_refused_replies_are_named(connect, name):
    line = connect(name, in_turn(*({"blocks": ["I"], "stop_reason": why} for why in ("max_tokens", "refusal"))))
    assert [line.ask().stop, line.ask().stop] == ["cut_off", "refused"]


@pytest.mark.parametrize("name", APIS)
def test_a_rejected_schema_is_put_into_words(connect, name):
    line = connect(name, in_turn({"status": 400, "message": "not supported"}, "{}"))
    assert line.ask(SCHEMA).text == "{}"
    assert "JSON Schema" in line.sent[1].everything
    with pytest.raises(KeyError):
        SCHEMA_FIELDS[name](line.sent[1].body)


def test_a_rejected_token_limit_is_left_out_and_the_schema_kept(connect):
    line = connect("openai", in_turn({"status": 422, "message": "unknown field max_completion_tokens"}, "{}"))
    line.ask(SCHEMA)
    assert set(line.sent[1].body) == {"model", "messages", "response_format"}


@pytest.mark.parametrize(
    ("name", "hint", "seconds"),
    [
        ("anthropic", {"headers": {"retry-after": 7}}, 7),
        ("openai", {"headers": {"retry-after-ms": 1500, "retry-after": 2}}, 1.5),
        ("openai", {"headers": {"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}}, 0),
        ("google", {"error": {"details": [{"retryDelay": "37s"}]}}, 37),
    ],
)
def test_a_wait_hint_is_honoured(connect, name, hint, seconds):
    line = connect(name, in_turn({"status": 429, **hint}, "ok"))
    assert (line.ask().text, line.waits, line.session.failures) == ("ok", [seconds], {})


@pytest.mark.parametrize(
    ("name", "turn", "reason", "calls"),
    [
        ("openai", {"status": 503}, "provider", 4),
        ("openai", {"status": 429, "headers": {"retry-after": 0}}, "rate_limit", 4),
        ("openai", {"status": 429, "headers": {"retry-after": 3600}}, "rate_limit", 1),
        ("openai", {"status": 429, "error": {"type": "insufficient_quota"}}, "rate_limit", 1),
        ("google", {"status": 429, "error": {"details": [{"violations": [{"quotaId": "XPerDay"}]}]}}, "rate_limit", 1),
        ("anthropic", {"status": 500, "headers": {"x-should-retry": "false"}}, "provider", 1),
        ("google", {"status": 400}, "provider", 1),
        ("google", {"status": 403}, "auth", 1),
        ("google", {"status": 400, "error": {"details": [{"reason": "API_KEY_INVALID"}]}}, "auth", 1),
        ("openai", {"status": 401}, "auth", 1),
    ],
)
def test_retries_are_bounded_and_the_reason_is_right(connect, name, turn, reason, calls):
    line = connect(name, {**turn, "message": f"no luck with {KEY}"})
    fault = fault_of(line)
    assert (fault.reason, len(line.sent)) == (reason, calls)
    assert "no luck with [redacted:" in fault.message


@pytest.mark.parametrize(
    ("name", "turn"),
    [
        ("anthropic", {"status": 400, "message": "Your credit balance is too low to access the Anthropic API."}),
        ("anthropic", {"status": 400, "message": "You have reached your specified workspace API usage limits."}),
        ("openai", {"status": 402}),
        ("openai-responses", {"status": 429, "error": {"code": "usage_limit_reached"}}),
        ("google", {"status": 429, "message": "Your project has exceeded its monthly spending cap."}),
    ],
)
def test_a_used_up_quota_ends_the_session_at_once(connect, name, turn):
    line = connect(name, turn)
    fault = fault_of(line)
    assert (fault.reason, len(line.sent), line.session.closed.is_set()) == ("rate_limit", 1, True)
    assert "--resume" in fault.message


def test_a_quota_error_inside_a_stream_counts_too():
    api = APIS["openai-responses"]
    reader = api.reader()
    reader.event(b'{"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}}')
    assert api.is_out_of_quota({}, reader.error_body)


def test_a_spend_limit_is_an_exhausted_quota():
    body = b'{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}'
    assert [APIS["anthropic"].is_out_of_quota({}, item) for item in (body, b"<html>", b"[]")] == [True, False, False]


def test_a_model_that_chat_completions_lack_is_asked_through_responses(connect):
    refusal = {"status": 404, "message": "This model is only supported in v1/responses."}
    line = connect("openai", lambda request: refusal if "chat" in request.path else "ok", toolless=True)
    assert line.ask(SCHEMA).text == "ok"
    assert SCHEMA_FIELDS["openai-responses"](line.sent[1].body) == SCHEMA
    assert not line.session.failures


def test_a_call_that_hangs_can_be_cancelled(connect):
    line = connect("openai", {"hang": True})
    with pytest.raises(Unmeasured) as raised:
        line.ask(cancelled=lambda: bool(line.sent))
    assert raised.value.fault.reason == "interrupted"


def test_a_wait_between_tries_can_be_cancelled_and_no_try_follows(connect, monkeypatch):
    line = connect("openai", {"status": 429, "headers": {"retry-after": 100}})
    sleepers, wake = [], threading.Event()

    def sleep(seconds):
        sleepers.append(threading.current_thread())
        wake.wait()

    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=sleep))
    with pytest.raises(Unmeasured) as raised:
        line.ask(cancelled=lambda: bool(sleepers))
    wake.set()
    sleepers[0].join()
    assert (raised.value.fault.reason, len(line.sent)) == ("interrupted", 1)


def test_calls_and_pauses_are_logged_without_a_credential(connect, caplog):
    line = connect("openai", in_turn({"status": 429, "message": f"slow down, {KEY}"}, "ok"))
    with caplog.at_level("DEBUG", "skillprobe_gateway"):
        line.ask()
    for expected in ("HTTP 429", "pausing all calls", "on thread side: status 200, stop end, Tokens(input=100"):
        assert expected in caplog.text
    assert KEY not in caplog.text
    assert line.session.token not in caplog.text
    assert all(record.levelname in ("DEBUG", "INFO") for record in caplog.records)


def test_a_reply_without_usage_has_an_unknown_cost(connect):
    line = connect("openai", {"blocks": ["ok"], "usage": None})
    assert (line.ask().text, line.session.usage().cost_usd) == ("ok", None)


@pytest.mark.parametrize("name", NEW_APIS)
def test_a_stream_is_put_together_and_one_that_breaks_off_is_a_fault(connect, name):
    blocks = [{"thinking": "hm"}, "Let me look 🎉", tool("read", path="a b.txt"), tool("list")]
    line = connect(name, in_turn(blocks, {"blocks": blocks, "cut": True}))
    line.stream()
    with pytest.raises(httpx.HTTPError):
        line.stream()
    [reply] = [exchange.reply for exchange in line.session.exchanges]
    assert (reply.text, reply.tokens) == ("Let me look 🎉", Tokens(100, 20, 40))
    assert [(block.tool, block.input) for block in reply.blocks[2:]] == [("read", {"path": "a b.txt"}), ("list", {})]
    assert len({block.id for block in reply.blocks}) == 3
    assert line.session.failures[SIDE].reason == "provider"
    assert "key=" not in line.sent[0].path


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("stop", ["end", "cut_off", "refused"])
@pytest.mark.parametrize("name", NEW_APIS)
def test_what_is_rendered_reads_back(name, stop, stream):
    blocks = [Block(text="a\n\ndata: b"), Block(tool="read", id="call_1", input={"path": "é"})]
    if name == "openai-responses":
        blocks.append(Block(tool="apply_patch", id="call_2", input="*** Begin Patch", raw={"namespace": "files"}))
    reply, reader = Reply(blocks, stop, Tokens(100, 20, 40)), APIS[name].reader()
    content, ending = APIS[name].render(reply, ModelRequest(model="m", stream=stream, thread=MAIN, heard=[]))
    for data in EventParser().feed(content):
        reader.event(data)
    assert (reader.reply, reader.calls_tool) == (None, stream)
    for data in EventParser().feed(ending) if stream else [ending]:
        (reader.event if stream else reader.whole)(data)
    assert reader.reply == reply


@pytest.mark.parametrize("name", NEW_APIS)
@pytest.mark.parametrize("body", [b"{}", b"[]", b'{"error": {"message": "down"}}', b"<html>"])
def test_other_json_is_no_reply(name, body):
    with pytest.raises(Unmeasured):
        client._read(APIS[name], body)


def gemini_call(call_id, output):
    call = {"role": "model", "parts": [{"functionCall": {"name": "ls", "args": {}}}]}
    return [call, {"role": "user", "parts": [{"functionResponse": {"id": call_id, "response": {"output": output}}}]}]


CONVERSATIONS = {
    "openai": {
        "tools": [{"type": "function"}],
        "messages": [
            {"role": "user", "content": "go"},
            {"role": "assistant", "tool_calls": []},
            {"role": "tool", "tool_call_id": "call_2", "content": "a.txt"},
        ],
    },
    "openai-responses": {
        "instructions": "Be brief.",
        "input": [
            {"type": "additional_tools", "tools": [{"name": "exec"}]},
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "go"}]},
            {"type": "custom_tool_call", "call_id": "call_2"},
            {"type": "custom_tool_call_output", "call_id": "call_2", "output": [{"text": "a.txt"}]},
        ],
    },
    "google": {
        "tools": [{"functionDeclarations": [{"name": "ls"}]}],
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [{"parts": [{"text": "go"}]}, *gemini_call("ls_1719", "old"), *gemini_call("ls_1723", "a.txt")],
    },
}


@pytest.mark.parametrize("name", NEW_APIS)
def test_a_request_tells_what_is_new_since_the_model_spoke(name):
    api, body = APIS[name], json.dumps({"model": "m", **CONVERSATIONS[name]}).encode()
    request = api.parse(HttpRequest(api.prompt_path("m"), {}, body))
    assert (request.model, request.thread) == ("m", MAIN)
    assert [(heard.kind, heard.id, heard.text) for heard in request.heard] == [("result", "call_2", "a.txt")]


@pytest.mark.parametrize(
    ("typed", "root"),
    [
        ("", "/v1"),
        ("/v1/", "/v1"),
        ("/api", "/api/v1"),
        ("/v1beta/openai/", "/v1beta/openai"),
        ("/v1/chat/completions", "/v1"),
    ],
)
def test_a_compatible_base_url_may_be_typed_in_any_usual_way(typed, root):
    url = APIS["openai"].upstream_url(f"http://localhost:8{typed}", "/v1/chat/completions?key=dummy")
    assert url == f"http://localhost:8{root}/chat/completions"
