import runpy
from pathlib import Path

import pytest

from skillprobe_runner.grade.repeats import Sampler, decide, next_batch, sequential_decision, sequential_test
from skillprobe_schema import Scenario, Settings, Trial, TrialResult
from skillprobe_schema.findings import SequentialTest
from skillprobe_schema.rates import rate
from skillprobe_schema.results import ScenarioResult
from support.project import REPOSITORY

AUTO = sequential_test(Settings(), 10)


def decided(letters, **terms):
    statuses = {"P": ("pass", None), "F": ("fail", "checks"), "E": ("error", "timeout"), "S": ("skip", None)}
    trials = [TrialResult(id="", status=statuses[letter][0], reason=statuses[letter][1]) for letter in letters]
    trials.append(TrialResult(id="", status="fail", variant="without"))
    keys = dict.fromkeys(["id", "name", "source", "skill", "agent", "model"], "")
    scenario = ScenarioResult(**keys, status="skip", trials=trials, **terms)
    decide(scenario)
    return scenario


@pytest.mark.parametrize(
    ("letters", "terms", "status", "reason"),
    [
        ("PPP", {}, "pass", None),
        ("PPE", {}, "error", "timeout"),
        ("PFE", {}, "fail", "checks"),
        ("PS", {}, "pass", None),
        ("S", {}, "skip", None),
        ("PPPPPPPFFF", {"min_pass_rate": 0.7}, "pass", None),
        ("PPPPPPPEEE", {"min_pass_rate": 0.7}, "pass", None),
        ("PPPPPPEFFF", {"min_pass_rate": 0.7}, "error", "timeout"),
        ("EEE", {"min_pass_rate": 0}, "error", "timeout"),
        ("PPE", {"should_trigger": True}, "pass", None),
        ("PFE", {"should_trigger": True}, "error", "timeout"),
        ("PF", {"should_trigger": True}, "error", "inconclusive"),
        ("FFP", {"should_trigger": False}, "fail", "checks"),
        ("PPPP", {"sequential": AUTO}, "pass", None),
        ("FFF", {"sequential": AUTO}, "fail", "checks"),
        ("PPPPE", {"sequential": AUTO}, "error", "timeout"),
        ("PPPPPPPPE", {"sequential": AUTO}, "pass", None),
        ("PPPF" * 3, {"sequential": AUTO}, "error", "inconclusive"),
    ],
)
def test_errors_decide_nothing_unless_they_could_have_changed_the_decision(letters, terms, status, reason):
    scenario = decided(letters, **terms)
    assert (scenario.status, scenario.reason) == (status, reason)


def test_only_several_trials_have_rates_and_only_mixed_ones_are_flaky():
    assert decided("P").repeats is None
    assert [decided(letters).repeats.flaky for letters in ("PP", "PF", "FF")] == [False, True, False]


def test_evidence_exactly_at_a_bound_of_the_sequential_test_decides():
    test = SequentialTest(healthy_rate=0.75, broken_rate=0.25, false_alarm=0.25, miss=0.25, max_trials=9)
    assert [sequential_decision(test, *counts) for counts in ((1, 0), (0, 1), (1, 1))] == ["pass", "fail", None]


@pytest.mark.parametrize(
    ("outcomes", "variant", "wants_more"),
    [
        (["pass", "pass", "fail"], "default", True),
        (["pass", "fail"], "default", False),
        (["fail", "fail", "fail"], "default", False),
        (["pass", "pass", "fail"], "without", False),
        (["pass", "timeout", "timeout"], "default", True),
        (["timeout", "timeout", "timeout"], "default", False),
        (["pass", "pass", "auth"], "default", False),
        (["pass", "pass", "skip"], "default", False),
    ],
)
def test_a_finished_batch_brings_more_trials_while_they_could_decide(outcomes, variant, wants_more):
    scenario = Scenario(name="a", source=Path("a.yaml"), skill=None, prompt="hi", checks=())
    trial = Trial(scenario=scenario, agent="api", model=None, settings=Settings(), sequential=AUTO, variant=variant)
    sampler, further = Sampler([trial] * 3), []
    for outcome in outcomes:
        status, reason = (outcome, None) if outcome in ("pass", "fail", "skip") else ("error", outcome)
        further += sampler.further(trial, TrialResult(id="", status=status, reason=reason))
    assert [item.repeat for item in further[:1]] == [4] * wants_more


def test_a_batch_is_the_fewest_trials_that_could_decide_either_way():
    assert next_batch(AUTO, 0, 0) == 3  # Three failures decide; passes would take four.
    assert next_batch(AUTO, 3, 0) == 1


def test_rates_are_over_measured_trials():
    repeats = decided("PPPFE").repeats
    assert (repeats.pass_rate.value, repeats.flaky) == (0.75, True)
    assert (repeats.pass_at_k, repeats.pass_all_k) == ([0.75, 1, 1, 1], [0.75, 0.5, 0.25, 0])
    assert not decided("PPE").repeats.flaky


@pytest.mark.parametrize(
    ("hits", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_intervals_are_those_published_by_newcombe_1998(hits, total, low, high):
    assert (rate(hits, total).low, rate(hits, total).high) == pytest.approx((low, high), abs=5e-5)


def test_the_sequential_gate_keeps_its_promises_in_simulation():
    found = runpy.run_path(str(REPOSITORY / "ci" / "simulate_gate.py"))["figures"]("auto", 1000)
    assert found["red builds"] <= 0.05
    assert found["caught"] >= 0.90
    assert found["healthy trials"] <= 5.5
    assert found["dead trials"] <= 3
