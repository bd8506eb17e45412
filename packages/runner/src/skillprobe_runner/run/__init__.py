"""A whole run: its trials side by side, then its report."""

from skillprobe_runner.run.doctor import diagnose
from skillprobe_runner.run.engine import Engine
from skillprobe_runner.run.regrading import regrade
from skillprobe_runner.run.reporting import Reporting, Sinks
from skillprobe_runner.run.suite_run import SuiteRun, new_report, run_suite, still_to_run

__all__ = ["Engine", "Reporting", "Sinks", "SuiteRun", "diagnose", "new_report", "regrade", "run_suite", "still_to_run"]
