"""An agent's process, spoken to in JSON lines."""

import contextlib
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, cast

from skillprobe_schema.problems import InputError
from skillprobe_schema.storage import parse_json
from skillprobe_schema.workspaces import Workspace

_MAX_STDERR = 64_000


def find_program(name: str, variable: str) -> Path | None:
    """The program that the variable names, else the one on PATH."""
    typed = os.environ.get(variable, "").strip()
    found = shutil.which(os.path.expanduser(typed) if typed else name)
    if typed and not found:
        raise InputError(f"{variable} is `{typed}`, which is not a program that can be run")
    return Path(found).absolute() if found else None


def npm_program(name: str, title: str, package: str) -> Path:
    """Find an agent's executable in `SKILLPROBE_<NAME>_BIN` or on PATH, or raise `InputError` saying how to get it."""
    variable = f"SKILLPROBE_{name.upper()}_BIN"
    if program := find_program(name, variable):
        return program
    raise InputError(f"{title} was not found. Put `{name}` on PATH (`npm install -g {package}`), or set {variable}.")


class AgentProcess:
    """An agent's process in a workspace, spoken to in JSON lines. Writing to one that has died does nothing."""

    def __init__(self, workspace: Workspace, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self._process = workspace.spawn(argv, env=env)
        self._stdin = cast(IO[bytes], self._process.stdin)
        self._stderr = b""
        self._drainer = threading.Thread(target=self._drain_stderr, daemon=True)
        self._drainer.start()

    def send(self, message: Mapping[str, Any]) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def write(self, data: bytes) -> None:
        # If it has died, the end of its output says more than a broken pipe does.
        with contextlib.suppress(OSError, ValueError):
            self._stdin.write(data)
            self._stdin.flush()

    def close_input(self) -> None:
        with contextlib.suppress(OSError):
            self._stdin.close()

    def events(self) -> Iterator[dict[str, Any]]:
        """Yield events until the output ends. Lines that are not JSON objects, such as a banner, are skipped."""
        for line in cast(IO[bytes], self._process.stdout):
            with contextlib.suppress(ValueError):
                event = parse_json(line)
                if isinstance(event, dict):
                    yield event

    def exit_report(self) -> str:
        """Wait for its end, and word its exit code and what it printed on stderr."""
        code = self._process.wait()
        self._drainer.join(1)
        said = self._stderr.decode("utf-8", "replace").strip()
        return f"exit code {code}: {said}" if said else f"exit code {code}"

    def _drain_stderr(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            for line in cast(IO[bytes], self._process.stderr):
                if len(self._stderr) < _MAX_STDERR:
                    self._stderr += line
