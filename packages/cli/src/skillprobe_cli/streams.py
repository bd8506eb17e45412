"""Standard streams that never raise, so a command finishes its work whatever becomes of its output."""

import io
import os
import select
import sys
from typing import Any, TextIO


class GuardedOutput(io.FileIO):
    """Drops all that follows a failed write."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._error: OSError | None = None

    def write(self, data: Any) -> int:
        while self._error is None:
            try:
                if (written := super().write(data)) is not None:
                    return written
                select.select([], [self], [])  # Whoever shares the pipe has made it non-blocking.
            except OSError as error:
                self._error = error
        return len(data)

    def finish(self) -> OSError | None:
        """Why output was lost. A reader that closed the pipe has had all it wants."""
        sys.stdout.flush()
        return None if isinstance(self._error, BrokenPipeError) else self._error


def guard_streams() -> GuardedOutput:
    """Replace stdout and stderr with guarded UTF-8 streams, and return stdout's guard."""
    for descriptor in (0, 1, 2):
        try:
            os.fstat(descriptor)
        except OSError:
            # Left closed, its number would go to the next file that is opened.
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    stdout, stderr = GuardedOutput(1), GuardedOutput(2)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.FileIO(0, closefd=False), "utf-8")
    sys.stdout, sys.stderr = _replacement(sys.stdout, stdout), _replacement(sys.stderr, stderr)
    return stdout


def _replacement(stream: TextIO | None, output: GuardedOutput) -> TextIO:
    if stream and os.name == "nt" and output.isatty():
        return stream  # Only Python's own stream can write Unicode to the console.
    by_line = getattr(stream, "line_buffering", False) or getattr(stream, "write_through", False)
    return io.TextIOWrapper(io.BufferedWriter(output), "utf-8", "backslashreplace", line_buffering=by_line)
