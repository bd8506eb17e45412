"""This machine's ports, which the trials that have a network take in turn."""

import contextlib
import errno
import getpass
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from skillprobe_sandbox.locks import holding
from skillprobe_sandbox.servers import LOOPBACKS
from skillprobe_schema import Unmeasured

# Only on Linux does a listener on every address keep us from binding loopback.
_ADDRESSES = (
    LOOPBACKS if sys.platform == "linux" else (*LOOPBACKS, (socket.AF_INET, "0.0.0.0"), (socket.AF_INET6, "::"))
)


@contextlib.contextmanager
def reserved(ports: Iterable[int], checkpoint: Callable[[], None]) -> Iterator[None]:
    """Wait until no other trial of this user's, in any run, has these ports."""
    user = getpass.getuser() if sys.platform == "win32" else os.getuid()
    with contextlib.ExitStack() as held:
        for port in sorted(set(ports)):  # In one order, so that no two trials wait for each other.
            held.enter_context(holding(Path(tempfile.gettempdir(), f".skillprobe.{user}.port-{port}"), checkpoint))
        yield


def refuse_if_taken(port: int) -> None:
    """Otherwise a stranger's answers would pass for the service's."""
    if _is_in_use(port, reuse=sys.platform != "win32"):
        step = "Stop that program, or give the service another port."
        raise Unmeasured("unsupported", f"port {port} is already in use on this machine, and not by a trial. {step}")


def is_lingering(port: int) -> bool:
    """For a minute after a server ends, its closed connections keep out one that does not set SO_REUSEADDR."""
    return _is_in_use(port, reuse=False)


def _is_in_use(port: int, *, reuse: bool) -> bool:
    for family, address in _ADDRESSES:
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, reuse)
                probe.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False
