"""What calls out of a container: a connection to a port of this machine's loopback, or a run of a host program."""

import contextlib
import socket
import threading
from collections.abc import Callable, Collection, Sequence

import msgspec
from msgspec import Struct

from skillprobe_containers.channel import Stream
from skillprobe_schema import HostCall

_PIECE_BYTES = 65536


class Connections:
    def __init__(self, ports: Collection[int]) -> None:
        self._ports = ports
        self.programs: list[Callable[[HostCall], int]] = []

    def serve(self, port: int, stream: Stream) -> None:
        try:
            with contextlib.suppress(OSError, msgspec.DecodeError, IndexError):
                if port in self._ports:
                    _forward(port, stream)
                elif port == 0:
                    call = _ContainerCall(stream)
                    call.send(exit=self.programs[call.program](call))
        finally:
            stream.send("eof")


def _forward(port: int, stream: Stream) -> None:
    with socket.create_connection(("127.0.0.1", port)) as outer:
        outer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def upward() -> None:
            with contextlib.suppress(OSError):
                while data := stream.receive():
                    outer.sendall(data)
                outer.shutdown(socket.SHUT_WR)

        threading.Thread(target=upward, daemon=True).start()
        # Closing tells the gateway that its caller has gone.
        while (data := outer.recv(_PIECE_BYTES)) and not stream.is_over:
            stream.send("data", data=data)


class _Greeting(Struct):
    program: int
    args: list[str]
    variables: list[str]


class _ContainerCall:
    """A run of `guest/call.js`, which speaks in lines of JSON."""

    def __init__(self, stream: Stream) -> None:
        self._stream, self._pending = stream, b""
        greeting = msgspec.json.decode(self._line(), type=_Greeting)
        self.program = greeting.program
        self.args: Sequence[str] = greeting.args
        self.variables: Collection[str] = greeting.variables

    def read(self) -> bytes:
        self.send(read=True)
        return msgspec.json.decode(self._line(), type=bytes)

    def write(self, stdout: bytes, stderr: bytes = b"") -> None:
        self.send(stdout=stdout, stderr=stderr)

    def send(self, **message: object) -> None:
        self._stream.send("data", data=msgspec.json.encode(message) + b"\n")

    def _line(self) -> bytes:
        while b"\n" not in self._pending:
            if not (data := self._stream.receive()):
                raise ConnectionResetError
            self._pending += data
        line, _, self._pending = self._pending.partition(b"\n")
        return line
