"""The HTML report's one-line answers say no more than the run showed."""

import pytest

from skillprobe_reporters import wording
from skillprobe_reporters.html import answers
from skillprobe_reporters.sections.models import cost_of_a_trial
from skillprobe_schema import BaselineComparison, VariantComparison
from skillprobe_schema.evidence import Usage
from skillprobe_schema.rates import rate
from skillprobe_schema.summing import by_model
from support.reports import report, scenario, trial

WHO = {"skill": "notes", "agent": "claude", "model": "small"}


def answer(view, **fields):
    return next(tab.answer for tab in answers.questions(report(scenario("a", trial()), **fields)) if tab.view == view)


@pytest.mark.parametrize(
    ("flipped", "said"), [(["a"], "1 unconfirmed fall"), ([], "Too little was measured to compare with the baseline")]
)
def test_an_inconclusive_baseline_is_a_fall_only_if_something_fell(flipped, said):
    baseline = BaselineComparison(**WHO, status="inconclusive", message="", flipped=flipped)
    assert answer("changed", baselines=[baseline]) == said


@pytest.mark.parametrize(
    ("pairs", "figures", "said"),
    [
        (0, (None, None, None), "Nothing was measured"),
        (20, (0, -0.13, 0.13), "No clear difference: +0 points (95% interval -13 to +13)"),
    ],
)
def test_an_inconclusive_comparison_says_which_kind_it_is(pairs, figures, said):
    given = dict(zip(("difference", "low", "high"), figures, strict=True))
    rates = {"rate": rate(pairs, pairs), "other_rate": rate(pairs, pairs)}
    item = VariantComparison(**WHO, variant="without", verdict="inconclusive", **rates, **given)
    assert answer("better", comparisons=[item]) == said


def test_a_skill_with_no_test_is_what_broke_only_if_tests_are_required():
    assert answer("broke", untested_skills=["b"], require_tests=True) == "1 skill with no test"
    assert answer("broke", untested_skills=["b"]) == "Nothing"


def test_a_pass_on_a_stale_recording_is_called_unverified():
    stale = scenario("a", trial("skip", reason="unverified"))
    assert wording.verdict(report(stale, status="pass")) == "passed, unverified"


def test_a_trial_that_was_not_measured_does_not_make_a_model_look_cheap():
    unrun = trial("error", usage=Usage())
    models = by_model([scenario("a", trial(), unrun), scenario("a", unrun, model="large")])
    assert [cost_of_a_trial(item) for item in models] == ["$0.0125", "unknown"]
