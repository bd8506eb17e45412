"""The report as JSON."""

import json
from typing import Any, TextIO

import msgspec

from skillprobe_schema import Report, Sink


def dump(value: Any, stream: TextIO) -> None:
    """Encode as ASCII, so that no encoding can garble it and no control character can reach a terminal."""
    json.dump(msgspec.to_builtins(value), stream, indent=2)
    stream.write("\n")
    stream.flush()


class JsonSink(Sink):
    is_required = True

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def run_finished(self, report: Report) -> None:
        dump(report, self._stream)
