"""A committed JSON report, as a store that is only read."""

from pathlib import Path

from skillprobe_baselines.options import BaselineOptions
from skillprobe_baselines.skill_runs import skill_runs
from skillprobe_runner.store import read_report
from skillprobe_schema import BaselineStore, InputError, Settings, SkillResult, Subject


class ReportStore(BaselineStore):
    def open(self, root: Path, settings: Settings) -> None:
        self.name = BaselineOptions.of(settings).baseline
        found = {path.resolve() for path in (Path(self.name), root / self.name) if path.is_file()}
        if not found:
            raise InputError(f"the baseline {self.name} does not exist. `skillprobe run --json` prints one.")
        if len(found) > 1:
            raise InputError(f"the baseline {self.name} is both here and in {root}. Give its full path.")
        runs = skill_runs(read_report(found.pop()))
        self._results = {run.subject: run.result() for run in runs if run.can_be_baseline}
        if not self._results:
            raise InputError(f"{self.name} cannot be a baseline: no skill in it had all its scenarios measured live")

    def newest(self, subject: Subject, branch: str | None, limit: int) -> list[SkillResult]:
        """A report names no branch. It stands for whichever is asked about, and is no part of the history."""
        return [self._results[subject]] if branch and subject in self._results else []

    def save(self, result: SkillResult) -> None:
        pass
