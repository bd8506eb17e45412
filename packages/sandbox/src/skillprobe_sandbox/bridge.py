"""Let a command that has no network reach chosen loopback ports.

A few lines of Python run first inside its network namespace. They listen on those ports there, hand the listening
sockets out to us, and become the command. We then relay each connection to the same port of the real loopback,
or to the server of the sandbox's own that has that port.
"""

import contextlib
import socket
import sys
import threading
from collections.abc import Callable, Mapping, Sequence

from skillprobe_sandbox.processes import BARE_PYTHON
from skillprobe_sandbox.servers import Server

_OPEN_PORTS = """
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as channel:
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in sys.argv[2].split(",")]
    socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execvp(sys.argv[3], sys.argv[3:])
"""


class Bridge:
    def __init__(self, ports: Sequence[int], servers: Mapping[int, Server]) -> None:
        self._ports, self._servers = list(dict.fromkeys([*ports, *servers])), servers
        self._channel, self.child_socket = socket.socketpair()
        self._sockets = [self._channel]
        self._closed = False
        self._lock = threading.Lock()
        _in_background(self._receive_listeners)

    def command_prefix(self) -> list[str]:
        return [*BARE_PYTHON, "-c", _OPEN_PORTS, str(self.child_socket.fileno()), ",".join(map(str, self._ports))]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            sockets, self._sockets = self._sockets, []
        for connection in (self.child_socket, *sockets):
            # Closing alone would not wake a thread that is blocked on the socket.
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            connection.close()

    def _close_later(self, connection: socket.socket) -> socket.socket:
        with self._lock:
            self._sockets.append(connection)
            is_closed = self._closed
        if is_closed:
            self.close()
        return connection

    def _receive_listeners(self) -> None:
        if sys.platform != "linux":
            raise NotImplementedError("confinement needs Linux")
        descriptors = socket.recv_fds(self._channel, 1, len(self._ports), socket.MSG_CMSG_CLOEXEC)[1]
        for descriptor, port in zip(descriptors, self._ports, strict=False):
            _in_background(self._accept, self._close_later(socket.socket(fileno=descriptor)), port)

    def _accept(self, listener: socket.socket, port: int) -> None:
        while True:
            inner = self._close_later(listener.accept()[0])
            try:
                server = self._servers.get(port)
                outer = self._close_later(server.connect() if server else socket.create_connection(("127.0.0.1", port)))
            except OSError:
                inner.close()
                continue
            _in_background(_relay, inner, outer)


def _relay(inner: socket.socket, outer: socket.socket) -> None:
    with inner, outer:
        upward = _in_background(_pump, inner, outer)
        with contextlib.suppress(OSError):
            _pump(outer, inner)
        upward.join()


def _pump(source: socket.socket, destination: socket.socket) -> None:
    destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        while data := source.recv(65536):
            destination.sendall(data)
    finally:
        destination.shutdown(socket.SHUT_WR)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    def until_closed() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    thread = threading.Thread(target=until_closed, daemon=True)
    thread.start()
    return thread
