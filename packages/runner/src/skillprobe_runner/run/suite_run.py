"""Run a suite, as a list of steps: execute, aggregate, analyse, report."""

import contextlib
import functools
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Self

from skillprobe_runner.collect import chosen_skill
from skillprobe_runner.grade import Sampler, not_run, scenario_results, settle
from skillprobe_runner.plan import Suite, skip_reason
from skillprobe_runner.project import checked_out, mode_of
from skillprobe_runner.run.engine import Engine
from skillprobe_runner.run.pruning import drop_unused_skill_files, tidy_cassettes
from skillprobe_runner.run.reporting import Reporting, Sinks
from skillprobe_runner.run.resuming import resumed_result, with_unselected
from skillprobe_runner.store import RunStore
from skillprobe_schema import InputError, Report, Trial, TrialResult
from skillprobe_schema.experiments import Variants
from skillprobe_schema.results import ScenarioResult, Totals

AddVariants = Callable[[Sequence[Trial]], list[Trial]]


def run_suite(suite: Suite) -> Report:
    if suite.needs_consent:
        raise InputError(f"{describe_cost(suite)}\nTo run them, give their folder as a PATH: `.` takes them all.")
    report = new_report(suite)
    with _variants(suite) as with_variants:
        trials = with_variants(suite.trials)
        passed = {name for trial in trials for name in trial.scenario.pass_env}
        reporting = Reporting(suite.project, suite.registry, suite.settings, report, passed)
        with SuiteRun(suite, report, trials, reporting.sinks, with_variants) as run:
            reporting.sinks.tell("run_started", trials, list(run.engine.notices))
            run.decide(trials)
            if not run.engine.interrupted:
                run.engine.check_detectors(report.scenarios, suite.trials)
            if not run.engine.interrupted and mode_of(suite.settings).refreshes:
                tidy_cassettes(suite, report)
            if mode_of(suite.settings).records:
                drop_unused_skill_files(suite.project, report)
            reporting.run.finished, reporting.run.run_more = run.finished, run.add_variants
            reporting.analyse()
            # After the analysers, which have nothing to learn from a file that was never run.
            report.scenarios += _unloaded_results(suite)
    return reporting.publish()


def describe_cost(suite: Suite) -> str:
    """The files that a search of the whole project has found, and the trials that they make."""
    files = Counter(suite.project.shown(item.scenario.source) for item in still_to_run(suite) if not skip_reason(item))
    amount = "at least " if suite.settings.repeat == "auto" else "up to " if mode_of(suite.settings).refreshes else ""
    trials = f"{amount}{files.total()} trial{'s' * (files.total() != 1)}"
    opening = f"a search of the project found these tests. Running them would pay for {trials} with a real model:"
    return "\n".join([opening, *(f"  {number:4}  {file}" for file, number in files.items())])


def _unloaded_results(suite: Suite) -> list[ScenarioResult]:
    settings, agent = suite.settings, suite.settings.agent[0]
    trials = [Trial(scenario=item.scenario, agent=agent, model=None, settings=settings) for item in suite.unloaded]
    finished = [(trial, not_run(trial, item.fault)) for trial, item in zip(trials, suite.unloaded, strict=True)]
    return scenario_results(finished, suite.project, suite.registry)


def still_to_run(suite: Suite) -> list[Trial]:
    """The trials with their variants, less those that --resume would take from the last run."""
    last = RunStore(suite.project).resumable(suite.settings.mode) if suite.settings.resume else None
    with _variants(suite) as with_variants:
        trials = with_variants(suite.trials)
        return [trial for trial in trials if not (last and resumed_result(last, trial, suite.project, suite.registry))]


def new_report(suite: Suite) -> Report:
    branch, commit = checked_out(suite.project.root, os.environ)
    return Report(
        run_id="",
        started_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        project=suite.project.root.name.encode(errors="replace").decode(),
        branch=branch,
        commit=commit,
        selection=suite.selected_by,
        collected=len(suite.collection.scenarios),
        mode=suite.settings.mode,
        shard=suite.shard,
        partial_skills=suite.partial_skills,
        nothing_to_run=suite.nothing_to_run,
        left_out=[scenario.id for scenario in suite.selection.left_out],
        gateway=suite.settings.gateway,
        skill=suite.settings.skill and suite.project.shown(chosen_skill(suite.settings.skill, suite.project.root).path),
        pass_threshold=suite.settings.pass_threshold,
        allow_errors=suite.settings.allow_errors,
        totals=Totals(),
        untested_skills=suite.untested,
        require_tests=suite.settings.require_tests,
        warnings=suite.warnings,
    )


class SuiteRun:
    """Runs trials, adds their results to a report, and stores that report at the end."""

    def __init__(
        self,
        suite: Suite,
        report: Report,
        trials: Sequence[Trial] = (),
        sinks: Sinks | None = None,
        with_variants: AddVariants = list,
    ) -> None:
        self._suite, self._report, self._with_variants, self._started = suite, report, with_variants, time.monotonic()
        self._tell: Callable[..., None] = sinks.tell if sinks else lambda *event: None
        self._wants_files = bool(sinks and sinks.hears("trial_files"))
        self.finished: list[tuple[Trial, TrialResult]] = []
        self.engine = Engine(suite.project, suite.registry, suite.settings, trials)
        self.engine.stored_run.keeps_all_work = self._wants_files
        report.run_id, report.confined = self.engine.stored_run.id, self.engine.confined
        report.warnings[:0] = self.engine.notices

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        self._report.duration_s = round(time.monotonic() - self._started, 3)
        with self.engine:
            try:
                if kind is None:
                    run, suite = self.engine.stored_run, self._suite
                    settle(self._report)
                    run.save_report(with_unselected(self._report, run, suite.collection.scenarios, suite.project))
            except OSError as error:
                self._report.warnings.append(f"the report could not be stored: {error}")

    def decide(self, trials: Sequence[Trial]) -> list[ScenarioResult]:
        """Run all the trials of some scenarios, with any further repeats that deciding them takes."""
        results = scenario_results(self._run(trials), self._suite.project, self._suite.registry)
        self._report.scenarios += results
        return results

    def add_variants(self, trials: Sequence[Trial]) -> list[TrialResult]:
        """Run further trials of scenarios that are already decided."""
        finished = self._run(trials)
        rows = {(row.id, row.agent, row.requested_model): row for row in self._report.scenarios}
        for trial, result in finished:
            rows[trial.case].trials.append(result)
        return [result for _, result in finished]

    def _run(self, trials: Sequence[Trial]) -> list[tuple[Trial, TrialResult]]:
        sampler = Sampler(trials)

        def on_finish(trial: Trial, result: TrialResult) -> list[Trial]:
            self._tell("trial_finished", trial, result)
            if self._wants_files and (stored := self.engine.stored_run.trial(trial.id)) and stored.files:
                self._tell("trial_files", trial, stored.result, self.engine.stored_run.files(stored.files))
            return self._with_variants(sampler.further(trial, result))

        finished = self.engine.run(trials, functools.partial(self._tell, "trial_started"), on_finish)
        self.finished += finished
        self._report.interrupted = self.engine.interrupted
        if (warning := self.engine.budget_warning) and warning not in self._report.warnings:
            self._report.warnings.append(warning)
        return finished


@contextlib.contextmanager
def _variants(suite: Suite) -> Iterator[AddVariants]:
    provided = suite.registry.provided("skillprobe_variants", settings=suite.settings, root=suite.project.root)
    with contextlib.ExitStack() as cleanup:
        makers: list[Variants] = [cleanup.enter_context(contextlib.closing(maker)) for _, maker in provided]
        yield lambda trials: [
            item for trial in trials for item in (trial, *(variant for m in makers for variant in m.beside(trial)))
        ]
