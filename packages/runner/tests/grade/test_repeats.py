import runpy

import pytest

from skillprobe_runner.grade.repeats import decide, sequential_test
from skillprobe_schema import Settings, TrialResult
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
        ("S", {}, "skip", None),
        ("PPPPPPPFFF", {"min_pass_rate": 0.7}, "pass", None),
        ("PPPPPPPEEE", {"min_pass_rate": 0.7}, "pass", None),
        ("PPPPPPEFFF", {"min_pass_rate": 0.7}, "error", "timeout"),
        ("EEE", {"min_pass_rate": 0}, "error", "timeout"),
        ("PPE", {"should_trigger": True}, "pass", None),
        ("PFE", {"should_trigger": True}, "error", "timeout"),
        ("PF", {"should_trigger": True}, "error", "inconclusive"),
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
