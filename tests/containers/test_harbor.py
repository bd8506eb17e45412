"""Harbor tasks in real containers, with the oracle and with the real Claude Code."""

from functools import partial

import pytest

from support.containers import IMAGE
from support.harbor import DOCKERFILE, SOLVE, VERIFY, write_task
from support.model import bash, tool

pytestmark = pytest.mark.container
REWARD = "/logs/verifier/reward"


@pytest.fixture
def task(project, podman):
    return partial(write_task, project, base=IMAGE)


def script(*lines):
    return "\n".join(["#!/bin/bash", *lines, ""])


def test_the_oracle_is_held_to_the_verifiers_reward(project, task):
    task("split")
    as_nobody = DOCKERFILE.format(base=IMAGE) + "RUN chown nobody .\nENV FROM_IMAGE=a\nUSER nobody\n"
    is_as_asked = '[ "$(whoami) $PWD $HOME $FROM_IMAGE $FOR_ALL $OWN" = "{}" ] || exit'.format
    strategy = "---\nverifier: {strategies: {a: {type: script, command: ./test.sh}}}\n---\n"
    files = {
        "environment/Dockerfile": as_nobody,
        "oracle/solve.sh": script(is_as_asked("nobody /srv/job /nonexistent a b c"), SOLVE),
        "verifier/test.sh": script(is_as_asked("daemon /verifier /usr/sbin a b d"), VERIFY),
        "verifier/verifier.md": strategy,
    }
    settings = "sandbox: {env: {FOR_ALL: b}}\noracle: {env: {OWN: c}}\nverifier: {user: daemon, env: {OWN: d}}"
    task("single", settings, single=True, files=files)
    task("wrong", files={"solution/solve.sh": script("echo 41 > sum.txt", "echo gave up", "exit 3")})
    task("partial", files={"tests/test.sh": script(f"echo '{{\"reward\": 0.5}}' > {REWARD}.json")})
    forge = f"echo 1 > {REWARD}.txt; echo 1 > {REWARD}.json"
    forger = script(forge, f"setsid sh -c 'while sleep 0.05; do {forge}; done' >/dev/null 2>&1 &")
    task("forged", files={"solution/solve.sh": forger, "tests/test.sh": script("sleep 0.2")})
    task("slow", "verifier.timeout_sec = 0.5", files={"tests/test.sh": script(f"echo 0 > {REWARD}.txt", "sleep 60")})
    task("no-pytest", files={"tests/test.sh": script(f"pytest /tests || echo 0 > {REWARD}.txt")})

    outcome = project.run("tasks", "--agent", "oracle", "--mode", "replay")
    trials = {item["name"]: item["trials"][0] for item in outcome.report["scenarios"]}
    assert {name: (trial["status"], trial["reason"]) for name, trial in trials.items()} == {
        "split": ("pass", None),
        "single": ("pass", None),
        "wrong": ("fail", "checks"),
        "partial": ("fail", "checks"),
        "forged": ("error", "check_crashed"),
        "slow": ("error", "timeout"),
        "no-pytest": ("error", "unsupported"),
    }
    assert trials["wrong"]["warnings"] == ["/solution/solve.sh ended with exit code 3: gave up"]
    assert trials["partial"]["checks"][0]["notes"] == ["partial reward: 0.5"]
    assert "wrote no reward" in trials["forged"]["message"]
    assert [change["path"] for change in trials["split"]["changes"]] == ["ws:sum.txt"]


def test_the_lift_of_a_tasks_skills_is_recorded_and_replayed(project, model, task):
    task()
    look = "ls -d /tests /solution /logs/verifier/*; grep -rh secret /opt/skills $HOME/.claude/skills 2>&- | sort -u"

    def load(request):
        return tool("Skill", skill="carrying") if "Use it for carrying" in request.everything else bash("true")

    def work(request):
        return bash(f"echo {42 if 'carry the one' in request.heard else 32} > /srv/job/sum.txt")

    model.play(load, bash(look), work, "Done.")
    recorded = project.run("tasks", "--ablate", "--mode", "record")
    assert [(trial["variant"], trial["status"]) for trial in recorded.trials] == [
        ("default", "pass"),
        ("without", "fail"),
    ]
    seen, seen_without = (trial["tool_calls"][1]["result"] for trial in recorded.trials)
    assert (seen.count("No such file"), seen.count("The secret of"), seen_without.count("The secret of")) == (3, 2, 0)

    calls = len(model.requests)
    replayed = project.run("tasks", "--ablate", "--mode", "replay", env={"ANTHROPIC_API_KEY": None})
    assert (replayed.code, len(model.requests)) == (0, calls)
    assert [(item["skill"], item["difference"]) for item in replayed.report["comparisons"]] == [("sum", 1)]


@pytest.mark.parametrize("agent", ["oracle", "claude"])
def test_a_server_that_the_agent_started_is_there_for_the_verifier(project, model, task, agent):
    fetch = "python3 -c 'import urllib.request as r; r.urlopen(\"http://127.0.0.1:8123/numbers.txt\")'"
    serve = f"nohup python3 -m http.server 8123 >/dev/null 2>&1 & until {fetch} 2>/dev/null; do sleep 0.1; done"
    verify = script(f"if {fetch}; then echo 1; else echo 0; fi > {REWARD}.txt")
    task(files={"solution/solve.sh": script(serve), "tests/test.sh": verify})
    model.play(bash(serve), "It is running.")
    assert project.run("tasks", "--agent", agent).verdict == "pass"
