"""Keep Python from running the old code of a file that the agent has just edited.

Python trusts cached bytecode if its source has the same size and the same date in whole seconds. A real model is slow
enough for that. Recorded and scripted replies are not: they can write a file, run it and fix one character in a second.
"""

import contextlib
import itertools
import os
import stat
import sys
from pathlib import Path

_MAX_FOLDERS = 500
_DEPENDENCIES = ("node_modules", "site-packages")
_DATE_OFFSET = 8
"""In a .pyc file's header, after the version and the flags."""


def expire_stale_bytecode(workdir: Path) -> None:
    """The files stay, so that the agent sees the same listing. It is alive, so no link is followed."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError), contextlib.closing(os.fwalk(workdir)) as walk:  # type: ignore[type-var]
            for _, folders, _, folder in itertools.islice(walk, _MAX_FOLDERS):
                if "__pycache__" in folders:
                    with contextlib.suppress(OSError):
                        _expire_in(folder)
                folders[:] = [name for name in folders if name[0] != "." and name not in _DEPENDENCIES]


if sys.platform != "win32":

    def _expire_in(folder: int) -> None:
        with contextlib.ExitStack() as opened:
            cache = os.open("__pycache__", os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            opened.callback(os.close, cache)
            for name in (name for name in os.listdir(cache) if name.endswith(".pyc")):
                with contextlib.suppress(OSError):
                    source = os.stat(f"{name.partition('.')[0]}.py", dir_fd=folder, follow_symlinks=False)
                    if _may_pass_for_fresh(os.stat(name, dir_fd=cache, follow_symlinks=False), source):
                        file = os.open(name, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=cache)
                        opened.callback(os.close, file)
                        os.pwrite(file, bytes(4), _DATE_OFFSET)


def _may_pass_for_fresh(cached: os.stat_result, source: os.stat_result) -> bool:
    is_own_file = stat.S_ISREG(cached.st_mode) and cached.st_nlink == 1
    return is_own_file and cached.st_mtime_ns <= source.st_mtime_ns and int(cached.st_mtime) == int(source.st_mtime)
