"""Which scenarios failed last, by the stored runs."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from skillprobe_runner.store.runs import Run, RunStore
from skillprobe_schema.problems import InputError
from skillprobe_schema.results import ScenarioResult, Status, TrialResult

Column = tuple[str, str | None]
"""An agent, and the model that was asked for."""

_DIGITS_OF_A_TIME = 17


class _Verdict(NamedTuple):
    time: str
    scenario_id: str
    column: Column
    status: Status
    trials: Sequence[TrialResult]


class LastVerdicts:
    def __init__(self, store: RunStore, *, scripted: bool, id_today: Callable[[ScenarioResult], str]) -> None:
        """A scripted verdict says nothing of a model, so the two kinds are never mixed."""
        self._failed: dict[str, dict[Column, bool]] = {}
        unrecorded: set[tuple[str, Column]] = set()
        runs = (run for run in reversed(store.runs()) if run.is_scripted == scripted)
        verdicts = (verdict for run in runs for verdict in _verdicts(run, id_today))
        for _, scenario_id, column, status, trials in sorted(verdicts, key=lambda verdict: _digits(verdict.time)):
            live = [trial for trial in trials if trial.origin == "live"]
            if any(trial.status == "fail" and not trial.cassette for trial in live) and status != "pass":
                unrecorded.add((scenario_id, column))
            elif live and status != "error":
                unrecorded.discard((scenario_id, column))
            # A replay of some earlier conversation says nothing of the one that failed.
            self._failed.setdefault(scenario_id, {})[column] = status != "pass" or (scenario_id, column) in unrecorded

    def has_failed(self, scenario_id: str, columns: Collection[Column]) -> bool:
        """With one of these agents and models or, if one of them has no verdict, with any."""
        failed = self._failed.get(scenario_id, {})
        return any(failed.get(column, any(failed.values())) for column in columns)


def _verdicts(run: Run, id_today: Callable[[ScenarioResult], str]) -> Iterator[_Verdict]:
    """One that a resumed run only kept dates from the run's first start."""
    report = None
    with contextlib.suppress(InputError):
        report = run.report()
        for row in (row for row in report.scenarios if row.status != "skip"):
            time = run.id if all(trial.resumed for trial in row.own_trials) else report.started_at
            yield _Verdict(time, id_today(row), (row.agent, row.requested_model), row.status, row.own_trials)
    # A pass among these clears nothing, since its repeats may never have run.
    for ended, stored in run.unreported(report):
        if stored.case and stored.result.variant == "default" and stored.result.status in ("fail", "error"):
            yield _Verdict(
                f"{ended:%Y%m%d%H%M%S%f}", stored.case[0], stored.case[1:], stored.result.status, [stored.result]
            )


def _digits(time: str) -> str:
    return re.sub(r"\D", "", time)[:_DIGITS_OF_A_TIME]
