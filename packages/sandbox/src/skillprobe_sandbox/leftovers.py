"""Find out whether a line of shell leaves processes running, though they die with its confinement."""

import sys

from skillprobe_sandbox.processes import BARE_PYTHON
from skillprobe_sandbox.shell import shell

LEFT_RUNNING = "\n[it left a process running]\n"

# On Linux it adopts the command's orphans, which catches a daemon. Elsewhere it sees only the process group.
_WATCH = f"""
import os, sys, time
if sys.platform == "linux":
    import ctypes
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)
command = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, setpgroup=0, setsigdef=(13, 25))
code = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
try:
    for _ in range(10):
        if sys.platform != "linux":
            os.killpg(command, 0)
        while sys.platform == "linux" and os.waitpid(-1, os.WNOHANG)[0]:
            pass
        time.sleep(0.01)
    os.write(1, {LEFT_RUNNING.encode()!r})
except OSError:
    pass
os._exit(code if code >= 0 else 128 - code)
"""


def watched(line: str) -> list[str]:
    """A command that runs the line, and then prints `LEFT_RUNNING` if that is so. It needs `BARE_PYTHON`."""
    return [*([] if sys.platform == "win32" else [*BARE_PYTHON, "-c", _WATCH]), *shell(), line]
