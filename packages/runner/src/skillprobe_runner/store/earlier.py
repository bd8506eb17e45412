"""What earlier runs measured, from which the cost of a plan is estimated."""

import contextlib
from collections.abc import Iterable

from skillprobe_runner.project import Project
from skillprobe_runner.store.runs import RunStore
from skillprobe_schema import InputError, ScenarioResult, TrialResult

ResultsByCase = dict[tuple[str, str, str | None], list[TrialResult]]


def results_by_case(scenarios: Iterable[ScenarioResult]) -> ResultsByCase:
    measured = ((item, [trial for trial in item.own_trials if trial.measured]) for item in scenarios)
    return {(item.id, item.agent, item.requested_model): results for item, results in measured if results}


def earlier_results(project: Project) -> ResultsByCase:
    """Return each scenario's latest stored results that came from a real model."""
    scenarios = []
    for run in reversed(RunStore(project).runs()):
        with contextlib.suppress(InputError):
            scenarios += run.report().scenarios if not run.is_scripted else []
    return results_by_case(scenarios)
