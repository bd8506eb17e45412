from pathlib import Path

from skillprobe_example.log import TrialLog
from skillprobe_example.options import LogOptions
from skillprobe_example.words import MaxWords
from skillprobe_schema import Check, Options, Settings, Sink, hookimpl


@hookimpl
def skillprobe_checks() -> list[type[Check]]:
    return [MaxWords]


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [LogOptions]


@hookimpl
def skillprobe_sinks(settings: Settings) -> list[Sink]:
    path = LogOptions.of(settings).trial_log
    return [TrialLog(Path(path))] if path else []
