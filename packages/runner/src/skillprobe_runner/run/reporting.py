"""Finish a report: the plugins' analysers add to it, and their sinks receive it."""

import logging
import os
import sys
from collections.abc import Iterable

from skillprobe_runner.grade import settle
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.store import RunStore
from skillprobe_runner.trial import Credentials
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import Report, Settings, Sink
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.experiments import Analyser, FinishedRun
from skillprobe_schema.results import ExitCode

_log = logging.getLogger(__name__)


class Sinks:
    """A sink that raises is reported and dropped. It changes no verdict."""

    def __init__(self, registry: Registry, settings: Settings, passed: Iterable[str] = ()) -> None:
        """`passed` names the variables in the scenarios' `pass_env`."""
        secrets = Credentials(registry, uses_gateway=settings.gateway).secrets
        self.redact = OutputRedactor(secrets | {name: os.environ.get(name, "") for name in passed}).text
        self._sinks: list[tuple[str, Sink]] = registry.sinks(settings)
        self.failures: list[str] = []
        self._lost_a_report = False

    def hears(self, event: str) -> bool:
        return bool(self._hearing(event))

    def _hearing(self, event: str) -> list[tuple[str, Sink]]:
        """A sink need not be a subclass, and so may lack a method that was added after it was written."""
        default = getattr(Sink, event)
        methods = ((item, getattr(item[1], event, default)) for item in self._sinks)
        return [item for item, method in methods if getattr(method, "__func__", method) is not default]

    def tell(self, event: str, *arguments: object) -> None:
        for plugin, sink in self._hearing(event):
            try:
                getattr(sink, event)(*arguments)
            except CRASHES as error:
                _log.exception("a sink failed")
                self._sinks.remove((plugin, sink))
                self.failures.append(self.redact(f"{type(sink).__name__} of the plugin `{plugin}` failed: {error!r}"))
                # A reader that closes the pipe has had all it wants.
                is_loss = sink.is_required and not isinstance(error, BrokenPipeError)
                self._lost_a_report |= is_loss
                level = "error: a report could not be written" if is_loss else "warning"
                print(f"{level}: {self.failures[-1]}", file=sys.stderr)

    def finish(self, report: Report, store: RunStore) -> Report:
        """CI must not go on as if a report that it asked for were there."""
        self.tell("files_stored", store.files_of(report))
        self.tell("run_finished", report)
        if self._lost_a_report and not report.exit_code:
            report.exit_code, report.status = int(ExitCode.UNMEASURED), "error"
        return report


class Reporting:
    def __init__(
        self, project: Project, registry: Registry, settings: Settings, report: Report, passed: Iterable[str] = ()
    ) -> None:
        """Made before the run, so that a plugin can refuse its settings before anything is spent."""
        self.sinks, self._store = Sinks(registry, settings, passed), RunStore(project)
        stores = [store for _, store in registry.provided("skillprobe_baseline_stores")]
        self.run = FinishedRun(root=project.root, settings=settings, report=report, stores=stores)
        self._analysers: list[tuple[str, Analyser]] = list(registry.provided("skillprobe_analysers", settings=settings))
        for _, analyser in self._analysers:
            analyser.prepare(self.run)

    def analyse(self) -> None:
        """An analyser that raises costs the run none of its results, but the run cannot pass without its findings."""
        report = settle(self.run.report)
        for plugin, analyser in self._analysers:
            try:
                analyser.analyse(self.run)
            except CRASHES as error:
                _log.exception("an analyser failed")
                failure = self.sinks.redact(f"{type(analyser).__name__} failed: {describe_crash(error, plugin)}")
                report.warnings.append(failure)
                report.crashed_analysers.append(failure)
        report.warnings = [*map(self.sinks.redact, report.warnings), *self.sinks.failures]
        settle(report)

    def publish(self) -> Report:
        return self.sinks.finish(self.run.report, self._store)
