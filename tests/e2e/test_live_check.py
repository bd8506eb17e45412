"""`nox -s live`, against the stand-in."""

import json
import re
import sys

import pytest

from support.model import bash, tool
from support.project import KEY, REPOSITORY


@pytest.fixture
def check(project):
    project.program = sys.executable
    return lambda: project.cli(REPOSITORY / "ci/live_check.py")


def results(outcome):
    return dict(re.findall(r"^(run|record|replay|trigger|judge) +(ok|FAILED|not tried)", outcome.out, re.MULTILINE))


def test_every_step_holds_with_a_model_that_does_as_it_is_told(check, model):
    model.play(tool("Skill", skill="pantry"), bash("echo lentils > pantry.txt"), "Stocked, captain.")
    model.play("42", when=r"17 \+ 25")
    verdicts = [{"criterion": n, "evidence": "Stocked", "verdict": word} for n, word in ((1, "pass"), (2, "fail"))]
    model.play(json.dumps({"verdicts": verdicts}), when="the agent's final response")
    outcome = check()
    assert (outcome.code, list(results(outcome).values())) == (0, ["ok"] * 5), outcome.text
    assert sum(map(int, re.findall(r"(\d+) model calls", outcome.out))) == len(model.requests) == 12
    assert KEY not in outcome.text


def test_it_stops_once_the_budget_is_spent(check, model):
    model.play({"blocks": ["No."], "usage": {"input_tokens": 100, "output_tokens": 9_000_000}})
    outcome = check()
    assert (outcome.code, list(results(outcome).values())) == (1, ["FAILED"] + ["not tried"] * 4), outcome.text
    assert (len(model.requests), "pantry.txt" in outcome.out) == (1, True)


def test_with_no_credential_it_says_so_once(check):
    outcome = check()
    assert (outcome.code, outcome.out.count("ANTHROPIC_API_KEY")) == (2, 1), outcome.text
