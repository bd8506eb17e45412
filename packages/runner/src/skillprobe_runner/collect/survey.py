"""What there is in a project, whatever a run selects. What git ignores is left out, since a clone lacks it."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable
from pathlib import Path

from skillprobe_runner.collect.checkouts import is_checkout, named_as_called
from skillprobe_runner.collect.defaults import DEFAULTS_NAMES, defaults_in
from skillprobe_runner.collect.discovery import is_searched
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.project import CONFIG_NAME, GitError, Project, git
from skillprobe_schema.scenario import Scenario

_MAX_ENTRIES = 100_000
"""Without a config the project is the current folder, which may be a whole disk. The nearest come first."""


class ProjectFiles:
    def __init__(self, project: Project) -> None:
        self._project = project

    def skills_called(self, name: str) -> list[Path]:
        """The real paths of the skills whose folders have this name."""
        found = self._skill_folders.get(name, [])
        return list(dict.fromkeys(path.resolve() for path in (self._tracked(found) if len(found) > 1 else found)))

    def has_defaults(self) -> bool:
        """Whether any scenario may start from keys that are not in its own file."""
        root = self._project.root
        files = [root / CONFIG_NAME, *(Path(folder, name) for folder, name in self._files if name in DEFAULTS_NAMES)]
        return any(defaults_in(file.parent, root).layers for file in files)

    @functools.cached_property
    def skills(self) -> list[Path]:
        return self._tracked([Path(folder) for folder, name in self._files if name == "SKILL.md"])

    @functools.cached_property
    def _skill_folders(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        for folder in (Path(folder) for folder, name in self._files if name == "SKILL.md"):
            if not is_checkout(folder, self._project.root):
                by_name.setdefault(folder.name, []).append(folder)
        return by_name

    @functools.cached_property
    def _files(self) -> list[tuple[str, str]]:
        files: list[tuple[str, str]] = []
        waiting, left = deque([str(self._project.root)]), _MAX_ENTRIES
        while waiting and left > 0:
            with contextlib.suppress(OSError), os.scandir(folder := waiting.popleft()) as listing:
                for entry in sorted(listing, key=lambda entry: entry.name):
                    left -= 1
                    if entry.is_dir():
                        waiting += _to_search(entry, self._project.root)
                    elif not entry.name.startswith(".") and entry.name != CONFIG_NAME:
                        files.append((folder, entry.name))
        return files

    def _tracked(self, found: list[Path]) -> list[Path]:
        return [path for path in found if self._ignored.isdisjoint((path, *path.parents))]

    @functools.cached_property
    def _ignored(self) -> set[Path]:
        root = self._project.root
        try:
            listed = git(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        except GitError:
            return set()
        return {root / name for name in listed.split("\0") if name} - {root}


def _to_search(folder: os.DirEntry[str], root: Path) -> list[str]:
    """Of a hidden folder only its `skills/`, and of links only those to a skill."""
    if folder.is_symlink():
        is_above = Path(folder.path).parent.resolve().is_relative_to(os.path.realpath(folder.path))
        return [folder.path] * (os.path.isfile(os.path.join(folder.path, "SKILL.md")) and not is_above)
    if is_searched(Path(folder.path), root):
        return [folder.path]
    return [os.path.join(folder.path, "skills")] * folder.name.startswith(".")


class Survey(ProjectFiles):
    def __init__(self, project: Project, formats: Formats, load: Callable[[list[Path]], list[Scenario]]) -> None:
        super().__init__(project)
        self._formats, self._load = formats, load

    @functools.cached_property
    def scenarios(self) -> list[Scenario]:
        formats = self._formats
        files = (Path(folder, name) for folder, name in self._files if formats.may_be_a_test(name))
        tests = dict.fromkeys(formats.main_file(file) for file in files if formats.looks_like_a_test(file))
        return [named_as_called(item, self._project.root) for item in self._load(self._tracked(list(tests)))]
