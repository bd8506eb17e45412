"""Decide whether a skill has fallen below its baseline."""

from collections import Counter
from fractions import Fraction
from typing import Any

from msgspec import structs

from skillprobe_baselines.confirmation import is_live, rerun_verdict
from skillprobe_baselines.options import BaselineOptions
from skillprobe_baselines.skill_runs import SkillRun
from skillprobe_reporters import count, skipped_checks
from skillprobe_runner.grade import exact
from skillprobe_schema import (
    BaselineComparison,
    ComparisonStatus,
    ScenarioOutcome,
    ScenarioResult,
    SkillResult,
    Subject,
)


def finding(subject: Subject, status: ComparisonStatus, message: str, **details: Any) -> BaselineComparison:
    return BaselineComparison(**structs.asdict(subject), status=status, message=message, **details)


def _is_comparable(then: ScenarioOutcome, now: ScenarioResult) -> bool:
    """A pass that skipped checks, as under `--no-judge`, says nothing against a failure that ran them."""
    if then.held == (now.status == "pass"):
        return True
    return then.skipped_checks <= skipped_checks(now) if then.held else skipped_checks(now) <= then.skipped_checks


class BaselineDiff:
    """A run against its baseline, over the scenarios that both measured."""

    def __init__(self, now: SkillRun, baseline: SkillResult, options: BaselineOptions) -> None:
        self._now, self._baseline, self._options = now, baseline, options
        before = {outcome.id: outcome.held for outcome in baseline.outcomes}
        then = {outcome.id: outcome for outcome in baseline.outcomes}
        self._shared = [item for item in now.measured if item.id in then and _is_comparable(then[item.id], item)]
        self._passed_before = sum(before[scenario.id] for scenario in self._shared)
        self._passed = sum(scenario.status == "pass" for scenario in self._shared)
        self._unmeasured = sum(item.status == "error" and before.get(item.id, False) for item in now.scenarios)
        self.flipped: list[ScenarioResult] = [
            item for item in self._shared if before[item.id] and item.status == "fail"
        ]

    def has_fallen(self, recovered: int = 0) -> bool:
        return self._exceeds_margin(self._passed_before - self._passed - recovered, len(self._shared))

    def finding(self) -> BaselineComparison:
        status, message = self._verdict()
        shared = len(self._shared)
        return finding(
            self._now.subject,
            status,
            message + self._change_of_model(),
            skill_model=next((scenario.skill_model for scenario in self._shared if scenario.skill_model), None),
            fails_gate=status == "regression" and self._options.fail_on_regression,
            store=self._options.baseline,
            commit=self._baseline.commit,
            recorded_at=self._baseline.recorded_at,
            shared=shared,
            baseline_rate=self._passed_before / shared if shared else None,
            rate=self._passed / shared if shared else None,
            flipped=[scenario.name for scenario in self.flipped],
        )

    def _change_of_model(self) -> str:
        asked, then = self._now.subject.model, {item.id: item.skill_model for item in self._baseline.outcomes}
        pairs = ((item.skill_model or asked, then[item.id] or asked) for item in self._shared)
        now, before = next((pair for pair in pairs if pair[0] != pair[1]), (None, None))
        note = f". A skill's own `model:` put the two on different models: {now} now, and {before} in the baseline"
        return note if now else ""

    def _exceeds_margin(self, lost: int, total: int) -> bool:
        return total > 0 and Fraction(lost, total) > exact(self._options.regression_margin)

    def _verdict(self) -> tuple[ComparisonStatus, str]:
        if self.has_fallen():
            return self._verdict_on_fall()
        worst_loss = self._passed_before - self._passed + self._unmeasured
        if self._exceeds_margin(worst_loss, len(self._shared) + self._unmeasured):
            return (
                "inconclusive",
                f"not known: {count(self._unmeasured, 'scenario')} that passed before went unmeasured",
            )
        if not self._shared:
            return "no_baseline", "the baseline has none of the scenarios that were measured"
        return "held", f"held: {self._rates()}"

    def _verdict_on_fall(self) -> tuple[ComparisonStatus, str]:
        fall = f"{self._rates()}. Flipped: {', '.join(scenario.name for scenario in self.flipped)}"
        if not self._options.confirm or not any(map(is_live, self.flipped)):
            return "regression", f"regression: {fall}"
        again = Counter(map(rerun_verdict, self.flipped))
        if self.has_fallen(recovered=len(self.flipped) - again["fail"]):
            return "regression", f"regression, confirmed by a rerun: {fall}"
        if not self.has_fallen(recovered=again["pass"]):
            return "not_confirmed", f"a fall was not confirmed, since {again['pass']} passed on a rerun: {fall}"
        why = "the shards made no rerun (give them the same --baseline)" if again["skip"] else "a rerun went unmeasured"
        return "inconclusive", f"a fall is neither confirmed nor ruled out, since {why}: {fall}"

    def _rates(self) -> str:
        shared, baseline = len(self._shared), self._baseline
        when = f"at {baseline.commit[:7]}" if baseline.commit else f"on {baseline.recorded_at[:10]}"
        return f"{self._passed} of {shared} passed, against {self._passed_before} of {shared} {when}"
