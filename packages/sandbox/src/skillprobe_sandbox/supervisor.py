"""Run one command, and leave none of its descendants alive. Started as a script, on POSIX systems.

Usage: supervisor.py LIFELINE_FD COMMAND [ARG...]

The lifeline is a pipe that only our starter can write to, so it closes even when that process is killed outright.
On Linux this process adopts every orphan below it, which catches children that call `setsid` or fork twice.
It imports as little as it can, since each command waits for it to start.
"""

import _thread
import os
import sys

SIGKILL, SIGPIPE, SIGXFSZ = 9, 13, 25
PR_SET_CHILD_SUBREAPER = 36


def children() -> list[int]:
    found, own = [], os.getpid()
    for name in os.listdir("/proc") if sys.platform == "linux" else []:
        try:
            if name.isdigit():
                with open(f"/proc/{name}/stat", "rb") as status:
                    if int(status.read().rpartition(b")")[2].split()[1]) == own:
                        found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def kill(pid: int) -> None:
    try:  # noqa: SIM105 - contextlib is slow to import
        os.kill(pid, SIGKILL)
    except OSError:
        pass


def watch(lifeline: int, command: int) -> None:
    os.read(lifeline, 1)
    kill(-command)


def end_descendants() -> None:
    if sys.platform == "win32":
        raise NotImplementedError("this needs a POSIX system")
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in children():
                    kill(pid)
                os.waitpid(-1, 0)
    except ChildProcessError:
        return


def main() -> int:
    if sys.platform == "win32":
        raise NotImplementedError("this needs a POSIX system")
    lifeline, argv = int(sys.argv[1]), sys.argv[2:]
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    try:
        command = os.posix_spawnp(argv[0], argv, os.environ, setpgroup=0, setsigdef=(SIGPIPE, SIGXFSZ))
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
        return 127
    # Our copies would keep the command's pipes open after it has closed them.
    os.close(0)
    os.close(1)
    _thread.start_new_thread(watch, (lifeline, command))
    while (ended := os.wait())[0] != command:
        pass
    kill(-command)
    end_descendants()
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(main())
