"""`--verbose` logs what a bug report needs, and nothing that must stay private."""

import re

import pytest

from support.project import KEY

PASSED = "passed-value-81d3"
LEAKY = """
import os
from skillprobe_schema import Agent, Variants, hookimpl

class Leaky(Agent):
    name = "leaky"
    def api(self, trial):
        return "anthropic"
    def programs(self):
        return []
    def run(self, job):
        raise RuntimeError(job.endpoint.token, os.environ["ANTHROPIC_API_KEY"], os.environ["PASSED"])

class Unmade(Variants):
    def beside(self, trial):
        if trial.agent != "leaky":
            raise RuntimeError(os.environ["ANTHROPIC_API_KEY"], os.environ["PASSED"])
        return []

@hookimpl
def skillprobe_agents():
    return [Leaky()]

@hookimpl
def skillprobe_variants():
    return [Unmade()]
"""


@pytest.fixture
def leaky(project):
    project.write("site/leaky.py", LEAKY)
    project.write("site/leaky-1.dist-info/METADATA", "Name: leaky\nVersion: 1\n")
    project.write("site/leaky-1.dist-info/entry_points.txt", "[skillprobe]\nleaky = leaky\n")
    project.env |= {"PYTHONPATH": str(project.root / "site"), "PASSED": PASSED, "ANTHROPIC_API_KEY": KEY}
    project.scenario(pass_env=["PASSED"], script=["ok"])


def test_it_logs_launches_and_model_calls_beside_the_json_report(project, model):
    model.play("ok")
    project.scenario(pass_env=["PASSED"], fixture={"setup": [f"echo {PASSED} {KEY}"]})

    outcome = project.run("-v", env={"PASSED": PASSED})

    assert outcome.verdict == "pass"
    for expected in ("Python 3.", "starting claude (live)", "status 200", "echo [redacted:PASSED] [redacted:"):
        assert expected in outcome.err
    assert [secret for secret in (KEY, PASSED, "skillprobe-dummy-") if secret in outcome.err] == []


@pytest.mark.parametrize("agent", ["leaky", "claude"], ids=["in-a-trial", "outside-any-trial"])
def test_a_crashs_traceback_is_logged_without_its_secrets(project, leaky, agent):
    outcome = project.scripted("--verbose", "--agent", agent)

    assert outcome.code == 3
    log = "".join(re.findall(r"^(?:\d\d:\d\d:|  \| ).*\n", outcome.err, re.MULTILINE))
    assert "  | Traceback" in log
    assert "[redacted:PASSED]" in log
    assert "skillprobe-dummy-" not in log
    assert [secret for secret in (KEY, PASSED) if secret in outcome.text] == []


def test_without_it_nothing_is_logged(project, leaky):
    outcome = project.scripted("--agent", "leaky")

    assert outcome.verdict == "error crash"
    assert "leaky.py" not in outcome.err
    assert [secret for secret in (KEY, PASSED) if secret in outcome.text] == []
