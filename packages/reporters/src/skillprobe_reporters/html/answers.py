"""The page's questions, each with its answer in one line, and the counts under the verdict."""

from collections import Counter
from typing import NamedTuple

from skillprobe_reporters import text
from skillprobe_reporters.html import grid
from skillprobe_reporters.html.page import address
from skillprobe_reporters.html.trial import departures
from skillprobe_reporters.sections.experiments import lift, sides
from skillprobe_reporters.sections.repeats import column_name
from skillprobe_reporters.sections.section import Tone
from skillprobe_schema import BaselineComparison, Report
from skillprobe_schema.summing import by_model, is_matrix


class Tab(NamedTuple):
    view: str
    title: str
    tone: Tone | None
    """None where the run has nothing to say."""
    answer: str


class Drifted(NamedTuple):
    name: str
    link: str
    differences: list[dict[str, str]]


def counts(report: Report) -> dict[str, Counter[str]]:
    """By status: the scenarios, and the trials too where there are more of those."""
    scenarios = Counter[str](item.status for item in report.scenarios)
    trials = Counter[str](trial.status for item in report.scenarios for trial in item.own_trials)
    title = text.count(len({item.id for item in report.scenarios}), "scenario")
    if is_matrix(report):
        title = f"{scenarios.total():,} results: {title}, {len(by_model(report.scenarios))} models"
    return {title: scenarios} | (
        {text.count(trials.total(), "trial"): trials} if trials.total() > scenarios.total() else {}
    )


def questions(report: Report) -> list[Tab]:
    asked = [
        Tab("broke", "What broke?", *_broke(report)),
        Tab("better", "Which is better?", *_better(report)),
        Tab("changed", "What changed?", *_changed(report)),
    ]
    return asked + ([Tab("triggers", "Does it fire?", *_fires(report))] if report.triggers else [])


def drifted(report: Report) -> list[Drifted]:
    matrix = is_matrix(report)
    return [
        Drifted(text.title(scenario, matrix=matrix), grid.link("changed", scenario, trial), found)
        for scenario in report.scenarios
        for trial in scenario.own_trials
        if (found := departures(trial))
    ]


def baselines(report: Report) -> list[tuple[BaselineComparison, dict[str, str]]]:
    """The worst first, each with the addresses of the scenarios that passed then and fail now."""
    links = {
        (item.skill, item.agent, item.model, item.name): address("changed", scenario=item.id, on=column_name(item))
        for item in report.scenarios
    }
    order = {"regression": 0, "held": 2, "no_baseline": 3}
    return [
        (item, {name: links.get((item.skill, item.agent, item.model, name), "#broke") for name in item.flipped})
        for item in sorted(report.baselines, key=lambda item: order.get(item.status, 1))
    ]


def _broke(report: Report) -> tuple[Tone | None, str]:
    seen = Counter(item.status for item in report.scenarios)
    parts = [f"{seen[status]:,} {grid.WORDS[status].lower()}" for status in ("fail", "error") if seen[status]]
    if parts:
        return "bad" if seen["fail"] else "unsure", ", ".join(parts)
    if report.require_tests and report.untested_skills:
        return "bad", f"{text.count(len(report.untested_skills), 'skill')} with no test"
    if lapses := sum(trial.status in ("fail", "error") for item in report.scenarios for trial in item.own_trials):
        return "unsure", f"No scenario, but {text.count(lapses, 'trial')} did not pass"
    return ("good", "Nothing") if seen["pass"] else (None, "Nothing was measured")


def _better(report: Report) -> tuple[Tone | None, str]:
    if report.comparisons:
        verdicts = Counter(item.verdict for item in report.comparisons)
        tone: Tone = "bad" if verdicts["worse"] else "unsure" if verdicts["inconclusive"] else "good"
        first, *others = report.comparisons
        if others:
            return (
                tone,
                f"Of {verdicts.total()} comparisons: {', '.join(f'{n} {word}' for word, n in verdicts.items())}",
            )
        if first.difference is None:
            return tone, "Nothing was measured"
        if first.verdict == "inconclusive":
            return tone, f"No clear difference: {lift(first)}"
        return (
            tone,
            f"{sides(first)[first.verdict == 'worse'].capitalize()}, by {abs(first.difference) * 100:.0f} points",
        )
    measured = [item for item in by_model(report.scenarios) if item.trials.total]
    if len(measured) < 2:
        return None, "Nothing was compared"
    best, second, *_ = sorted(measured, key=lambda item: -(item.trials.value or 0))
    if best.trials.value == second.trials.value:
        return "plain", f"A tie, at {best.trials.value:.0%} of trials"
    name = best.agent if best.model == second.model else best.model or best.agent
    is_clear = (best.trials.low or 0) > (second.trials.high or 0)
    lead = f"{name} leads, {best.trials.value:.0%} to {second.trials.value:.0%}"
    return "plain", lead if is_clear else f"{lead}, maybe by chance"


def _changed(report: Report) -> tuple[Tone | None, str]:
    seen = Counter(item.status for item in report.baselines)
    unsure = [item for item in report.baselines if item.status in ("not_confirmed", "inconclusive")]
    falls = sum(item.status == "not_confirmed" or bool(item.flipped) for item in unsure)
    drifts = len(drifted(report))
    parts = [text.count(seen["regression"], "regression")] * bool(seen["regression"])
    parts += [text.count(falls, "unconfirmed fall")] * bool(falls)
    parts += [f"differences in {text.count(drifts, 'replay')}"] * bool(drifts)
    parts += ["too little was measured to compare with the baseline"] * (len(unsure) > falls and not parts)
    parts += ["a baseline could not be read"] * bool(seen["unavailable"])
    if parts:
        said = ", ".join(parts)
        return "bad" if seen["regression"] else "unsure", said[0].upper() + said[1:]
    return ("good", "No regression") if seen["held"] else (None, "No baseline was compared")


def _fires(report: Report) -> tuple[Tone | None, str]:
    missed = sum(score.false_negatives for score in report.triggers)
    alarms = sum(score.false_positives for score in report.triggers)
    if missed or alarms:
        return "bad", f"{missed} missed, {text.count(alarms, 'false alarm')}"
    errors = sum(score.errors for score in report.triggers)
    return ("unsure", f"{errors} not measured") if errors else ("good", "When it should, and only then")
