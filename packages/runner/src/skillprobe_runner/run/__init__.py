"""A whole run: its trials side by side, then its report."""

from skillprobe_runner.run.analysis import Analysers
from skillprobe_runner.run.doctor import diagnose
from skillprobe_runner.run.engine import Engine
from skillprobe_runner.run.regrading import regrade
from skillprobe_runner.run.sinks import Sinks
from skillprobe_runner.run.suite_run import run_suite, still_to_run

__all__ = ["Analysers", "Engine", "Sinks", "diagnose", "regrade", "run_suite", "still_to_run"]
