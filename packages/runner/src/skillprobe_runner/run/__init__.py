"""A whole run: its trials side by side, then its report."""

from skillprobe_runner.run.doctor import SkillTable, diagnose
from skillprobe_runner.run.engine import Engine
from skillprobe_runner.run.regrading import regrade
from skillprobe_runner.run.reporting import Reporting, Sinks
from skillprobe_runner.run.suite_run import SuiteRun, describe_cost, new_report, run_suite, still_to_run

__all__ = [
    "Engine",
    "Reporting",
    "Sinks",
    "SkillTable",
    "SuiteRun",
    "describe_cost",
    "diagnose",
    "new_report",
    "regrade",
    "run_suite",
    "still_to_run",
]
