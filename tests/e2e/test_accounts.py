"""What real accounts bring: limits, subscription tokens and their prices."""

import json
import time

import pytest

from support.model import tool

TOKEN = "sk-ant-oat01-made-up-0000000000"


def test_a_used_up_subscription_stops_the_run_and_the_rest_can_be_resumed(project, model):
    for name in "abcd":
        project.scenario(name=name, prompt=f"/notes buy item-{name}")
    lifts_at = (int(time.time()) // 60 + 150) * 60
    limit = {"anthropic-ratelimit-unified-status": "rejected", "anthropic-ratelimit-unified-reset": lifts_at}
    model.play(lambda request: {"status": 429, "headers": limit} if len(model.requests) == 2 else "ok")
    stopped = project.run("--concurrency=1", env={"TZ": "UTC"})
    assert [trial["reason"] for trial in stopped.trials] == [None, *["rate_limit"] * 3]
    assert len(model.requests) == 2
    assert time.strftime("until %Y-%m-%d %H:%M UTC", time.gmtime(lifts_at)) in stopped.trials[1]["message"]
    assert stopped.trials[3]["message"].startswith("not started")
    resumed = project.run("--resume", env={"TZ": "UTC"})
    assert ([trial["status"] for trial in resumed.trials], len(model.requests)) == (["pass"] * 4, 5)


@pytest.mark.parametrize("flags", [[], ["--no-gateway"]])
def test_a_subscription_token_given_as_a_key_is_sent_as_a_token(project, model, flags):
    project.scenario()
    assert project.run(*flags, env={"ANTHROPIC_API_KEY": TOKEN}).verdict == "pass"
    headers = model.requests[-1].headers
    assert (headers["authorization"], headers.get("x-api-key")) == (f"Bearer {TOKEN}", None)
    assert "oauth" in headers["anthropic-beta"]


def test_a_trigger_query_that_fires_costs_what_the_agent_would_have_billed(project, model):
    project.skill()
    cache = {"cache_creation_input_tokens": 2000, "cache_creation": {"ephemeral_1h_input_tokens": 2000}}
    usage = {"input_tokens": 100, "output_tokens": 20, **cache}
    model.play({"blocks": ["No."], "usage": usage})
    model.play({"blocks": [tool("Skill", skill="notes")], "usage": usage}, when="Remember milk")
    queries = [{"query": "Remember milk", "should_trigger": True}, {"query": "Sing", "should_trigger": False}]
    file = project.write("skills/notes/evals/trigger.json", json.dumps(queries))
    fired, answered = (
        trial["usage"]["cost_usd"] for trial in project.run(file, "--repeat=1", "--concurrency=1").trials
    )
    assert fired == pytest.approx(answered)
    assert fired > 0
