"""Reach files whose owner's rights a command has taken away, and leave their modes as they were."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

LIST = stat.S_IRUSR | stat.S_IXUSR


@contextlib.contextmanager
def granted(path: str | Path, rights: int) -> Iterator[None]:
    status = os.lstat(path)
    mode = stat.S_IMODE(status.st_mode)
    if mode & rights == rights or stat.S_ISLNK(status.st_mode):
        yield
        return
    os.chmod(path, mode | rights)
    try:
        yield
    finally:
        os.chmod(path, mode)


def read_file(root: Path, name: str) -> bytes:
    with open_file(root, name) as file:
        return file.read()


def open_file(root: Path, name: str) -> BinaryIO:
    path = root / name
    with contextlib.ExitStack() as restore:
        for folder in reversed(Path(name).parents):
            restore.enter_context(granted(root / folder, LIST))
        restore.enter_context(granted(path, stat.S_IRUSR))
        return open(path, "rb", opener=open_without_atime)


def scan(root: Path, restore: contextlib.ExitStack, rights: int = LIST) -> Iterator[os.DirEntry[str]]:
    """Every entry under `root`, links not followed. Each folder has `rights` until `restore` is closed."""
    pending = [str(root)]
    while pending:
        folder = pending.pop()
        restore.enter_context(granted(folder, rights))
        with os.scandir(folder) as listing:
            entries = list(listing)
        pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        yield from entries


def open_without_atime(path: str, flags: int) -> int:
    """Open a file without updating its access time, which shows what the command itself has read."""
    try:
        return os.open(path, flags | getattr(os, "O_NOATIME", 0))
    except PermissionError:  # Only a file's owner may ask for that.
        return os.open(path, flags)
