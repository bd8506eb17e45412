import contextlib
import threading

import httpx
import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.live import Upstream
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.scripted import Script
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Session
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import ScriptedCall
from support.model import Model, bash

BODY = {"model": "m", "messages": [{"role": "user", "content": "hi"}], "tools": [{"input_schema": {}}]}


@pytest.fixture
def gateway():
    with contextlib.closing(Gateway()) as server:
        yield server


@pytest.fixture
def client(gateway):
    with httpx.Client(base_url=gateway.url, trust_env=False, verify=False, timeout=30) as client:
        yield client


@pytest.fixture
def upstream():
    with Model() as server:
        yield server


@pytest.fixture
def session(upstream):
    credential = Credential("ANTHROPIC_API_KEY", "made-up-key", "the test")
    with contextlib.closing(Upstream(APIS["anthropic"], credential, {"ANTHROPIC_BASE_URL": upstream.url})) as source:
        yield session_of(source)


def session_of(source, on_stop=print):
    return Session(APIS["anthropic"], source, Ledger({}), on_stop, credential_kind="ANTHROPIC_API_KEY")


def test_it_binds_loopback_only(gateway):
    assert gateway.socket.getsockname() == ("127.0.0.1", gateway.port)


def test_only_a_live_trials_token_is_served(gateway, client, session, upstream):
    def status(headers):
        return client.post("/v1/messages", json=BODY, headers=headers).status_code

    right = [{"x-api-key": session.token}, {"authorization": f"Bearer {session.token}"}]
    wrong = [{}, {"x-api-key": ""}, {"x-api-key": session.token[:-1]}, {"x-api-key": "made-up-key"}]
    assert list(map(status, right)) == [401, 401]
    with gateway.serving(session):
        assert list(map(status, wrong + right)) == [401] * 4 + [200] * 2
    assert list(map(status, right)) == [401, 401]
    assert [request.headers["x-api-key"] for request in upstream.requests] == ["made-up-key"] * 2
    assert session.token not in str(upstream.requests)


@pytest.mark.parametrize("crashes", [False, True], ids=["ended", "crashed"])
def test_a_finished_trial_is_closed_and_its_token_forgotten(gateway, client, session, upstream, crashes):
    def status():
        return client.post("/v1/messages", json=BODY, headers={"x-api-key": session.token}).status_code

    with contextlib.suppress(RuntimeError), gateway.serving(session):
        assert status() == 200
        if crashes:
            raise RuntimeError
    assert (session.closed.is_set(), status()) == (True, 401)
    session.closed.clear()  # Being closed would hide that the gateway still knew the token.
    assert (status(), len(upstream.requests)) == (401, 1)


def test_a_closed_trials_token_is_refused_before_it_is_forgotten(gateway, client, session, upstream):
    with gateway.serving(session):
        session.close()
        answer = client.post("/v1/messages", json=BODY, headers={"x-api-key": session.token})
    assert (answer.status_code, upstream.requests) == (401, [])


def test_only_model_endpoints_are_served(gateway, client, session, upstream):
    client.headers["x-api-key"] = session.token
    with gateway.serving(session):
        for path in ("/", "/v1/files", "/v1/messages/batches", "/v1/messages/%2e%2e/files", "/x?/v1/messages"):
            assert client.post(path, json=BODY).status_code == 404, path
        for method in ("GET", "PUT", "DELETE"):
            assert client.request(method, "/v1/messages").status_code == 404, method
        assert client.post("/v1/messages", content=b"{").status_code == 400
        assert client.post("/v1/messages/count_tokens", json=BODY).json()["input_tokens"] > 0
        assert upstream.requests == []
        assert client.post("/v1/messages?beta=true", json=BODY).status_code == 200
    assert [request.path for request in upstream.requests] == ["/v1/messages?beta=true"]


def test_each_piece_of_text_reaches_the_client_before_the_next_is_sent(gateway, client, session, upstream):
    received, in_step = threading.Semaphore(1), []

    def before_event(kind):
        # The timeout only ends a failing test.
        if not kind.startswith(("message_delta", "message_stop")):
            in_step.append(all(in_step) and received.acquire(timeout=20))

    upstream.play({"blocks": ["word " * 20], "before_event": before_event})
    client.headers["x-api-key"] = session.token
    with gateway.serving(session), client.stream("POST", "/v1/messages", json=BODY | {"stream": True}) as response:
        for line in response.iter_lines():
            if not line:
                received.release()
    assert in_step == [True] * 8
    assert session.exchanges[0].reply.blocks[0].text == "word " * 20


def test_a_script_fills_in_known_names_and_stops_the_trial_when_it_runs_out(gateway, client):
    script, faults = Script([("{{ workdir }} {{other}}", ScriptedCall("Read", {"paths": ["{{workdir}}/a"]}))]), []
    script.names = {"workdir": r"C:\1\new"}
    session = session_of(script, faults.append)
    client.headers["x-api-key"] = session.token
    with gateway.serving(session):
        first, second, third = (client.post("/v1/messages", json=BODY) for _ in range(3))
    text, call = first.json()["content"]
    assert (text["text"], call["input"]) == (r"C:\1\new {{other}}", {"paths": [r"C:\1\new/a"]})
    assert (second.status_code, third.status_code) == (500, 401)
    assert [fault.reason for fault in faults] == ["unsupported"]


def received_until_cut(client, body=BODY):
    pieces = []
    with pytest.raises(httpx.HTTPError), client.stream("POST", "/v1/messages", json=body | {"stream": True}) as reply:
        pieces += reply.iter_text()
    return "".join(pieces)


@pytest.mark.parametrize("blocks", [[bash("rm a")], ["All of it."], ["First", bash("rm a")]])
def test_no_whole_block_of_a_broken_reply_is_passed_on_unless_it_is_slow(
    gateway, client, session, upstream, monkeypatch, blocks
):
    upstream.play({"blocks": blocks, "cut": True, "lost": 1})
    client.headers["x-api-key"] = session.token
    with gateway.serving(session):
        assert "content_block_stop" not in received_until_cut(client)
        assert not session.closed.is_set()
        monkeypatch.setattr("skillprobe_gateway.live._MAX_HOLD_SECONDS", 0)
        assert "content_block_stop" in received_until_cut(client)
        assert session.closed.is_set()


def test_an_agent_that_builds_on_a_broken_reply_is_stopped(gateway, client, session, upstream):
    upstream.play({"blocks": ["Half"], "cut": True})
    client.headers["x-api-key"] = session.token
    go_on = [*BODY["messages"], {"role": "assistant", "content": "Half"}, {"role": "user", "content": "Go on."}]
    with gateway.serving(session):
        received_until_cut(client)
        refusal = client.post("/v1/messages", json=BODY | {"messages": go_on})
    assert (refusal.headers["x-skillprobe-stop"].split()[0], len(upstream.requests)) == ("provider", 1)


@pytest.mark.parametrize("status", [429, 529])
def test_one_trials_rate_limit_makes_the_others_wait(gateway, client, session, upstream, status):
    other, waits = session_of(session.source), []
    other.closed.wait = lambda seconds: waits.append(seconds) or True  # As if it timed out while it waited.
    upstream.play({"status": status, "headers": {"retry-after": 300}})
    with gateway.serving(session), gateway.serving(other):
        assert client.post("/v1/messages", json=BODY, headers={"x-api-key": session.token}).status_code == status
        with pytest.raises(httpx.HTTPError):
            client.post("/v1/messages", json=BODY, headers={"x-api-key": other.token})
    assert (len(waits), len(upstream.requests), other.model_calls) == (1, 1, 0)
    assert other.failures["main"].reason == "rate_limit"


@pytest.mark.parametrize(
    "environ",
    [
        {"ANTHROPIC_BASE_URL": "localhost:8080"},
        {"ANTHROPIC_BASE_URL": "http://127.0.0.1:port"},
        {"ANTHROPIC_BASE_URL": "http://127.0.0.999"},
        {"SSL_CERT_FILE": "no-such-file.pem"},
    ],
)
def test_a_mistake_in_the_endpoints_settings_shows_before_any_call(environ):
    with pytest.raises(InputError, match=next(iter(environ))):
        Upstream(APIS["anthropic"], Credential("ANTHROPIC_API_KEY", "made-up", "a test"), environ)
