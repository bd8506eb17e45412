"""Record what is in the workdir and HOME, to tell later what changed. Links are recorded, never followed."""

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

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
    known = previous.items if previous else {}
    items = {}
    for prefix, root in (("ws:", workdir), ("home:", home)):
        for name, path, status in _scan(prefix, root, skip=str(workdir)):
            items[name] = _describe(path, status, known.get(name))
    return Snapshot(items)


def _scan(prefix: str, root: Path, skip: str) -> Iterator[tuple[str, str, os.stat_result]]:
    # A command may have deleted a root, or put a link to somewhere else in its place.
    pending = [(prefix, str(root))] if root.is_dir() and root.resolve() == root else []
    while pending:
        name_prefix, folder = pending.pop()
        _grant(folder, os.lstat(folder).st_mode, stat.S_IRUSR | stat.S_IXUSR)
        with os.scandir(folder) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                is_folder = stat.S_ISDIR(status.st_mode)
                if is_folder and entry.path == skip:
                    continue
                yield name_prefix + entry.name, entry.path, status
                if is_folder:
                    pending.append((f"{name_prefix}{entry.name}/", entry.path))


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
    _grant(path, status.st_mode, stat.S_IRUSR)
    with open(path, "rb") as file:
        return Item("file", hashlib.file_digest(file, "sha256").hexdigest(), mode, status.st_size, stamp)


def _grant(path: str, mode: int, needed: int) -> None:
    """Taking away its owner's right to read must not hide a file from the record."""
    if mode & needed != needed:
        Path(path).chmod(stat.S_IMODE(mode) | needed)
