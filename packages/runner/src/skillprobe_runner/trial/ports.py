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


@contextlib.contextmanager
def reserved(ports: Iterable[int], checkpoint: Callable[[], None]) -> Iterator[None]:
    """Wait until no other trial of this user's, in any run, has these ports."""
    # Runs that each have a TMPDIR of their own still share the ports.
    folder = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    with contextlib.ExitStack() as held:
        for port in sorted(set(ports)):  # In one order, so that no two trials wait for each other.
            held.enter_context(holding(Path(folder, f".skillprobe.{_user()}.port-{port}"), checkpoint))
        yield


def is_bound(port: int) -> bool:
    """Also for up to a minute after a server has ended, while its closed connections linger."""
    for family, address in LOOPBACKS:
        try:
            with socket.socket(family) as probe:
                probe.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def _user() -> str:
    if sys.platform == "win32":
        return getpass.getuser()
    return str(os.getuid())
