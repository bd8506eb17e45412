"""Record what is in the workdir and HOME, to tell later what changed. Links are recorded, never followed."""

import contextlib
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from skillprobe_sandbox.permissions import granted, open_without_atime, scan

ChangeKind = Literal["added", "modified", "deleted"]

MAX_READ_BYTES = 1_000_000_000
"""A larger file is not read, and counts as changed when its size or date does."""
_BLOCK = 1 << 18


class Item(NamedTuple):
    kind: Literal["file", "folder", "link", "other"]
    content: str
    """A file's SHA-256 (empty if it is too large to read), or a link's target."""
    mode: int
    size: int
    stamp: tuple[int, int, int]
    """Inode and times: while they stand, the file need not be read again."""


@dataclass(frozen=True)
class Snapshot:
    """The files of a sandbox at one moment."""

    items: dict[str, Item]
    """By `ws:` or `home:` path."""

    def changes_since(self, before: "Snapshot") -> dict[str, ChangeKind]:
        """The files and links that were added, modified or deleted, sorted by path. A new date alone is no change."""
        old, new = before._contents(), self._contents()
        return {
            path: "added" if path not in old else "deleted" if path not in new else "modified"
            for path in sorted(old.keys() | new.keys())
            if old.get(path) != new.get(path)
        }

    def _contents(self) -> dict[str, tuple[object, ...]]:
        return {
            path: (*item[:4], item.stamp[:2]) if item.size > MAX_READ_BYTES else item[:3]
            for path, item in self.items.items()
            if item.kind != "folder"
        }


def take_snapshot(
    workdir: Path, home: Path, previous: Snapshot | None = None, checkpoint: Callable[[], None] = lambda: None
) -> Snapshot:
    """The workdir lies inside HOME. `checkpoint` is called all along, and raises to give up."""
    known = previous.items if previous else {}
    items = {}
    with contextlib.ExitStack() as restore:
        for name, entry in named_entries(workdir, home, restore):
            checkpoint()
            items[name] = _describe(entry.path, entry.stat(follow_symlinks=False), known.get(name), checkpoint)
    return Snapshot(items)


def named_entries(workdir: Path, home: Path, restore: contextlib.ExitStack) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Everything in the workdir and HOME, by `ws:` or `home:` path."""
    in_workdir, in_home = f"{workdir}{os.sep}", f"{home}{os.sep}"
    # A command may have deleted a root, or put a link to somewhere else in its place.
    for entry in scan(home, restore) if home.is_dir() and not home.is_symlink() else ():
        if entry.path != str(workdir) or not entry.is_dir(follow_symlinks=False):
            prefix, root = ("ws:", in_workdir) if entry.path.startswith(in_workdir) else ("home:", in_home)
            yield prefix + entry.path.removeprefix(root).replace(os.sep, "/"), entry


def blocks(file: BinaryIO, checkpoint: Callable[[], None]) -> Iterator[bytes]:
    while block := file.read(_BLOCK):
        checkpoint()
        yield block


def _describe(path: str, status: os.stat_result, known: Item | None, checkpoint: Callable[[], None]) -> Item:
    mode, stamp = stat.S_IMODE(status.st_mode), (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    if stat.S_ISDIR(status.st_mode):
        return Item("folder", "", mode, 0, stamp)
    if stat.S_ISLNK(status.st_mode):
        return Item("link", os.readlink(path), 0, 0, stamp)  # the target as written
    if not stat.S_ISREG(status.st_mode):
        return Item("other", "", mode, 0, stamp)
    if known and (known.stamp, known.size, known.mode) == (stamp, status.st_size, mode):
        return known
    if status.st_size > MAX_READ_BYTES:
        return Item("file", "", mode, status.st_size, stamp)
    digest = hashlib.sha256()
    with granted(path, stat.S_IRUSR), open(path, "rb", opener=open_without_atime) as file:
        for block in blocks(file, checkpoint):
            digest.update(block)
    return Item("file", digest.hexdigest(), mode, status.st_size, stamp)
