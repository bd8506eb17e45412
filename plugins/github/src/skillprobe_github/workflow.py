"""Write annotations, outputs and the job summary for GitHub's runner, with others' text escaped."""

import os
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from skillprobe_reporters import strip_control_chars

SUMMARY_LIMIT = 1_000_000
"""GitHub drops a step's summary if it is over 1 MiB."""

_MESSAGE_LIMIT = 4000
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(
    level: Literal["error", "warning", "notice"],
    message: str,
    *,
    title: str = "skillprobe",
    file: Path | None = None,
    line: int | None = None,
) -> None:
    """Write an annotation to stderr, which the runner reads too, and leave stdout to `--json`."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    inside = file and file.resolve().is_relative_to(workspace) and file.resolve().relative_to(workspace).as_posix()
    properties = {"file": inside, "line": inside and line, "title": title}
    listed = ",".join(
        f"{key}={strip_control_chars(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items() if value
    )
    print(
        f"::{level} {listed}::{strip_control_chars(message[:_MESSAGE_LIMIT]).translate(_IN_MESSAGE)}",
        file=sys.stderr,
        flush=True,
    )


def set_outputs(outputs: Mapping[str, str]) -> None:
    delimiter = f"skillprobe-{uuid.uuid4()}"
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{delimiter}\n{text}\n{delimiter}\n" for name, text in outputs.items()))


def summary_room() -> int:
    """Return the bytes left in the summary. An earlier command in the same step may have used some."""
    path = os.environ.get("GITHUB_STEP_SUMMARY", "")
    return max(SUMMARY_LIMIT - (os.path.getsize(path) if os.path.isfile(path) else 0), 0)


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", f"{markdown}\n")


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="replace", newline="\n") as file:
            file.write(text)
