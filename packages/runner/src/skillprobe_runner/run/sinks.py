"""Tell the plugins' sinks of a run's progress and results."""

import sys

from skillprobe_runner.project import Registry
from skillprobe_schema import Report, Settings, Sink
from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.results import ExitCode


class Sinks:
    """A sink that raises is reported and dropped. It changes no verdict."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._sinks: list[tuple[str, Sink]] = registry.sinks(settings)
        self.failures: list[str] = []
        self._lost_a_report = False

    def tell(self, event: str, *arguments: object) -> None:
        for plugin, sink in list(self._sinks):
            try:
                getattr(sink, event)(*arguments)
            except CRASHES as error:
                self._sinks.remove((plugin, sink))
                self.failures.append(f"{type(sink).__name__} of the plugin `{plugin}` failed: {error!r}")
                # A reader that closes the pipe has had all it wants.
                is_loss = sink.is_required and not isinstance(error, BrokenPipeError)
                self._lost_a_report |= is_loss
                level = "error: a report could not be written" if is_loss else "warning"
                print(f"{level}: {self.failures[-1]}", file=sys.stderr)

    def finish(self, report: Report) -> Report:
        """CI must not go on as if a report that it asked for were there."""
        self.tell("run_finished", report)
        if self._lost_a_report and not report.exit_code:
            report.exit_code, report.status = int(ExitCode.UNMEASURED), "error"
        return report
