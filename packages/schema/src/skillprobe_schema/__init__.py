"""skillprobe's vocabulary and plugin API. The names listed here are public; the modules behind them are not."""

from skillprobe_schema.checks import Check, Context, PathPattern, Regex, Verdict
from skillprobe_schema.extensions import Sink
from skillprobe_schema.hooks import hookimpl
from skillprobe_schema.patterns import search
from skillprobe_schema.problems import Unmeasured
from skillprobe_schema.results import Report, TrialResult
from skillprobe_schema.scenario import Trial
from skillprobe_schema.settings import Settings

__all__ = [
    "Check",
    "Context",
    "PathPattern",
    "Regex",
    "Report",
    "Settings",
    "Sink",
    "Trial",
    "TrialResult",
    "Unmeasured",
    "Verdict",
    "hookimpl",
    "search",
]
