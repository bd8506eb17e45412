"""What the agent's run did to the workdir and HOME."""

import os
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from skillprobe_runner.checks import Ignoring, exemption
from skillprobe_runner.trial.diffs import Diffs
from skillprobe_sandbox.copying import FIXED_TIME
from skillprobe_sandbox.permissions import open_file
from skillprobe_sandbox.snapshots import Item, Snapshot, take_snapshot
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Change
from skillprobe_schema.files import FileEntry, Files
from skillprobe_schema.workspaces import Workspace

TimeLimit = Callable[[], Callable[[], None]]
"""Gives a new checkpoint, which raises once a look at the files has taken too long or is no longer wanted."""


def _empty_folders(snapshot: Snapshot, missing_from: Snapshot) -> list[str]:
    parents = {path.rpartition("/")[0] for path in snapshot.items}
    folders = (path for path, item in snapshot.items.items() if item.kind == "folder" and path.startswith("ws:"))
    return [path for path in folders if path not in parents and path not in missing_from.items]


class FileChangeTracker:
    """Compares the workdir and HOME with how they were when it was made."""

    def __init__(self, workspace: Workspace, agent: Agent, time_limit: TimeLimit) -> None:
        self._workspace, self._agent, self._time_limit = workspace, agent, time_limit
        self._before = self.after = take_snapshot(workspace.workdir, workspace.home, None, time_limit())
        self._diffs = Diffs(self._before, self.read)

    def finish(self) -> tuple[list[Change], Files]:
        self.after = take_snapshot(self._workspace.workdir, self._workspace.home, self._before, self._time_limit())
        kinds = self.after.changes_since(self._before)
        entries = {path: self._entry(path, item) for path, item in self.after.items.items()}
        files = Files(entries, self._open, self._agent.own_paths)
        ignored = Ignoring(files).root
        changes = [
            Change(path, kind, exemption(path, self._agent), ignored=ignored(path)) for path, kind in kinds.items()
        ]
        self._diffs.add_to(changes, self.after, self._time_limit())
        return changes, files

    def start_over(self) -> None:
        """Count changes from the last `finish` on."""
        self._before, self._diffs = self.after, Diffs(self.after, self.read)

    def redated(self) -> list[str]:
        """What `changes` leaves out of the workdir: files with only a new date, and empty folders that came or went."""
        before = self._before.items
        folders = [*_empty_folders(self._before, self.after), *_empty_folders(self.after, self._before)]
        return [path for path in folders if not exemption(f"{path}/any", self._agent)] + [
            path
            for path, item in self.after.items.items()
            if item.kind == "file" and path.startswith("ws:") and path in before and before[path][:3] == item[:3]
            if before[path].stamp[1] != item.stamp[1] and not exemption(path, self._agent)
        ]

    def read(self, path: str) -> bytes:
        with self._open(path) as file:
            return file.read()

    def _open(self, path: str) -> BinaryIO:
        root, _, rest = path.partition(":")
        return open_file(self._workspace.home if root == "home" else self._workspace.workdir, rest)

    def _location(self, path: str) -> Path:
        root, _, rest = path.partition(":")
        return (self._workspace.home if root == "home" else self._workspace.workdir) / rest

    def _entry(self, path: str, item: Item) -> FileEntry:
        if item.kind != "link":
            return FileEntry(item.kind, item.content or None)
        workspace = self._workspace
        folder = workspace.inside(self._location(path).parent).replace("\\", "/")
        target = posixpath.normpath(posixpath.join(folder, item.content))
        for prefix, root in (("ws:", workspace.workdir), ("home:", workspace.home)):
            inside = workspace.inside(root).replace("\\", "/")
            if f"{target}/".startswith(f"{inside}/"):
                return FileEntry("link", prefix + target[len(inside) + 1 :])
        tmp = workspace.inside(workspace.tmp).replace("\\", "/")
        on_machine = workspace.tmp / target[len(tmp) + 1 :] if target.startswith(f"{tmp}/") else target
        return FileEntry("link", None, to_file=os.path.exists(on_machine) and not os.path.isdir(on_machine))


def opened_files(folder: Path) -> list[str] | None:
    """By their access times, which were set far back when they were installed. None where that cannot tell."""
    # Without O_NOATIME our own snapshots would have opened them all.
    if not hasattr(os, "O_NOATIME"):
        return None
    files = (Path(above, name) for above, _, names in os.walk(folder) for name in names)
    opened = [file.relative_to(folder).as_posix() for file in files if file.lstat().st_atime > FIXED_TIME]
    # Every agent reads SKILL.md, so if it is not among them, this file system keeps no access times.
    return sorted(name for name in opened if "__pycache__" not in name) if "SKILL.md" in opened else None
