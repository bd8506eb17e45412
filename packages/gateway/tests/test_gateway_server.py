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
from skillprobe_schema.scenario import ScriptedCall
from support.model import Model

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


def test_each_event_reaches_the_client_before_the_next_is_sent(gateway, client, session, upstream):
    received, in_step = threading.Semaphore(1), []

    def before_event(kind):
        # The timeout only ends a failing test.
        in_step.append(all(in_step) and received.acquire(timeout=20))

    upstream.play({"blocks": ["word " * 20], "before_event": before_event})
    client.headers["x-api-key"] = session.token
    with gateway.serving(session), client.stream("POST", "/v1/messages", json=BODY | {"stream": True}) as response:
        for line in response.iter_lines():
            if not line:
                received.release()
    assert in_step == [True] * 10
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
