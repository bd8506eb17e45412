"""A trial's verdict, from its checks, its fault and its stub calls."""

from pathlib import Path

import pytest

from skillprobe_runner.grade.verdict import conclude, not_run, with_verdict
from skillprobe_schema import CheckResult, Fault, Scenario, Scoring, Settings, Skill, StubCall, Trial, TrialResult
from skillprobe_schema.evidence import Evidence

STATUSES = {"P": "pass", "F": "fail", "E": "error", "S": "skip"}
UNMATCHED = StubCall(name="gh", args=["pr"])
ANSWERED = StubCall(name="gh", answer=1)
BREACH = StubCall(name="gh", breach="no title")


def checks(letters, weights=None, kind="any"):
    return [
        CheckResult(
            type=kind, status=STATUSES[letter], message=letter, reason="judge" if letter == "E" else None, weight=weight
        )
        for letter, weight in zip(letters, weights or [1] * len(letters), strict=True)
    ]


def verdict(results, min_score=1.0, fault=None, calls=()):
    trial = TrialResult(id="", status="skip", stub_calls=list(calls), score=0.123)
    return with_verdict(trial, fault and Fault(fault, "why"), results, min_score)


def trial(scoring=(), **settings):
    skill = Skill(Path("notes"), "notes")
    scenario = Scenario(name="a", source=Path("a.yaml"), skill=skill, prompt="hi", checks=(), scoring=scoring)
    return Trial(scenario=scenario, agent="api", model=None, settings=Settings(**settings))


@pytest.mark.parametrize(
    ("letters", "weights", "min_score", "expected"),
    [
        ("PP", None, 1, ("pass", None, 1)),
        ("PF", None, 1, ("fail", "checks", 0.5)),
        ("PE", None, 1, ("error", "judge", None)),
        ("FE", None, 1, ("fail", "checks", None)),
        ("PS", None, 1, ("pass", None, 1)),
        ("FS", None, 1, ("fail", "checks", 0)),
        ("SS", None, 1, ("skip", None, None)),
        ("", None, 1, ("skip", None, None)),
        ("PF", None, 0.5, ("pass", None, 0.5)),
        ("PF", None, 0.51, ("fail", "checks", 0.5)),
        ("PE", None, 0.5, ("pass", None, None)),
        ("FE", None, 0.5, ("error", "judge", None)),
        ("FE", None, 0.51, ("fail", "checks", None)),
        ("F", None, 0, ("pass", None, 0)),
        ("E", None, 0, ("error", "judge", None)),
        ("PF", [3, 1], 0.75, ("pass", None, 0.75)),
        ("PF", [1, 3], 0.5, ("fail", "checks", 0.25)),
        ("PF", [1, 0], 1, ("pass", None, 1)),
        ("PPF", [0.1, 0.7, 0.2], 0.8, ("pass", None, 0.8)),  # As floats, 0.1 + 0.7 is under 0.8.
    ],
)
def test_checks_count_by_weight_and_an_error_matters_only_if_it_could_decide(letters, weights, min_score, expected):
    result = verdict(checks(letters, weights), min_score)
    assert (result.status, result.reason, result.score) == expected


def test_the_message_counts_failures_or_quotes_the_unmeasured_check():
    assert verdict(checks("PPFES")).message == "1 of 5 checks failed"
    assert verdict(checks("PE")).message == "E"


@pytest.mark.parametrize("letters", ["P", "F", ""])
@pytest.mark.parametrize(
    ("fault", "status"), [("max_turns", "fail"), ("diverged", "fail"), ("timeout", "error"), ("crash", "error")]
)
def test_a_fault_decides_whatever_the_checks_say(letters, fault, status):
    result = verdict(checks(letters), fault=fault)
    assert (result.status, result.reason, result.message, result.score) == (status, fault, "why", None)


@pytest.mark.parametrize(
    ("results", "terms", "calls", "expected"),
    [
        (checks("P"), {}, [ANSWERED], ("pass", None, 1)),
        (checks("F"), {}, [ANSWERED], ("fail", "checks", 0)),
        (checks("P"), {}, [UNMATCHED], ("error", "unsupported", None)),
        (checks("F"), {}, [UNMATCHED], ("error", "unsupported", None)),
        (checks("F", kind="stub_not_called"), {}, [UNMATCHED], ("fail", "checks", 0)),
        (checks("F", kind="tool_not_used"), {}, [UNMATCHED], ("fail", "checks", 0)),
        (checks("F", kind="no_writes_outside"), {}, [UNMATCHED], ("fail", "checks", 0)),
        (checks("P", kind="tool_not_used") + checks("F"), {}, [UNMATCHED], ("error", "unsupported", None)),
        (checks("PF", kind="tool_not_used"), {"min_score": 0.5}, [UNMATCHED], ("error", "unsupported", None)),
        (checks("P"), {"fault": "max_turns"}, [UNMATCHED], ("error", "unsupported", None)),
        (checks("P"), {"fault": "timeout"}, [UNMATCHED, BREACH], ("error", "timeout", None)),
        (checks("P"), {}, [UNMATCHED, BREACH], ("fail", "checks", 0)),
    ],
)
def test_an_unmatched_stub_call_leaves_it_unmeasured_unless_it_did_wrong_anyway(results, terms, calls, expected):
    result = verdict(results, calls=calls, **terms)
    assert (result.status, result.reason, result.score) == expected


def test_each_unmatched_call_is_warned_of_once():
    result = verdict(checks("P"), calls=[UNMATCHED, ANSWERED, BREACH, UNMATCHED])
    assert result.warnings == ["no stub answer matches `gh pr`"]


@pytest.mark.parametrize(("min_score", "status"), [(0.75, "pass"), (0.8, "fail")])
def test_the_scenarios_weights_and_the_trials_min_score_apply(min_score, status):
    weighted = trial((Scoring(label="big", weight=3), Scoring(turn=2)), min_score=min_score)
    result = conclude(weighted, Evidence(), checks("PF"))
    assert (result.status, result.score) == (status, 0.75)
    assert [(check.label, check.turn) for check in result.checks] == [("big", None), (None, 2)]


@pytest.mark.parametrize(
    ("results", "used", "warns"),
    [
        (checks("P"), [], True),
        (checks("P"), ["notes"], False),
        (checks("F"), [], False),
        (checks("P", kind="skill_not_used"), [], False),
    ],
)
def test_a_pass_without_the_skill_is_warned_of(results, used, warns):
    warnings = conclude(trial(), Evidence(skills_used=used), results).warnings
    assert warnings == ["passed, but the skill `notes` was never used"] * warns


@pytest.mark.parametrize(
    ("mode", "origin"), [("scripted", "scripted"), ("replay", "replay"), ("live", "live"), ("refresh", "live")]
)
def test_a_trial_that_never_started_is_a_skip_or_an_error(mode, origin):
    weighted = trial((Scoring(weight=2),), mode=mode)
    skipped, refused = not_run(weighted, "marked"), not_run(weighted, Fault("budget", "spent"))
    assert (skipped.status, skipped.message, skipped.origin) == ("skip", "marked", origin)
    assert (refused.status, refused.reason, refused.message) == ("error", "budget", "spent")
