import os
from pathlib import Path

from skillprobe_example.log import TrialLog
from skillprobe_example.words import MaxWords
from skillprobe_schema import Check, Sink, hookimpl


@hookimpl
def skillprobe_checks() -> list[type[Check]]:
    return [MaxWords]


@hookimpl
def skillprobe_sinks() -> list[Sink]:
    path = os.environ.get("SKILLPROBE_TRIAL_LOG")
    return [TrialLog(Path(path))] if path else []
