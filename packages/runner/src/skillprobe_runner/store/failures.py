"""Which scenarios failed last, by the stored runs."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator

from skillprobe_runner.store.runs import RunStore
from skillprobe_schema.problems import InputError
from skillprobe_schema.results import ScenarioResult

Column = tuple[str, str | None]
"""An agent, and the model that was asked for."""

_DIGITS_OF_A_TIME = 17


class LastVerdicts:
    def __init__(self, store: RunStore, *, scripted: bool, id_today: Callable[[ScenarioResult], str]) -> None:
        """A scripted verdict says nothing of a model, so the two kinds are never mixed."""
        self._failed: dict[str, dict[Column, bool]] = {}
        unrecorded: set[tuple[str, Column]] = set()
        for _, row in sorted(_decided(store, scripted), key=lambda dated: dated[0]):
            scenario_id, column = id_today(row), (row.agent, row.requested_model)
            live = [trial for trial in row.own_trials if trial.origin == "live"]
            if any(trial.status == "fail" and not trial.cassette for trial in live) and row.status != "pass":
                unrecorded.add((scenario_id, column))
            elif live and row.status != "error":
                unrecorded.discard((scenario_id, column))
            # A replay of some earlier conversation says nothing of the one that failed.
            self._failed.setdefault(scenario_id, {})[column] = (
                row.status != "pass" or (scenario_id, column) in unrecorded
            )

    def has_failed(self, scenario_id: str, columns: Collection[Column]) -> bool:
        """With one of these agents and models or, if one of them has no verdict, with any."""
        failed = self._failed.get(scenario_id, {})
        return any(failed.get(column, any(failed.values())) for column in columns)


def _decided(store: RunStore, scripted: bool) -> Iterator[tuple[str, ScenarioResult]]:
    """Each verdict with its time. One that a resumed run only kept dates from the run's first start."""
    for run in (run for run in reversed(store.runs()) if run.is_scripted == scripted):
        with contextlib.suppress(InputError):
            report = run.report()
            for row in (row for row in report.scenarios if row.status != "skip"):
                time = run.id if all(trial.resumed for trial in row.own_trials) else report.started_at
                yield re.sub(r"\D", "", time)[:_DIGITS_OF_A_TIME], row
