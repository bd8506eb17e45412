"""An agent's process, spoken to in JSON lines."""

import contextlib
import json
import os
import shutil
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, cast

from skillprobe_runner.store import parse_json
from skillprobe_schema import InputError, Workspace

_MAX_STDERR = 64_000


def find_program(name: str, variable: str) -> Path | None:
    """The program that the variable names, else the one on PATH."""
    typed = os.environ.get(variable, "").strip()
    found = shutil.which(os.path.expanduser(typed) if typed else name)
    if typed and not found:
        raise InputError(f"{variable} is `{typed}`, which is not a program that can be run")
    return Path(found).absolute() if found else None


def npm_program(name: str, title: str, package: str) -> Path:
    """Find an agent's executable, or raise `InputError` saying how to install it with npm."""
    variable = f"SKILLPROBE_{name.upper()}_BIN"
    if program := find_program(name, variable):
        return program
    raise InputError(f"{title} was not found. Put `{name}` on PATH (`npm install -g {package}`), or set {variable}.")


class AgentProcess:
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
        code = self._process.wait()
        self._drainer.join(1)
        said = self._stderr.decode("utf-8", "replace").strip()
        return f"exit code {code}: {said}" if said else f"exit code {code}"

    def _drain_stderr(self) -> None:
        with contextlib.suppress(OSError, ValueError):
            for line in cast(IO[bytes], self._process.stderr):
                if len(self._stderr) < _MAX_STDERR:
                    self._stderr += line
