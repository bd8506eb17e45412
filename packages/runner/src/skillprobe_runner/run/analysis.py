"""Let the plugins' analysers look at a finished run."""

from skillprobe_runner.grade import settle
from skillprobe_runner.project import Registry
from skillprobe_schema import Settings
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.experiments import Analyser, FinishedRun


class Analysers:
    def __init__(self, registry: Registry, settings: Settings) -> None:
        """Made before the run, so that an analyser can refuse its settings before anything is spent."""
        self.stores = [store for _, store in registry.provided("skillprobe_baseline_stores")]
        self._analysers: list[tuple[str, Analyser]] = list(registry.provided("skillprobe_analysers", settings=settings))

    def prepare(self, run: FinishedRun) -> None:
        for _, analyser in self._analysers:
            analyser.prepare(run)

    def analyse(self, run: FinishedRun) -> None:
        """One that raises is reported, and costs the run none of its results."""
        settle(run.report)
        for plugin, analyser in self._analysers:
            try:
                analyser.analyse(run)
            except CRASHES as error:
                run.report.warnings.append(f"{type(analyser).__name__} failed: {describe_crash(error, plugin)}")
        settle(run.report)
