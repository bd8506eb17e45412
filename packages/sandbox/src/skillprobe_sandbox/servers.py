"""A command that listens on a port for as long as its sandbox stands, and the way to that port.

With no network, each command has a loopback of its own. A few lines of Python then stay beside the server, and hand
out unconnected sockets. A socket belongs to the network in which it was made, so with one we can reach the server.
"""

import contextlib
import socket
import subprocess
import sys
import threading

from skillprobe_sandbox.processes import BARE_PYTHON, Output

LOOPBACKS = ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1"))
_ANSWER_SECONDS = 5

_HAND_OUT_SOCKETS = """
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as channel:
    if not os.fork():
        # Forked twice, so that a server which waits for all of its children does not wait for this.
        is_orphan = not os.fork()
        while is_orphan and (family := channel.recv(1)):
            try:
                with socket.socket(family[0]) as made:
                    socket.send_fds(channel, [b"."], [made.fileno()])
            except OSError:
                channel.send(b".")
        os._exit(0)
    os.wait()
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
os.execvp(sys.argv[2], sys.argv[2:])
"""


class SocketSource:
    """Makes sockets in the network of the command that `command_prefix` is put before."""

    def __init__(self) -> None:
        self._channel, self.child_socket = socket.socketpair()
        self._channel.settimeout(_ANSWER_SECONDS)
        self._lock = threading.Lock()

    def command_prefix(self) -> list[str]:
        return [*BARE_PYTHON, "-c", _HAND_OUT_SOCKETS, str(self.child_socket.fileno())]

    def make(self, family: int) -> socket.socket:
        if sys.platform != "linux":
            raise NotImplementedError("confinement needs Linux")
        with self._lock:
            self._channel.send(bytes([family]))
            descriptors = socket.recv_fds(self._channel, 1, 1, socket.MSG_CMSG_CLOEXEC)[1]
        if not descriptors:
            raise ConnectionRefusedError
        return socket.socket(fileno=descriptors[0])

    def close(self) -> None:
        self._channel.close()
        self.child_socket.close()


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int, source: SocketSource | None) -> None:
        self._process, self._port, self._source = process, port, source
        self._output = Output(process)

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""
        return self._process.poll()

    @property
    def output(self) -> str:
        """The last megabyte of stdout and stderr together, so far."""
        return self._output.text(has_ended=self.exit_code is not None)

    def is_listening(self) -> bool:
        return is_listening(self._port, self._source)

    def connect(self) -> socket.socket:
        return _connect(self._port, self._source)


def is_listening(port: int, source: SocketSource | None = None) -> bool:
    """On the loopback of the source's network, or else on the machine's."""
    try:
        with _connect(port, source) as connection:
            # With no listener, a socket that happens to be given that very port connects to itself.
            return bool(connection.getsockname()[1] != port)
    except OSError:
        return False


def _connect(port: int, source: SocketSource | None) -> socket.socket:
    for family, address in LOOPBACKS:
        with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
            made = on_failure.enter_context(source.make(family) if source else socket.socket(family))
            made.settimeout(_ANSWER_SECONDS)
            made.connect((address, port))
            made.settimeout(None)
            on_failure.pop_all()
            return made
    raise ConnectionRefusedError
