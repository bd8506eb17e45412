"""Decide a scenario from several trials: by a fixed share, by majority, or by Wald's sequential test."""

import math
from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from skillprobe_schema import Settings, Trial, TrialResult
from skillprobe_schema.findings import Repeats, SequentialTest
from skillprobe_schema.rates import exact, rate
from skillprobe_schema.results import ScenarioResult, Status

SUITE_FALSE_ALARM = 0.05
# A little under the 10% that is promised, since reaching the cap is not a catch either.
MISS = 0.09
MAX_K = 10

_MAX_ERRORS = 3
_PASSING_FAULTS = ("rate_limit", "provider", "timeout", "crash", "judge", "model_changed")


def sequential_test(settings: Settings, suite_size: int) -> SequentialTest:
    return SequentialTest(
        healthy_rate=settings.healthy_rate,
        broken_rate=settings.broken_rate,
        false_alarm=SUITE_FALSE_ALARM / suite_size,
        miss=MISS,
        max_trials=settings.max_repeats,
    )


def sequential_decision(test: SequentialTest, passed: int, failed: int, errors: int = 0) -> Status | None:
    """Return None while undecided. A decision must stand whichever way the errored trials would have gone."""

    def evidence_of_breakage(passes: int, failures: int) -> float:
        for_a_pass = math.log(test.broken_rate / test.healthy_rate)
        return passes * for_a_pass + failures * math.log((1 - test.broken_rate) / (1 - test.healthy_rate))

    if evidence_of_breakage(passed + errors, failed) >= math.log((1 - test.miss) / test.false_alarm):
        return "fail"
    if evidence_of_breakage(passed, failed + errors) <= math.log(test.miss / (1 - test.false_alarm)):
        return "pass"
    return None


def next_batch(test: SequentialTest, passed: int, failed: int, errors: int = 0) -> int:
    """The fewest further trials that could decide it, so that they can run side by side with none wasted."""
    room = test.max_trials - passed - failed - errors
    for more in range(room + 1):
        if sequential_decision(test, passed + more, failed, errors) or sequential_decision(
            test, passed, failed + more, errors
        ):
            return more
    return 0


class Sampler:
    """Hands out the further trials of `--repeat auto`, as results come in."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._planned = Counter(trial.case for trial in trials if trial.variant == "default")
        self._results: dict[tuple[str, str, str | None], list[TrialResult]] = {}

    def further(self, trial: Trial, result: TrialResult) -> list[Trial]:
        if trial.sequential is None or trial.variant != "default":
            return []
        results = self._results.setdefault(trial.case, [])
        results.append(result)
        counts = Counter(item.status for item in results)
        is_hopeless = any(item.status == "error" and item.reason not in _PASSING_FAULTS for item in results)
        if len(results) < self._planned[trial.case] or is_hopeless or counts["skip"] or counts["error"] >= _MAX_ERRORS:
            return []
        more = next_batch(trial.sequential, counts["pass"], counts["fail"], counts["error"])
        self._planned[trial.case] += more
        return [structs.replace(trial, repeat=len(results) + number) for number in range(1, more + 1)]


def decide(scenario: ScenarioResult) -> None:
    """Set the scenario's status, reason and repeat statistics from its trials."""
    trials = scenario.own_trials
    counts = Counter(trial.status for trial in trials)
    scenario.status = _status(scenario, counts)
    reasons = (trial.reason for trial in trials if trial.status == scenario.status)
    scenario.reason = next(reasons, "inconclusive") if scenario.status in ("fail", "error") else next(reasons, None)
    scenario.repeats = _statistics(counts["pass"], counts["pass"] + counts["fail"]) if len(trials) > 1 else None


def _status(scenario: ScenarioResult, counts: Counter[Status]) -> Status:
    """`error` if the trials that could not be measured might have changed the decision."""
    passed, failed, errors = counts["pass"], counts["fail"], counts["error"]
    total = passed + failed + errors
    if not passed and not failed:
        return "error" if errors else "skip"
    if scenario.sequential:
        return sequential_decision(scenario.sequential, passed, failed, errors) or "error"
    if scenario.should_trigger is not None:
        return "pass" if 2 * passed > total else "fail" if 2 * failed > total else "error"
    needed = exact(scenario.min_pass_rate) * total
    return "pass" if passed >= needed else "fail" if passed + errors < needed else "error"


def _statistics(passed: int, measured: int) -> Repeats:
    """The unbiased estimates: the share of all ways of drawing k of the trials."""
    draws = range(1, min(measured, MAX_K) + 1)
    return Repeats(
        pass_rate=rate(passed, measured),
        flaky=0 < passed < measured,
        pass_at_k=[round(1 - math.comb(measured - passed, k) / math.comb(measured, k), 6) for k in draws],
        pass_all_k=[round(math.comb(passed, k) / math.comb(measured, k), 6) for k in draws],
    )
