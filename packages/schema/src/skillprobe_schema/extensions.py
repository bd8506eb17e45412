"""The other things that a plugin can provide: loaders of test files, and sinks for results."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct

from skillprobe_schema.checks import Check
from skillprobe_schema.problems import Problem
from skillprobe_schema.results import Report, TrialResult
from skillprobe_schema.scenario import Scenario, Trial
from skillprobe_schema.skills import Skill

if TYPE_CHECKING:
    from skillprobe_schema.documents import Document


class LoadContext(Struct, kw_only=True):
    root: Path
    checks: Mapping[str, type[Check]]
    skill: Skill | None = None
    """The one that `--skill` names."""
    scaffold: bool = False
    """Whether `--scaffold` allows another tool's set-up scripts to run."""
    problems: list[Problem] = []
    """Append to it: a loader reports all that it finds, and returns the scenarios that are sound."""


class Loader:
    """One format of test file."""

    format: ClassVar[str]

    def recognises(self, document: "Document") -> bool:
        raise NotImplementedError

    def load(self, document: "Document", context: LoadContext) -> list[Scenario]:
        raise NotImplementedError


class Sink:
    """Receives results. Override what you need; every method is called on the main thread."""

    is_required: ClassVar[bool] = False
    """Whether a run that would exit with 0 exits with 3 if this sink raises."""

    def run_started(self, trials: Sequence[Trial], notices: Sequence[str]) -> None:
        """`notices` are what the user should know before the first trial starts."""

    def trial_started(self, trial: Trial) -> None:
        pass

    def trial_finished(self, trial: Trial, result: TrialResult) -> None:
        pass

    def run_finished(self, report: Report) -> None:
        pass
