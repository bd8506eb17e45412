"""A run's totals, status and exit code, from its scenarios."""

from pathlib import Path

import pytest

from skillprobe_runner.grade.aggregate import scenario_results, settle
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_schema import BaselineComparison, Report, Scenario, ScenarioResult, Settings, Totals, Trial, TrialResult

STATUSES = {"P": "pass", "F": "fail", "E": "error", "S": "skip"}


def settled(letters, **terms):
    keys = dict.fromkeys(["id", "name", "source", "skill", "agent", "model"], "")
    scenarios = [ScenarioResult(**keys, status=STATUSES[letter], trials=[]) for letter in letters]
    return settle(Report(run_id="", started_at="", mode="live", totals=Totals(), scenarios=scenarios, **terms))


def baselines(*fail):
    keys = dict.fromkeys(["skill", "agent", "model", "message"], "")
    return [BaselineComparison(**keys, status="inconclusive", fails_gate=fails) for fails in fail]


@pytest.mark.parametrize(
    ("letters", "terms", "code"),
    [
        ("PPS", {}, 0),
        ("PF", {}, 1),
        ("PP", {"crashed_analysers": ["Baselines failed"]}, 3),
        ("PF", {"crashed_analysers": ["Baselines failed"]}, 1),
        ("PE", {}, 3),
        ("FE", {}, 1),
        ("SS", {}, 3),
        ("", {}, 3),
        ("", {"nothing_to_run": "no skill changed"}, 0),
        ("PF", {"pass_threshold": 0.5}, 0),
        ("PF", {"pass_threshold": 0.51}, 1),
        ("F", {"pass_threshold": 0}, 0),
        ("P" * 7 + "F" * 18, {"pass_threshold": 0.28}, 0),  # As floats, 0.28 * 25 is over 7.
        ("PFES", {"pass_threshold": 0.5, "allow_errors": 1}, 0),
        ("PEE", {"allow_errors": 1}, 3),
        ("PE", {"allow_errors": 2}, 0),
        ("E", {"allow_errors": 1}, 3),
        ("P", {"baselines": baselines(False)}, 0),
        ("PE", {"baselines": baselines(False, True)}, 1),
        ("P", {"interrupted": True}, 130),
        ("F", {"interrupted": True}, 130),
    ],
)
def test_a_failure_outranks_an_error_and_measuring_nothing_is_no_pass(letters, terms, code):
    report = settled(letters, **terms)
    assert (report.exit_code, report.status) == (code, {0: "pass", 1: "fail"}.get(code, "error"))


def test_trials_are_grouped_and_decided_by_model(project):
    scenario = Scenario(name="a", source=Path("a.yaml"), skill=None, prompt="hi", checks=())
    finished = [
        (
            Trial(scenario=scenario, agent="api", model=model, settings=Settings()),
            TrialResult(id="", status=status, model="seen"),
        )
        for model, status in [(None, "pass"), ("asked", "pass"), (None, "fail")]
    ]
    rows = scenario_results(finished, Project.find(project.root), Registry())
    assert [(row.model, row.status, row.tests_plugin) for row in rows] == [
        ("seen", "fail", True),
        ("asked", "pass", True),
    ]


def test_the_totals_count_each_status():
    totals = settled("PFFEEESSSS").totals
    assert (totals.passed, totals.failed, totals.errors, totals.skipped) == (1, 2, 3, 4)
