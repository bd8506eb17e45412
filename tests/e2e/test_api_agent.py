"""`--agent api`, through the installed command."""

import pytest

from support.model import bash
from support.project import SKILL
from support.vendors import GEMINI_KEY, OPENAI_KEY, Vendors

API = "--agent=api"


@pytest.fixture
def vendors(project):
    with Vendors() as server:
        project.env |= server.env
        yield server


def endings(outcome):
    return {item["name"]: item["trials"][0]["reason"] or item["status"] for item in outcome.report["scenarios"]}


def test_the_model_is_given_the_body_and_the_references_and_nothing_else(project, model):
    files = {
        "references/style.md": "\ufeffUse dashes.\r\n",
        "references/deep/more.md": "Keep it short.",
        "references/logo.png": b"\x89PNG\0",
        "references/.hidden": "HIDDEN",
        "scripts/run.sh": "SCRIPT",
    }
    project.skill(SKILL + "The note is: $ARGUMENTS\n", files=files)
    path = project.scenario()
    outcome = project.run(API, path.rename(project.root / "skills/notes/references/case.yaml"))
    assert (outcome.verdict, outcome.trial["skills_used"]) == ("pass", ["notes"])
    [request] = model.requests
    assert request.body["system"].split("\n\n") == [
        "Write the note to notes.md.\nThe note is: buy milk",
        *("## references/deep/more.md", "Keep it short.", "## references/style.md", "Use dashes."),
    ]
    assert (request.heard, request.body.get("tools")) == ("buy milk", None)
    assert "references/logo.png was left out" in outcome.out


@pytest.mark.parametrize("provider", ["openai", "google"])
def test_a_recording_replays_until_a_reference_or_the_provider_changes(project, vendors, provider):
    project.skill(files={"references/style.md": "Use dashes."})
    project.scenario(script=["ok, as scripted"])
    flags = (API, f"--provider={provider}")
    recorded = project.run(*flags, "--mode=record", "--max-cost=1")
    usage = recorded.report["totals"]["usage"]
    assert (recorded.verdict, usage["input_tokens"], usage["output_tokens"]) == ("pass", 100, 20)
    assert usage["cost_usd"] > 0
    assert project.run(*flags, "--mode=replay").verdict == "pass"
    assert project.scripted(*flags).trial["output"] == "ok, as scripted"
    project.write("skills/notes/references/style.md", "Use stars.")
    stale = project.run(API, "--mode=replay")
    assert stale.verdict == "error cassette_stale"
    assert "the provider changed" in stale.out
    assert "references/style.md changed" in stale.out
    assert len(vendors.requests) == 1
    assert not any(key.encode() in project.stored_bytes() for key in (OPENAI_KEY, GEMINI_KEY))


def test_what_could_not_be_measured_is_never_a_pass(project, vendors):
    turns = {
        "cut": {"blocks": ["I"], "stop_reason": "max_tokens"},
        "refused": {"blocks": ["No."], "stop_reason": "refusal"},
        "empty": "",
        "hang": {"hang": True},
    }
    absent = {"output_not_contains": "bad"}
    for name, turn in turns.items():
        vendors.play(turn, when=name)
        project.scenario(absent, name=name, prompt=name, **({"timeout": 2} if name == "hang" else {}))
    project.scenario(absent, name="misnamed", prompt="/nots buy milk")
    project.scenario(absent, name="fixture", fixture={"files": {"a.txt": "a"}})
    project.scenario({"tool_not_used": {"name": "Bash"}}, name="tools")
    project.scenario("skill_not_used", name="picked", prompt="What is the time?")
    project.scenario(absent, name="path", prompt="/etc/hosts is what?")
    outcome = project.run(API, "--provider=openai")
    assert endings(outcome) == {
        **dict.fromkeys(["cut", "refused", "empty"], "provider"),
        **dict.fromkeys(["fixture", "tools", "picked"], "unsupported"),
        "hang": "timeout",
        "misnamed": "skill_not_loaded",
        "path": "pass",
    }
    assert "was cut off" in outcome.out
    assert "refused to answer" in outcome.out


def test_a_script_that_calls_a_tool_is_unsupported(project):
    project.scenario(script=[bash("ls"), "ok"])
    assert project.scripted(API).verdict == "error unsupported"


def test_a_local_server_needs_no_key_and_its_cost_is_unknown(project, vendors):
    project.scenario()
    env = {"OPENAI_API_KEY": None, "OPENAI_BASE_URL": vendors.url}
    outcome = project.run(API, "--provider=openai", "--model=local:8b", env=env)
    assert (outcome.verdict, outcome.report["totals"]["usage"]["cost_usd"]) == ("pass", None)
    [request] = vendors.requests
    assert (request.path, request.headers.get("authorization")) == ("/v1/chat/completions", None)


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"])
def test_a_subscription_token_is_never_sent(project, model, variable):
    project.scenario()
    outcome = project.run(API, env={"ANTHROPIC_API_KEY": None, variable: "sk-ant-oat01-made-up"})
    assert (outcome.code, model.requests) == (2, [])
    assert "set ANTHROPIC_API_KEY" in outcome.text


def test_doctor_needs_no_program(project, vendors):
    project.scenario()
    outcome = project.cli("doctor", API, "--provider=google")
    assert (outcome.code, vendors.requests) == (0, [])
    assert "api: model gemini-" in outcome.out
