"""Rerun the scenarios that flipped, and read what the reruns say."""

from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.grade import decide, next_batch
from skillprobe_schema import FinishedRun, ScenarioResult, Status, Trial, TrialResult

VARIANT = "confirm"


def rerun(run: FinishedRun, flipped: Sequence[ScenarioResult]) -> None:
    planned = {trial.case: trial for trial, _ in run.finished if trial.variant == "default"}
    while run.run_more and not run.report.interrupted:
        batch = [
            _as_rerun(planned[scenario.id, scenario.agent, scenario.requested_model], repeat)
            for scenario in flipped
            for repeat in _repeats_due(scenario)
        ]
        if not batch:
            return
        run.run_more(batch)


def origins(scenario: ScenarioResult) -> set[str]:
    return {trial.origin for trial in scenario.own_trials if trial.measured}


def is_live(scenario: ScenarioResult) -> bool:
    """Say whether the scenario ran live, if only in part. Rerunning a replay would only repeat its result."""
    return any(trial.origin == "live" or trial.went_live for trial in scenario.own_trials if trial.measured)


def rerun_verdict(scenario: ScenarioResult) -> Status:
    """Decide the reruns by the scenario's own rule. With none, the verdict is `skip`."""
    if not is_live(scenario):
        return scenario.status
    again = structs.replace(scenario, trials=[structs.replace(item, variant="default") for item in _reruns(scenario)])
    decide(again)
    return again.status


def _reruns(scenario: ScenarioResult) -> list[TrialResult]:
    return [trial for trial in scenario.trials if trial.variant == VARIANT]


def _repeats_due(scenario: ScenarioResult) -> range:
    done = _reruns(scenario)
    if not is_live(scenario) or not all(trial.measured for trial in done):
        return range(0)
    counts, test = Counter(trial.status for trial in done), scenario.sequential
    more = next_batch(test, counts["pass"], counts["fail"]) if test else len(scenario.own_trials) - len(done)
    return range(len(done) + 1, len(done) + more + 1)


def _as_rerun(trial: Trial, repeat: int) -> Trial:
    """Make a live rerun. A recording of it would go unused, or else answer for the next confirmation."""
    return structs.replace(trial, variant=VARIANT, repeat=repeat, settings=structs.replace(trial.settings, mode="live"))
