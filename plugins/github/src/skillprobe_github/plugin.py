from typing import Any

from skillprobe_schema import Settings, Sink, hookimpl


@hookimpl
def skillprobe_sinks(settings: Settings) -> list[Sink]:
    if not settings.github:
        return []
    from skillprobe_github.sink import GitHubSink

    return [GitHubSink()]


@hookimpl
def skillprobe_commands() -> list[Any]:
    from skillprobe_github.action import command

    return [command]
