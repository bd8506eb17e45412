"""One container, and the streams that its stdin and stdout carry. Nothing else is sure to cross a virtual machine.

Each line is a JSON message with the id of its stream. `guest/relay.js` is the other end. A trial may be root there,
so what it sends is no more trusted than any of the trial's output.
"""

import contextlib
import itertools
import logging
import os
import queue
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from typing import IO, Any, cast

import msgspec
from msgspec import Struct

from skillprobe_containers.engine import ContainerEngine, Mount, new_name
from skillprobe_containers.environment import engine_env
from skillprobe_schema import Unmeasured

_MAX_LINE_BYTES = 1_000_000
_ANSWER_SECONDS = 120
_EXIT_SECONDS = 30
# As process 1, the shell reaps orphans, which Node.js would not.
_START = 'unset NODE_OPTIONS; "$@"; exit'
_log = logging.getLogger(__name__)


class Event(Struct):
    id: int
    kind: str
    """`open`, `data`, `stderr`, `eof`, or `done`, which is a stream's last. We add `lost`."""
    data: bytes = b""
    number: int = 0
    flag: bool = False
    error: str = ""


class Stream:
    """A command, a connection or a question."""

    def __init__(self, channel: "Channel", number: int, on_event: Callable[[Event], None] | None = None) -> None:
        self._channel, self._number = channel, number
        self.events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self.is_over = False
        self._on_event = on_event or self.events.put

    def on_event(self, event: Event) -> None:
        self.is_over |= event.kind in ("done", "lost")
        self._on_event(event)

    def send(self, kind: str, **details: Any) -> None:
        self._channel.send({"id": self._number, "kind": kind, **details})

    def receive(self) -> bytes:
        """A connection's next piece, which is empty at its end."""
        event = self.events.get()
        if event.kind != "data":
            self.events.put(event)
        return event.data


class Channel:
    def __init__(
        self,
        engine: ContainerEngine,
        image_id: str,
        relay: Sequence[str],
        mounts: Sequence[Mount],
        flags: Sequence[str],
        on_connection: Callable[[int, Stream], None],
    ) -> None:
        """`on_connection` gets a thread of its own, and the port that was called, or 0 for a host program."""
        self._engine, self._on_connection = engine, on_connection
        self._name = new_name()
        self._streams: dict[int, Stream] = {}
        self._numbers = itertools.count(1)
        self._lock, self._writing = threading.Lock(), threading.Lock()
        self._is_lost = False
        self._complaints = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        argv = engine.run_command(
            image_id, [_START, "sh", *relay], mounts, ["--interactive", f"--name={self._name}", *flags]
        )
        _log.debug("starting a container: %s", [engine.program, *argv])
        # When we end, however that happens, its stdin closes, the relay ends, and the engine removes the container.
        self._process = subprocess.Popen(
            [engine.program, *argv],
            env=engine_env(os.environ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._complaints,
            start_new_session=True,
        )
        self._stdin = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._read, daemon=True).start()

    def open(self, kind: str, on_event: Callable[[Event], None] | None = None, **details: Any) -> Stream:
        """`on_event` is called on the reader's thread, so it must neither wait nor send."""
        with self._lock:
            number = next(self._numbers)
            self._streams[number] = stream = Stream(self, number, on_event)
            if self._is_lost:
                stream.on_event(Event(number, "lost"))
        stream.send(kind, **details)
        return stream

    def ask(self, kind: str, **details: Any) -> Event:
        try:
            return self.checked(self.open(kind, **details).events.get(timeout=_ANSWER_SECONDS))
        except queue.Empty:
            raise Unmeasured("crash", f"the container gave no answer within {_ANSWER_SECONDS} s") from None

    def checked(self, event: Event) -> Event:
        if event.kind == "lost":
            raise Unmeasured("crash", self.last_words)
        if event.error:
            raise Unmeasured("crash", f"in the container, {event.error}")
        return event

    @property
    def last_words(self) -> str:
        said = ""
        with contextlib.suppress(ValueError):  # It has been closed.
            self._complaints.seek(0)
            said = self._complaints.read(2000).decode(errors="replace").strip()
        return f"the container ended early: {said or 'it was killed, or ran out of memory'}"

    def send(self, message: dict[str, Any]) -> None:
        line = msgspec.json.encode(message) + b"\n"
        with self._writing, contextlib.suppress(OSError, ValueError):  # The reader tells each stream of the loss.
            self._stdin.write(line)
            self._stdin.flush()

    def close(self) -> None:
        """Return once the container is gone."""
        threading.Thread(target=self._close_stdin, daemon=True).start()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        if self._process.returncode != 0:
            self._engine.remove(self._name)
            self._process.kill()
            self._process.wait()
        self._complaints.close()

    def _close_stdin(self) -> None:
        with self._writing, contextlib.suppress(OSError):
            self._stdin.close()

    def _read(self) -> None:
        decoder = msgspec.json.Decoder(Event)
        with cast(IO[bytes], self._process.stdout) as lines, contextlib.suppress(msgspec.DecodeError):
            while line := lines.readline(_MAX_LINE_BYTES):
                self._deliver(decoder.decode(line))
        with self._lock:
            self._is_lost = True
            for number, stream in self._streams.items():
                stream.on_event(Event(number, "lost"))

    def _deliver(self, event: Event) -> None:
        with self._lock:
            if event.kind == "open" and event.id < 0:
                self._streams[event.id] = opened = Stream(self, event.id)
                threading.Thread(target=self._on_connection, args=(event.number, opened), daemon=True).start()
            elif stream := (self._streams.pop if event.kind == "done" else self._streams.get)(event.id, None):
                stream.on_event(event)
