"""Start commands so that they, and all that they start, can be ended."""

import contextlib
import io
import os
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from skillprobe_sandbox.errors import SandboxError

MARKER_VARIABLE = "SKILLPROBE_SANDBOX"
BARE_PYTHON = (os.path.realpath(getattr(sys, "_base_executable", sys.executable)), "-I", "-S")

_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_EXIT_WAIT_SECONDS = 5
_DRAIN_SECONDS = 2
MAX_OUTPUT_BYTES = 1_000_000


class Output:
    """The end of what a command prints, read as it comes."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._tail = bytearray()
        self._reader = threading.Thread(target=self._keep_tail, args=(process.stdout,), daemon=True)
        self._reader.start()

    def text(self, *, has_ended: bool) -> str:
        if has_ended:
            self._reader.join(_DRAIN_SECONDS)
        return bytes(self._tail).decode("utf-8", "replace")

    def _keep_tail(self, pipe: io.BufferedReader) -> None:
        with pipe:
            while data := pipe.read1():
                self._tail += data
                del self._tail[:-MAX_OUTPUT_BYTES]


class Processes:
    """The commands of one sandbox. Safe to use from several threads."""

    def __init__(self, marker: str) -> None:
        self._marker = marker
        self._lock = threading.Lock()
        self._lifelines: dict[subprocess.Popen[bytes], int | None] = {}
        """For each command, the pipe whose closing tells its supervisor to kill it."""
        self._closed = False

    def refuse_if_closed(self) -> None:
        if self._closed:
            raise SandboxError("the sandbox has been stopped")

    def start(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: int | IO[bytes],
        stdout: int | IO[bytes],
        stderr: int | IO[bytes],
        pass_fds: Sequence[int] = (),
    ) -> "subprocess.Popen[bytes]":
        with self._lock, contextlib.ExitStack() as after_start, contextlib.ExitStack() as on_failure:
            self.refuse_if_closed()
            lifeline = None
            if sys.platform != "win32":
                child_end, lifeline = os.pipe()
                after_start.callback(os.close, child_end)
                on_failure.callback(os.close, lifeline)
                argv, pass_fds = [*BARE_PYTHON, _SUPERVISOR, str(child_end), *argv], [*pass_fds, child_end]
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, MARKER_VARIABLE: self._marker},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                # Out of the terminal's reach: Ctrl-C is for the owner to handle.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            on_failure.pop_all()
            self._lifelines[process] = lifeline
            return process

    def end(self, process: "subprocess.Popen[bytes]") -> None:
        """End one command and its descendants, if they still run, and wait for that."""
        with self._lock:
            was_tracked = process in self._lifelines
            lifeline = self._lifelines.pop(process, None)
        if was_tracked and sys.platform != "linux":
            self._kill_tree(process.pid)
        if lifeline is not None:
            os.close(lifeline)
        try:
            process.wait(_EXIT_WAIT_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
        # Only on Linux, and only if nothing killed it, has the supervisor dealt with every orphan.
        if was_tracked and (sys.platform != "linux" or process.returncode < 0):
            self._kill_marked()

    def end_all(self, *, permanently: bool = False) -> None:
        with self._lock:
            self._closed |= permanently
            running = list(self._lifelines)
        for process in running:
            self.end(process)

    def _kill_tree(self, pid: int) -> None:
        import psutil

        with contextlib.suppress(psutil.Error):
            root = psutil.Process(pid)
            if root.ppid() == os.getpid():
                for process in [*root.children(recursive=True), root]:
                    with contextlib.suppress(psutil.Error):
                        process.kill()

    def _kill_marked(self) -> None:
        """Kill every process that inherited this sandbox's marker variable."""
        import psutil

        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.environ().get(MARKER_VARIABLE) == self._marker:
                    process.kill()
