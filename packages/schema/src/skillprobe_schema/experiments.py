"""What a plugin can add to a run: further trials beside the planned ones, and findings once they are over."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from skillprobe_schema.baselines import BaselineStore
from skillprobe_schema.results import Report, TrialResult
from skillprobe_schema.scenario import Trial
from skillprobe_schema.settings import Settings


class Variants:
    """Trials whose `variant` is not `default` are reported with their scenario, but never decide it."""

    def beside(self, trial: Trial) -> Sequence[Trial]:
        """The variants of one trial. Raises `InputError` if they cannot be made."""
        raise NotImplementedError

    def close(self) -> None:
        """Clean up, once the run is over."""


class FinishedRun(Struct, kw_only=True):
    """A run, as an analyser sees it."""

    root: Path
    settings: Settings
    report: Report
    stores: Sequence[BaselineStore] = ()
    """The plugins' baseline stores."""
    finished: list[tuple[Trial, TrialResult]] = []
    """Each trial with its result. Empty when shards are merged, since their trials ran elsewhere."""
    run_more: Callable[[Sequence[Trial]], list[TrialResult]] | None = None
    """Runs further variants, and adds them to the report. None when shards are merged."""


class Analyser:
    """Adds findings to the report once a run's trials are over."""

    def prepare(self, run: FinishedRun) -> None:
        """Check the settings before any trial, and raise `InputError` if they cannot work. The report is empty."""

    def analyse(self, run: FinishedRun) -> None:
        """Add findings to the report."""
        raise NotImplementedError
