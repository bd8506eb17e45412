"""An agent that calls no model needs no key, script or cassette, in any mode."""

import json

import pytest

PLUGIN = """
from skillprobe_schema import Agent, Transcript

class Clerk(Agent):
    name = "clerk"
    calls_model = False

    def api(self, trial):
        return "anthropic"

    def programs(self):
        return []

    def run(self, job):
        job.begin()
        job.workspace.write("notes.md", "buy milk")
        return Transcript(output="ok")

def skillprobe_agents():
    return [Clerk()]
"""


@pytest.fixture
def clerks(project):
    project.write("clerk.py", PLUGIN)
    config = {"plugins": ["clerk.py"], "agent": "clerk", "model": ["one", "two"], "confine": "off"}
    project.write("skillprobe.config.json", json.dumps(config))
    project.scenario({"file_contains": {"path": "notes.md", "pattern": "milk"}})
    return project


@pytest.mark.parametrize("mode", ["live", "scripted", "record", "replay", "refresh"])
def test_it_works_once_in_every_mode_and_records_nothing(clerks, mode):
    outcome = clerks.run("--mode", mode, "--max-cost", "1")
    assert (outcome.code, outcome.verdict, outcome.trial["model_calls"]) == (0, "pass", 0)
    assert not (clerks.root / "cassettes").exists()


def test_its_run_can_be_regraded(clerks):
    clerks.scripted()
    clerks.scenario({"file_contains": {"path": "notes.md", "pattern": "bread"}})
    assert clerks.cli("report", "--regrade", "--json").verdict == "fail checks"


def test_doctor_asks_it_for_nothing(clerks):
    outcome = clerks.cli("doctor")
    assert outcome.code == 0
    assert "it calls no model, and needs no credential" in outcome.out
