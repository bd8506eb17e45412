"""Live mode, against a stand-in endpoint: credentials, proxies, counts and the budget."""

import json
import os
import socket
import socketserver
import ssl
import threading

import pytest
import trustme

from support.model import Model, bash
from support.project import KEY

HAIKU = "claude-haiku-4-5"
CALL_COST = 0.0002


@pytest.mark.parametrize(
    ("variable", "header", "value"),
    [
        ("ANTHROPIC_API_KEY", "x-api-key", KEY),
        ("ANTHROPIC_AUTH_TOKEN", "authorization", f"Bearer {KEY}"),
        ("CLAUDE_CODE_OAUTH_TOKEN", "authorization", f"Bearer {KEY}"),
        (None, "authorization", f"Bearer {KEY}"),
    ],
)
def test_each_kind_of_credential_is_swapped_in_and_beats_the_stored_login(project, model, variable, header, value):
    login = project.home / ".skillprobe" / "credentials.json"
    login.parent.mkdir()
    login.write_text(json.dumps({"version": 1, "token": "the-stored-token" if variable else KEY}))
    project.scenario()
    model.play(bash("env"), "ok")
    assert project.run(env={"ANTHROPIC_API_KEY": None} | ({variable: KEY} if variable else {})).verdict == "pass"
    request = model.requests[-1]
    assert {name: text for name, text in request.headers.items() if name in ("x-api-key", "authorization")} == {
        header: value
    }
    assert ("oauth" in request.headers["anthropic-beta"]) == (variable in (None, "CLAUDE_CODE_OAUTH_TOKEN"))
    assert KEY not in request.everything


def test_with_no_credential_the_message_says_to_log_in(project):
    project.scenario()
    outcome = project.cli("run")
    assert outcome.code == 2
    assert "skillprobe login" in outcome.err


def test_the_report_has_its_core_fields_and_counts_tokens_and_cost(project, model):
    project.scenario()
    model.play(bash("touch a"), "ok")
    outcome = project.run("--model", HAIKU, env={"ANTHROPIC_BASE_URL": f"{model.url}/prefix/"})
    report, trial = outcome.report, outcome.trial
    assert model.requests[0].path.startswith("/prefix/v1/messages")
    assert (report["schema_version"], report["status"], report["triggers"]) == (1, "pass", [])
    assert report["totals"].items() >= {"passed": 1, "failed": 0, "errors": 0, "skipped": 0, "model_calls": 2}.items()
    assert report["totals"]["usage"].items() >= {"input_tokens": 200, "output_tokens": 40, "cost_usd": 0.0004}.items()
    scenario = {"name": "case", "source": "scenarios/case.yaml", "agent": "claude", "model": HAIKU, "status": "pass"}
    assert report["scenarios"][0].items() >= scenario.items()
    assert trial.items() >= {"reason": None, "variant": "default", "origin": "live", "output": "ok"}.items()
    assert trial["checks"][0].items() >= {"type": "output_contains", "status": "pass"}.items()
    assert trial["tool_calls"][0].items() >= {"name": "Bash", "input": {"command": "touch a"}}.items()
    added = {"path": "ws:a", "kind": "added", "exempt": None, "diff": None}
    assert any(change.items() >= added.items() for change in trial["changes"])
    assert "2 model calls, 200 tokens in, 40 out, $0.0004" in outcome.err


def test_a_cost_is_known_for_the_agents_own_model_and_unknown_for_a_strange_one(project, model):
    project.scenario()
    assert project.run().report["totals"]["usage"]["cost_usd"] > 0
    outcome = project.run("--model", "claude-unheard-of-9")
    assert (outcome.verdict, outcome.report["totals"]["usage"]["cost_usd"]) == ("pass", None)


class Tunnel(socketserver.StreamRequestHandler):
    """An HTTPS proxy that sends every tunnel to the stand-in model."""

    def greet(self):
        self.server.asked.append(self.rfile.readline().decode().split()[1])
        while self.rfile.readline().strip():
            pass
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")

    def handle(self):
        self.greet()
        with socket.create_connection(("127.0.0.1", self.server.model_port)) as far:
            threading.Thread(target=self.pump, args=(far, self.connection), daemon=True).start()
            self.pump(self.connection, far)

    def pump(self, source, destination):
        try:
            while data := source.recv(65536):
                destination.sendall(data)
        except OSError:
            return


class SocksTunnel(Tunnel):
    def greet(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        host = self.rfile.read(self.rfile.read(5)[4]).decode()
        self.server.asked.append(f"{host}:{int.from_bytes(self.rfile.read(2))}")
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))


@pytest.mark.parametrize(
    ("variable", "proxy_variable", "scheme"),
    [
        ("SSL_CERT_FILE", "HTTPS_PROXY", "http"),
        ("NODE_EXTRA_CA_CERTS", "https_proxy", "socks5h"),
        ("SSL_CERT_FILE", "ALL_PROXY", "socks"),
    ],
)
def test_the_proxy_and_ca_variables_are_honoured(project, variable, proxy_variable, scheme):
    tunnel = Tunnel if scheme == "http" else SocksTunnel
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("model.invalid").configure_cert(tls)
    project.scenario(env={"CLAUDE_CODE_MAX_RETRIES": "0"})
    with Model(tls) as model, socketserver.ThreadingTCPServer(("127.0.0.1", 0), tunnel) as proxy:
        proxy.daemon_threads, proxy.asked, proxy.model_port = True, [], model.port
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        project.use(model)
        project.env["ANTHROPIC_BASE_URL"] = "https://model.invalid"
        project.env[proxy_variable] = f"{scheme}://127.0.0.1:{proxy.server_address[1]}"
        untrusted = project.run()
        trusted = project.run(env={variable: str(project.write("ca.pem", authority.cert_pem.bytes()))})
        proxy.shutdown()
    assert (untrusted.verdict, trusted.verdict) == ("error provider", "pass")
    assert (set(proxy.asked), len(model.requests)) == ({"model.invalid:443"}, 1)


def test_no_gateway_hands_the_credential_over_and_says_what_is_lost(project, model):
    project.scenario({"max_turns_used": 2}, "skill_used")
    model.play(bash("env"), "ok")
    outcome = project.run("--no-gateway", "--model", HAIKU)
    assert (outcome.verdict, outcome.report["gateway"]) == ("pass", False)
    assert (outcome.trial["model_calls"], outcome.trial["usage"]["cost_usd"]) == (2, 2 * CALL_COST)
    assert KEY in model.requests[-1].heard
    assert KEY not in outcome.text
    assert "Also lost: record and replay" in outcome.err
    assert project.run("--no-gateway", "--mode", "record").code == 2


def test_without_the_gateway_a_refused_credential_is_still_an_error(project, model):
    project.scenario({"output_not_contains": "bad"}, env={"CLAUDE_CODE_MAX_RETRIES": "0"})
    model.play({"status": 401})
    assert project.run("--no-gateway").verdict == "error auth"


def test_the_budget_is_kept_between_calls(project, model):
    for name in "abc":
        project.scenario(name=name)
    model.play(bash("true"), "ok")
    outcome = project.run("--model", HAIKU, "--max-cost", 2.5 * CALL_COST)
    assert [trial["reason"] for trial in outcome.trials] == [None, "budget", "budget"]
    assert (outcome.code, len(model.requests)) == (3, 3)


def test_the_budget_is_overshot_by_no_more_than_the_calls_in_flight(project, model):
    project.scenario(max_turns=50)
    model.play({"blocks": [bash("true")], "delay": 0.2})
    outcome = project.run("--model", HAIKU, "--repeat", 4, "--concurrency", 3, "--max-cost", 5 * CALL_COST)
    assert {trial["reason"] for trial in outcome.trials} == {"budget"}
    assert 5 <= len(model.requests) <= 5 + 2


def test_the_price_table_is_loaded_only_for_a_budget_and_the_cost_is_the_same(project, model):
    cache = {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 2000}
    usage = {"input_tokens": 1000, "output_tokens": 50, "cache_creation_input_tokens": 3000, "cache_creation": cache}
    model.play({"blocks": ["ok"], "usage": usage})
    project.scenario()
    for flags in ([], ["--max-cost=1"]):
        outcome = project.run("--model=claude-haiku-4-5", *flags, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert outcome.trial["usage"]["cost_usd"] == pytest.approx((1000 + 50 * 5 + 1000 * 1.25 + 2000 * 2) / 1e6)
        assert ("genai_prices" in outcome.err) == bool(flags)


def test_a_budget_needs_a_price_which_the_agent_or_the_config_may_give(project, model):
    project.scenario()
    refused = project.run("--model", "claude-unheard-of-9", "--max-cost", 1)
    assert (refused.code, model.requests) == (2, [])
    assert "the price of `claude-unheard-of-9` is unknown" in refused.err
    by_agent = project.run().trial["usage"]["cost_usd"]
    assert project.run("--max-cost", 1).trial["usage"]["cost_usd"] == pytest.approx(by_agent)
    project.write("skillprobe.config.json", '{"prices": {"claude-unheard-of-9": {"input": 10, "output": 50}}}')
    assert project.run("--model", "claude-unheard-of-9", "--max-cost", 1).trial["usage"]["cost_usd"] == 0.002


@pytest.mark.skipif(os.environ.get("SKILLPROBE_LIVE") != "1", reason="costs money: set SKILLPROBE_LIVE=1 and a key")
def test_a_real_model_passes_a_scenario_and_its_recording_replays(project):
    variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL")
    project.scenario("skill_used", {"file_contains": {"path": "notes.md", "pattern": "/milk/i"}}, model="haiku")
    recorded = project.run("--mode", "record", env={name: os.environ.get(name) for name in variables})
    assert recorded.verdict == "pass", recorded.err
    assert recorded.report["totals"]["usage"]["output_tokens"] > 0
    assert project.run("--mode", "replay").verdict == "pass"
