"""A command that runs in a container, as this machine sees it."""

import contextlib
import os
import queue
import subprocess
import threading
from dataclasses import dataclass
from typing import Any

from skillprobe_containers.channel import Channel, Event

_MAX_OUTPUT_BYTES = 1_000_000
_KILL_SECONDS = 30
_LOST = 125


@dataclass(frozen=True)
class Ending:
    exit_code: int
    output: str
    timed_out: bool
    left_running: bool


class ContainerCommand:
    """One with no input, of whose output the end is kept."""

    def __init__(self, channel: Channel, start: dict[str, Any], port: int = 0) -> None:
        """One with a `port` is a server."""
        self._channel, self._port = channel, port
        self._tail, self._last, self._has_ended = bytearray(), Event(0, "lost"), threading.Event()
        self._stream = channel.open("start", self._note, **start, isServer=bool(port))

    @property
    def exit_code(self) -> int | None:
        return _exit_code(self._last) if self._has_ended.is_set() else None

    @property
    def output(self) -> str:
        return bytes(self._tail).decode("utf-8", "replace")

    def is_listening(self) -> bool:
        return self.exit_code is None and self._channel.ask("knock", port=self._port).flag

    def finish(self, timeout: float | None) -> Ending:
        """Raises `Unmeasured` if the container was lost, since that says nothing of the command."""
        if timed_out := not self._has_ended.wait(timeout):
            self._stream.send("kill")
            self._has_ended.wait(_KILL_SECONDS)
        last = self._channel.checked(self._last)
        return Ending(last.number, self.output, timed_out, last.flag)

    def _note(self, event: Event) -> None:
        self._tail += event.data
        del self._tail[:-_MAX_OUTPUT_BYTES]
        if event.kind in ("done", "lost"):
            self._last = event
            self._has_ended.set()


class ContainerProcess(subprocess.Popen[bytes]):
    """A `Popen` with real pipes, but no process on this machine. An `exec` of the engine's would be slow to start."""

    def __init__(self, channel: Channel, start: dict[str, Any]) -> None:
        self.args, self.returncode, self._channel = start["argv"], None, channel
        # `communicate` reads these.
        self.text_mode, self._input, self._communication_started = False, None, False
        self._has_ended = threading.Event()
        self._pieces: dict[str, queue.SimpleQueue[bytes]] = {"data": queue.SimpleQueue(), "stderr": queue.SimpleQueue()}
        self._stream = channel.open("start", self._note, **start, hasPipes=True)
        self.stdout, self.stderr = (open(_pipe_from(pieces), "rb") for pieces in self._pieces.values())  # noqa: SIM115
        inward, ours = os.pipe()
        self.stdin = open(ours, "wb")  # noqa: SIM115
        threading.Thread(target=self._pass_input, args=(inward,), daemon=True).start()

    def poll(self) -> int | None:
        return self.returncode if self._has_ended.is_set() else None

    def wait(self, timeout: float | None = None) -> int:
        if not self._has_ended.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout or 0)
        return self.returncode or 0

    def send_signal(self, sig: int) -> None:
        self._stream.send("kill", signal=int(sig))

    def close_pipes(self) -> None:
        for pipe in (self.stdin, self.stdout, self.stderr):
            with contextlib.suppress(OSError):
                if pipe:
                    pipe.close()

    def _note(self, event: Event) -> None:
        if event.kind in self._pieces:
            self._pieces[event.kind].put(event.data)
        elif event.kind in ("done", "lost"):
            self.returncode = _exit_code(event)
            self._pieces["stderr"].put((self._channel.last_words if event.kind == "lost" else event.error).encode())
            for pieces in self._pieces.values():
                pieces.put(b"")
            self._has_ended.set()

    def _pass_input(self, pipe: int) -> None:
        with open(pipe, "rb", buffering=0) as incoming:
            while data := incoming.read(65536):
                self._stream.send("data", data=data)
        self._stream.send("eof")


def _exit_code(last: Event) -> int:
    return _LOST if last.kind == "lost" or last.error else last.number


def _pipe_from(pieces: "queue.SimpleQueue[bytes]") -> int:
    """A thread fills it, so that a reader who is slow holds up no other stream."""
    readable, writable = os.pipe()

    def fill() -> None:
        with contextlib.suppress(OSError), open(writable, "wb") as pipe:
            while data := pieces.get():
                pipe.write(data)
                pipe.flush()

    threading.Thread(target=fill, daemon=True).start()
    return readable
