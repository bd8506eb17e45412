"""A host program for a workspace on this machine: a Python script that calls a socket beside it."""

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO

import msgspec

from skillprobe_runner.stubs import client
from skillprobe_schema import HostCall

_MAX_LINE_BYTES = 20_000_000


class SocketProgram:
    def __init__(self, folder: Path, answer: Callable[[HostCall], int]) -> None:
        self.script, self._answer = folder / "client.py", answer
        self.files = (self.script, folder / client.SOCKET_NAME)
        self._listener: socket.socket | None = None

    def open(self) -> None:
        if sys.platform == "win32":
            raise NotImplementedError("this needs a POSIX system")
        folder = self.script.parent
        self.script.write_bytes(Path(client.__file__).read_bytes())
        self._listener = listener = socket.socket(socket.AF_UNIX)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # A socket's address holds only about 100 bytes.
            near = f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else folder
            listener.bind(f"{near}/{client.SOCKET_NAME}")
        finally:
            os.close(descriptor)
        listener.listen(socket.SOMAXCONN)
        # Not every system wakes `accept` when the socket is closed.
        listener.settimeout(0.5)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    def _accept(self, listener: socket.socket) -> None:
        while listener.fileno() >= 0:
            with contextlib.suppress(OSError):
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError, msgspec.DecodeError), connection, connection.makefile("rb") as incoming:
            call = _SocketCall(connection, incoming)
            call.send(self._answer(call))


class _SocketCall:
    def __init__(self, connection: socket.socket, incoming: IO[bytes]) -> None:
        self._connection, self._incoming = connection, incoming
        self.args, self.variables = msgspec.json.decode(self._line(), type=tuple[list[str], list[str]])

    def read(self) -> bytes:
        self.send("read")
        return msgspec.json.decode(self._line(), type=str).encode(client.BYTES_AS_TEXT)

    def write(self, stdout: bytes, stderr: bytes = b"") -> None:
        self.send([data.decode(client.BYTES_AS_TEXT) for data in (stdout, stderr)])

    def send(self, order: object) -> None:
        self._connection.sendall(msgspec.json.encode(order) + b"\n")

    def _line(self) -> bytes:
        line = self._incoming.readline(_MAX_LINE_BYTES)
        if not line.endswith(b"\n"):
            raise ConnectionResetError
        return line
