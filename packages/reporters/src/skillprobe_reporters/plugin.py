import sys

from skillprobe_reporters.options import ReportOptions
from skillprobe_schema import Options, Settings, Sink, hookimpl


@hookimpl
def skillprobe_options() -> list[type[Options]]:
    return [ReportOptions]


@hookimpl
def skillprobe_sinks(settings: Settings) -> list[Sink]:
    from skillprobe_reporters.artifacts import ArtifactSink
    from skillprobe_reporters.files import file_sinks
    from skillprobe_reporters.json_report import JsonSink
    from skillprobe_reporters.terminal import TerminalSink

    options = ReportOptions.of(settings)
    saved = [ArtifactSink(options.artifacts)] if options.artifacts else []
    # With --json, stdout is the report's alone.
    terminal = TerminalSink(sys.stderr if settings.json else sys.stdout, each_file=options.coverage)
    return [*saved, *file_sinks(settings), terminal, *([JsonSink(sys.stdout)] if settings.json else [])]
