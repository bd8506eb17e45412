import sys

from skillprobe_schema import Settings, Sink, hookimpl


@hookimpl
def skillprobe_sinks(settings: Settings) -> list[Sink]:
    from skillprobe_reporters.files import file_sinks
    from skillprobe_reporters.json_report import JsonSink
    from skillprobe_reporters.terminal import TerminalSink

    # With --json, stdout is the report's alone.
    shown = [TerminalSink(sys.stderr), JsonSink(sys.stdout)] if settings.json else [TerminalSink(sys.stdout)]
    return [*file_sinks(settings), *shown]
