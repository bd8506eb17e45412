"""Run a suite, as a list of steps: execute, aggregate, analyse, report."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime

from skillprobe_runner.collect import chosen_skill
from skillprobe_runner.grade import Sampler, scenario_results
from skillprobe_runner.plan import Suite
from skillprobe_runner.run.analysis import Analysers
from skillprobe_runner.run.detectors import check_detectors
from skillprobe_runner.run.engine import Engine, resumed_result
from skillprobe_runner.run.pruning import delete_cassettes, unused_cassettes
from skillprobe_runner.run.sinks import Sinks
from skillprobe_runner.store import RunStore
from skillprobe_schema import Report, Trial, TrialResult
from skillprobe_schema.experiments import FinishedRun, Variants
from skillprobe_schema.results import Totals

Expand = Callable[[Sequence[Trial]], list[Trial]]


def still_to_run(suite: Suite) -> list[Trial]:
    """The trials with their variants, less those that --resume would take from the last run."""
    last = RunStore(suite.project).resumable(suite.settings.mode) if suite.settings.resume else None
    with _variants(suite) as with_variants:
        trials = with_variants(suite.trials)
        return [trial for trial in trials if not (last and resumed_result(last, trial, suite.project))]


def run_suite(suite: Suite) -> Report:
    settings, started = suite.settings, time.monotonic()
    sinks, analysers = Sinks(suite.registry, settings), Analysers(suite.registry, settings)
    with _variants(suite) as with_variants:
        trials = with_variants(suite.trials)
        run = FinishedRun(
            root=suite.project.root, settings=settings, report=_empty_report(suite), stores=analysers.stores
        )
        analysers.prepare(run)
        with Engine(suite.project, suite.registry, settings, trials) as engine:
            _execute(suite, run, engine, trials, with_variants, sinks)
            analysers.analyse(run)
            run.report.warnings += sinks.failures
            run.report.duration_s = round(time.monotonic() - started, 3)
            try:
                engine.stored_run.save_report(run.report)
            except OSError as error:
                run.report.warnings.append(f"the report could not be stored: {error}")
    return sinks.finish(run.report)


def _execute(
    suite: Suite, run: FinishedRun, engine: Engine, trials: list[Trial], with_variants: Expand, sinks: Sinks
) -> None:
    report, sampler = run.report, Sampler(trials)
    report.run_id, report.confined = engine.stored_run.id, engine.resources.confined
    report.warnings[:0] = engine.resources.notices

    def on_finish(trial: Trial, result: TrialResult) -> list[Trial]:
        sinks.tell("trial_finished", trial, result)
        return with_variants(sampler.further(trial, result))

    def run_trials(batch: Sequence[Trial]) -> list[tuple[Trial, TrialResult]]:
        finished = engine.run(batch, lambda trial: sinks.tell("trial_started", trial), on_finish)
        run.finished += finished
        report.interrupted = engine.interrupted
        return finished

    def run_more(batch: Sequence[Trial]) -> list[TrialResult]:
        finished = run_trials(batch)
        rows = {(row.id, row.agent, row.requested_model): row for row in report.scenarios}
        for trial, result in finished:
            rows[trial.case].trials.append(result)
        return [result for _, result in finished]

    sinks.tell("run_started", trials, list(engine.resources.notices))
    report.scenarios, run.run_more = scenario_results(run_trials(trials), suite.project, suite.registry), run_more
    if not engine.interrupted:
        check_detectors(report.scenarios, suite.trials, engine.resources)
        if suite.settings.mode == "refresh":
            _tidy_cassettes(suite, report)


@contextlib.contextmanager
def _variants(suite: Suite) -> Iterator[Expand]:
    provided = suite.registry.provided("skillprobe_variants", settings=suite.settings, root=suite.project.root)
    with contextlib.ExitStack() as cleanup:
        makers: list[Variants] = [cleanup.enter_context(contextlib.closing(maker)) for _, maker in provided]
        yield lambda trials: [
            item for trial in trials for item in (trial, *(variant for m in makers for variant in m.beside(trial)))
        ]


def _empty_report(suite: Suite) -> Report:
    return Report(
        run_id="",
        started_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        mode=suite.settings.mode,
        shard=suite.shard,
        partial_skills=suite.partial_skills,
        nothing_to_run=suite.nothing_to_run,
        left_out=[scenario.id for scenario in suite.selection.left_out],
        gateway=suite.settings.gateway,
        skill=suite.settings.skill and suite.project.shown(chosen_skill(suite.settings.skill).path),
        pass_threshold=suite.settings.pass_threshold,
        allow_errors=suite.settings.allow_errors,
        totals=Totals(),
        warnings=[problem.located for problem in suite.collection.problems] + suite.selection.notices,
    )


def _tidy_cassettes(suite: Suite, report: Report) -> None:
    unused = unused_cassettes(suite.project, suite.registry, suite.collection.scenarios)
    report.unused_cassettes = [suite.project.shown(path) for path in unused]
    if suite.settings.prune:
        try:
            delete_cassettes(unused)
            report.pruned = True
        except OSError as error:
            report.warnings.append(f"unused cassettes could not be deleted: {error}")
