"""Which files are not the agent's own work: dependencies, `.git`, and what git ignores.

The rules are read here, since git would obey a config that the agent may have written, and there may be no repository.
"""

import contextlib
from typing import TYPE_CHECKING

from skillprobe_schema import Files, Unmeasured, paths

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_FOLDERS = frozenset({".git", "node_modules", "site-packages", "bower_components", "__pycache__"})
_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")
"""A folder that holds one of these is a virtual environment, or a build tool's cache."""


class Ignoring:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._rules: dict[str, GitIgnoreSpec | None] = {}
        self._folders: dict[str, bool] = {}

    def root(self, path: str) -> str | None:
        """The outermost ignored folder that holds the path, else the path if it is ignored itself."""
        lineage = paths.lineage(path)
        for depth, folder in enumerate(lineage[1:-1], 1):
            if folder not in self._folders:
                self._folders[folder] = self._is_ignored(folder, lineage[:depth], is_folder=True)
            if self._folders[folder]:
                return folder
        is_folder = path in self._files.entries and self._files.entries[path].kind == "folder"
        return path if len(lineage) > 1 and self._is_ignored(path, lineage[:-1], is_folder=is_folder) else None

    def _is_ignored(self, path: str, above: list[str], *, is_folder: bool) -> bool:
        is_marked = is_folder and any(f"{path}/{mark}" in self._files.entries for mark in _MARKS)
        if is_marked or (is_folder and paths.split(path)[1][-1] in _FOLDERS):
            return True
        # The nearest file with a rule for the path decides. HOME's own is not the workdir's.
        for folder in reversed(above):
            if rules := self._rules_of(folder):
                said = rules.check_file(path[len(folder) :].lstrip("/") + "/" * is_folder).include
                if said is not None:
                    return said
            if _inside(folder, ".git") in self._files.entries:
                break
        return False

    def _rules_of(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._rules:
            lines = [*self._lines(_inside(folder, ".git/info/exclude")), *self._lines(_inside(folder, ".gitignore"))]
            self._rules[folder] = _compiled(lines) if lines else None
        return self._rules[folder]

    def _lines(self, path: str) -> list[str]:
        if path in self._files.entries and self._files.entries[path].kind == "file":
            with contextlib.suppress(Unmeasured, OSError):
                text = self._files.read_bytes(path).decode("utf-8-sig", "surrogateescape")
                return [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
        return []


def _inside(folder: str, name: str) -> str:
    return folder + name if folder in ("ws:", "home:") else f"{folder}/{name}"


def _compiled(lines: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    rules = GitIgnoreSpec([])
    for line in lines:
        with contextlib.suppress(Exception):  # Git, too, passes over a line that it cannot read.
            rules += GitIgnoreSpec.from_lines([line])
    return rules
