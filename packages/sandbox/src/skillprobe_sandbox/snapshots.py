"""Record what is in the workdir and HOME, to tell later what changed. Links are recorded, never followed."""

import contextlib
import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from skillprobe_sandbox.permissions import granted, open_without_atime, scan

ChangeKind = Literal["added", "modified", "deleted"]


class Item(NamedTuple):
    kind: Literal["file", "folder", "link", "other"]
    content: str
    """A file's SHA-256, or a link's target."""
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

    def _contents(self) -> dict[str, tuple[str, str, int]]:
        return {path: item[:3] for path, item in self.items.items() if item.kind != "folder"}


def take_snapshot(workdir: Path, home: Path, previous: Snapshot | None = None) -> Snapshot:
    """The workdir lies inside HOME."""
    known = previous.items if previous else {}
    items = {}
    in_workdir, in_home = f"{workdir}{os.sep}", f"{home}{os.sep}"
    with contextlib.ExitStack() as restore:
        # A command may have deleted a root, or put a link to somewhere else in its place.
        for entry in scan(home, restore) if home.is_dir() and not home.is_symlink() else ():
            if entry.path == str(workdir) and entry.is_dir(follow_symlinks=False):
                continue
            prefix, root = ("ws:", in_workdir) if entry.path.startswith(in_workdir) else ("home:", in_home)
            name = prefix + entry.path.removeprefix(root).replace(os.sep, "/")
            items[name] = _describe(entry.path, entry.stat(follow_symlinks=False), known.get(name))
    return Snapshot(items)


def _describe(path: str, status: os.stat_result, known: Item | None) -> Item:
    mode, stamp = stat.S_IMODE(status.st_mode), (status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    if stat.S_ISDIR(status.st_mode):
        return Item("folder", "", mode, 0, stamp)
    if stat.S_ISLNK(status.st_mode):
        return Item("link", os.readlink(path), 0, 0, stamp)  # the target as written
    if not stat.S_ISREG(status.st_mode):
        return Item("other", "", mode, 0, stamp)
    if known and (known.stamp, known.size, known.mode) == (stamp, status.st_size, mode):
        return known
    with granted(path, stat.S_IRUSR), open(path, "rb", opener=open_without_atime) as file:
        return Item("file", hashlib.file_digest(file, "sha256").hexdigest(), mode, status.st_size, stamp)
