"""A whole run, as a list of steps: collect, select, plan, execute, aggregate, report."""

import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from skillprobe_runner import recordings
from skillprobe_runner.aggregate import scenario_results, settle
from skillprobe_runner.collect import Collection, collect
from skillprobe_runner.engine import Engine, resumed_result
from skillprobe_runner.plan import plan, select
from skillprobe_runner.project import Project
from skillprobe_runner.registry import Registry
from skillprobe_runner.store import RunStore
from skillprobe_runner.triggers import check_detectors
from skillprobe_schema import Report, Settings, Sink, Trial
from skillprobe_schema.problems import InputError
from skillprobe_schema.results import Totals


class Suite(Struct):
    project: Project
    registry: Registry
    settings: Settings
    collection: Collection
    trials: list[Trial]


class Sinks:
    """A sink that raises is reported and dropped. It changes no verdict."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._sinks: list[tuple[str, Sink]] = registry.sinks(settings)
        self.failures: list[str] = []

    def tell(self, event: str, *arguments: object) -> None:
        for plugin, sink in list(self._sinks):
            try:
                getattr(sink, event)(*arguments)
            except Exception as error:
                self._sinks.remove((plugin, sink))
                self.failures.append(f"{type(sink).__name__} of the plugin `{plugin}` failed: {error!r}")
                print(f"warning: {self.failures[-1]}", file=sys.stderr)


def load_suite(paths: Sequence[str], flags: dict[str, Any], project: Project, registry: Registry) -> Suite:
    settings = project.settings(flags)
    collection = collect(paths, project, registry, settings)
    if collection.errors:
        raise InputError(*collection.problems)
    failed_last = RunStore(project).failed_last() if settings.last_failed else set()
    trials = plan(select(collection.scenarios, settings, failed_last), project, flags)
    for name in {trial.agent for trial in trials}:
        registry.agent(name)
    return Suite(project, registry, settings, collection, trials)


def still_to_run(suite: Suite) -> list[Trial]:
    """The trials, less those that --resume would take from the last run."""
    last = RunStore(suite.project).resumable() if suite.settings.resume else None
    return [trial for trial in suite.trials if not (last and resumed_result(last, trial))]


def run_suite(suite: Suite) -> Report:
    settings, started = suite.settings, time.monotonic()
    sinks = Sinks(suite.registry, settings)
    with Engine(suite.project, suite.registry, settings, suite.trials) as engine:
        report = _empty_report(suite, engine)
        sinks.tell("run_started", suite.trials, list(engine.resources.notices))
        finished = engine.run(
            suite.trials,
            on_start=lambda trial: sinks.tell("trial_started", trial),
            on_finish=lambda trial, result: sinks.tell("trial_finished", trial, result),
        )
        report.scenarios, report.interrupted = scenario_results(finished, suite.project), engine.interrupted
        if not engine.interrupted:
            check_detectors(report.scenarios, suite.trials, engine.resources)
        if settings.mode == "refresh" and not engine.interrupted:
            _tidy_cassettes(suite, report)
        report.warnings += sinks.failures
        report.duration_s = round(time.monotonic() - started, 3)
        try:
            engine.stored_run.save_report(settle(report))
        except OSError as error:
            report.warnings.append(f"the report could not be stored: {error}")
    sinks.tell("run_finished", report)
    return report


def _empty_report(suite: Suite, engine: Engine) -> Report:
    return Report(
        run_id=engine.stored_run.id,
        started_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        mode=suite.settings.mode,
        confined=engine.resources.confined,
        gateway=suite.settings.gateway,
        pass_threshold=suite.settings.pass_threshold,
        allow_errors=suite.settings.allow_errors,
        totals=Totals(),
        warnings=[*engine.resources.notices, *(problem.located for problem in suite.collection.problems)],
    )


def _tidy_cassettes(suite: Suite, report: Report) -> None:
    unused = recordings.unused_cassettes(suite.project, suite.registry, suite.collection.scenarios)
    report.unused_cassettes = [suite.project.shown(path) for path in unused]
    if suite.settings.prune:
        try:
            recordings.prune(unused)
            report.pruned = True
        except OSError as error:
            report.warnings.append(f"unused cassettes could not be deleted: {error}")
