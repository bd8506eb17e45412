from typing import Any

from skillprobe_github.options import GitHubOptions
from skillprobe_schema import Options, Settings, Sink, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [GitHubOptions]


@hookimpl
def skillprobe_sinks(settings: Settings) -> list[Sink]:
    if not GitHubOptions.of(settings).github:
        return []
    from skillprobe_github.sink import GitHubSink
    from skillprobe_reporters import ReportOptions

    return [GitHubSink(each_file=ReportOptions.of(settings).coverage)]


@hookimpl
def skillprobe_commands() -> list[Any]:
    from skillprobe_github.action import command

    return [command]
