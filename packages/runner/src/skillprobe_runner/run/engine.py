"""The one engine: it takes trials, runs those that have no stored result, and stores each as it ends."""

import contextlib
import gc
from collections.abc import Callable, Sequence
from typing import Self

from skillprobe_runner.grade import not_run
from skillprobe_runner.plan import skip_reason
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.replay import cassette_path, fingerprint, task_digest
from skillprobe_runner.run.execution import Execution, Outcome
from skillprobe_runner.run.scheduler import Scheduler
from skillprobe_runner.store import Run, RunStore, StoredTrial, for_report, redacted
from skillprobe_runner.trial import Control, Resources, require_prices
from skillprobe_sandbox import SandboxError
from skillprobe_schema import Settings, Trial, TrialResult
from skillprobe_schema.problems import Fault
from skillprobe_schema.storage import digest

_TRIALS_PER_COLLECTION = 25


class Engine:
    def __init__(self, project: Project, registry: Registry, settings: Settings, trials: Sequence[Trial]) -> None:
        """Raises `InputError`, having called no model, if `trials` could not be run."""
        self._settings, self._store = settings, RunStore(project)
        self._bad_credentials: dict[str, Fault] = {}
        with contextlib.ExitStack() as cleanup:
            self.resources = cleanup.enter_context(contextlib.closing(Resources(project, registry, settings)))
            self.admit(trials)
            self.stored_run = self._store.start(settings.mode, resume=settings.resume)
            self._cleanup = cleanup.pop_all()
        self._scheduler = Scheduler(self._carry_out, settings.concurrency, self._refusal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()
        self.stored_run.release()
        self._store.prune(self._settings.keep_runs)

    @property
    def interrupted(self) -> bool:
        return self._scheduler.interrupted

    def admit(self, trials: Sequence[Trial]) -> None:
        """Raises `InputError` if these trials lack an agent, a credential or a price."""
        runnable = [trial for trial in trials if not skip_reason(trial)]
        self.resources.prepare(runnable)
        if self._settings.max_cost is not None:
            require_prices(self.resources, runnable)

    def run(
        self,
        trials: Sequence[Trial],
        on_start: Callable[[Trial], None] = lambda trial: None,
        on_finish: Callable[[Trial, TrialResult], Sequence[Trial] | None] = lambda trial, result: None,
    ) -> list[tuple[Trial, TrialResult]]:
        """Each trial with its result, in the order planned. `on_finish` may return further trials to run."""
        planned, results = list(trials), {}

        def finish(trial: Trial, result: TrialResult) -> Sequence[Trial]:
            results[trial.id] = result
            # A trial leaves few objects in cycles, but large ones, so Python by itself is slow to free them.
            if len(results) % _TRIALS_PER_COLLECTION == 0:
                gc.collect()
            further = on_finish(trial, result) or ()
            planned.extend(further)
            return further

        self._scheduler.run(trials, on_start, finish)
        return [(trial, results[trial.id]) for trial in planned]

    def _refusal(self, trial: Trial) -> Fault | None:
        refused = self._bad_credentials.get(self.resources.api(trial).name) if self._bad_credentials else None
        return refused or self.resources.judge_refusal(trial)

    def _carry_out(self, trial: Trial, control: Control) -> TrialResult:
        if why := skip_reason(trial):
            return not_run(trial, why)
        try:
            if self._settings.resume and (resumed := resumed_result(self.stored_run, trial, self.resources.project)):
                return resumed
            if control.cancelled:
                return not_run(trial, control.cancelled)
            mark, task = fingerprint(trial), task_digest(trial.scenario)
        except (OSError, SandboxError) as error:
            return not_run(trial, Fault("crash", f"the scenario's files cannot be read: {error}"))
        outcome = Execution(trial, self.resources, control, self.stored_run).outcome()
        result = self._save(trial, outcome, mark, task)
        if result.fault and result.reason == "auth" and result.model_calls and result.origin == "live":
            message = f"not started, since an earlier trial showed that {result.message}"
            self._bad_credentials.setdefault(self.resources.api(trial).name, Fault("auth", message))
        return result

    def _save(self, trial: Trial, outcome: Outcome, fingerprint: str, task: str) -> TrialResult:
        raw, clean = outcome.result, redacted(outcome.result, outcome.redactor)
        was_redacted = (raw.output, raw.tool_calls, raw.changes) != (clean.output, clean.tool_calls, clean.changes)
        try:
            self.stored_run.save_trial(
                StoredTrial(
                    fingerprint=fingerprint,
                    task=task,
                    cassettes=_cassettes_digest(trial, self.resources.project),
                    result=clean,
                    redacted=was_redacted,
                    files=outcome.files,
                )
            )
        except OSError as error:
            clean.warnings.append(f"the result could not be stored, so --resume will run this again: {error}")
        return for_report(clean)


def resumed_result(run: Run, trial: Trial, project: Project) -> TrialResult | None:
    """The trial's stored result, if it was measured and nothing that affects it has changed."""
    stored = run.trial(trial.id)
    if stored is None or not stored.result.measured or stored.fingerprint != fingerprint(trial):
        return None
    if stored.cassettes != _cassettes_digest(trial, project):
        return None
    stored.result.resumed = True
    return for_report(stored.result)


def _cassettes_digest(trial: Trial, project: Project) -> str:
    if trial.settings.mode in ("live", "scripted"):
        return ""
    path = cassette_path(project, trial)
    return digest([digest(file.read_bytes()) for file in sorted(path.parent.glob(f"{path.stem}.*"))])
