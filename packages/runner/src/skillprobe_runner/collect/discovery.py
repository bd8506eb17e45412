"""Turn the PATHs of a command into test files."""

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.collect.defaults import DEFAULTS_NAMES
from skillprobe_runner.collect.formats import TEST_SUFFIXES, YAML, Formats
from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, Project
from skillprobe_schema import paths
from skillprobe_schema.problems import Problem

DEFAULT_FOLDER = "scenarios"

_NEVER_SEARCHED = {"node_modules", "__pycache__", ".git"}
_USUALLY_CLUTTER = {"venv", CASSETTE_FOLDER}
_SEARCHED_THOUGH_HIDDEN = {".claude", ".agents", ".codex", ".gemini", ".opencode"}


class Candidate(Struct, frozen=True):
    path: Path
    named: bool
    """Meant as a test, so it must load. A file that was only come across is a test if its content says so."""


class Search:
    """Finds the files to load, and notes all that it could not or did not look at."""

    def __init__(self, formats: Formats) -> None:
        self._formats = formats
        self.problems: list[Problem] = []
        self.passed_over: list[Path] = []
        """Files whose names are not those of tests, and hidden folders."""
        self.places: list[Path] = []
        """The files and folders that the PATHs matched."""
        self.is_project_wide = False
        """Whether nothing said where the tests are."""
        self.covers_project = False
        """Whether the project's root was searched, named or not."""

    def candidates(self, typed_paths: Sequence[str], project: Project) -> list[Candidate]:
        if typed_paths:
            found = [item for typed in typed_paths for item in self._expand(typed, Path.cwd(), project.root)]
            return self._main_files(found)
        found = self.configured(project)
        # A home, or a whole disk, is no project.
        if found or self.problems or project.scenario_paths or Path.home().resolve().is_relative_to(project.root):
            return found
        self.is_project_wide, self.passed_over = True, []
        return self._main_files(self._whole_project(project.root))

    def configured(self, project: Project) -> list[Candidate]:
        """Those that the config names, or else those in the default folder."""
        found = [item for typed in project.scenario_paths for item in self._expand(typed, project.root, project.root)]
        if not project.scenario_paths and os.path.lexists(default := project.root / DEFAULT_FOLDER):
            found += self.folder(default, YAML)
        return self._main_files(found)

    def _main_files(self, found: Iterable[Candidate]) -> list[Candidate]:
        found = [item for item in found if item.path.name not in DEFAULTS_NAMES]  # A shell's `*.yaml` names it too.
        return _once_each(Candidate(self._formats.main_file(item.path), item.named) for item in found)

    def folder(self, top: Path, suffixes: Sequence[str] = TEST_SUFFIXES) -> Iterator[Candidate]:
        seen = set()
        for folder, folders, files in os.walk(top, followlinks=True, onerror=self._cannot_read):
            here = Path(folder)
            place = (os.path.realpath(folder), _owner(here))
            if place in seen or not self._can_enter(folder):
                folders.clear()
                continue
            seen.add(place)
            self.passed_over += (here / name for name in folders if _is_hidden(name))
            folders[:] = sorted(name for name in folders if is_searched(here / name, top))
            holds_only_tests = here == top and top.name == DEFAULT_FOLDER
            for name in sorted(name for name in files if not name.startswith(".") and name != CONFIG_NAME):
                if self._formats.may_be_a_test(name, suffixes):
                    yield Candidate(here / name, holds_only_tests and Path(name).suffix.lower() in YAML)
                else:
                    self.passed_over.append(here / name)

    def _whole_project(self, root: Path) -> list[Candidate]:
        """With the skills and suites of hidden folders, such as `.github/skills`."""
        self.covers_project, start = True, len(self.passed_over)
        found = list(self.folder(root))
        passed_over = self.passed_over[start:]
        for hidden in [path for path in passed_over if _is_hidden(path.name) and path.name not in _NEVER_SEARCHED]:
            inside = [hidden / name for name in ("skills", *sorted(self._formats.suite_folders))]
            for folder in [hidden] if hidden.parent.name == "skills" else filter(os.path.isdir, inside):
                found += self.folder(folder)
        return [Candidate(_without_links(item.path, root), item.named) for item in found]

    def _expand(self, typed: str, base: Path, root: Path) -> Iterator[Candidate]:
        pattern = os.path.expanduser(typed.replace("\\", "/").replace("\0", "\\0"))
        literal = Path(os.path.normpath(base / pattern))
        matches = [literal] if os.path.exists(literal) else self._glob(pattern, base) if paths.is_glob(pattern) else []
        if not matches:
            self.problems.append(Problem(message=f"`{typed}` matches no test file or folder. Tried {literal}."))
        self.places += matches
        for path in matches:
            if os.path.isdir(path):
                yield from self._whole_project(path) if path == root else self.folder(path)
            else:
                yield Candidate(path.parent.resolve() / path.name, named=path == literal or "**" not in pattern)

    def _glob(self, pattern: str, base: Path) -> list[Path]:
        from wcmatch import glob

        def matching(pattern: str) -> list[Path]:
            names = glob.glob(pattern, root_dir=base, flags=glob.GLOBSTAR | glob.BRACE, limit=0)
            return sorted(Path(os.path.normpath(base / name)) for name in names)

        # A glob takes a folder on its way that cannot be read for an empty one.
        parts = pattern.split("/")
        on_the_way = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
        for folder in {path for start in filter(paths.is_glob, on_the_way) for path in matching(start)}:
            if os.path.isdir(folder):
                self._can_enter(str(folder))
        found = matching(pattern)
        self.passed_over += (path for path in found if not os.path.exists(path))
        return [path for path in found if os.path.isdir(path) or self._formats.may_be_a_test(path.name)]

    def _can_enter(self, folder: str) -> bool:
        try:
            os.scandir(os.path.join(folder, ".")).close()
        except OSError as error:
            self._cannot_read(error)
            return False
        return True

    def _cannot_read(self, error: OSError) -> None:
        message = f"cannot read this folder, so any tests in it would be missed: {error.strerror}"
        self.problems.append(Problem(file=os.path.normpath(error.filename), message=message))


def search_folder(top: Path, formats: Formats) -> Iterator[Candidate]:
    return Search(formats).folder(top)


def _without_links(file: Path, root: Path) -> Path:
    """Skills are often linked into a folder such as `.agents/skills`. Their tests go by where they really are."""
    real = file.parent.resolve()
    is_same = real != file.parent and real.is_relative_to(root) and _owner(real) == _owner(file.parent)
    return real / file.name if is_same else file


def _once_each(candidates: Iterable[Candidate]) -> list[Candidate]:
    """A file that several links lead to is one test, unless they put it into different skills."""
    unique: dict[tuple[str, str | None], Candidate] = {}
    first_owner: dict[str, str] = {}
    real_folder, owner_of = functools.cache(os.path.realpath), functools.cache(lambda folder: _owner(Path(folder)))
    for candidate in candidates:
        folder, name = os.path.split(candidate.path)
        is_link = os.path.islink(candidate.path)
        real = os.path.realpath(candidate.path) if is_link else os.path.join(real_folder(folder), name)
        owner = owner_of(folder)
        key = (real, owner if owner and first_owner.setdefault(real, owner) != owner else None)
        if key not in unique or (candidate.named and not unique[key].named):
            unique[key] = candidate
    return list(unique.values())


def _owner(folder: Path) -> str | None:
    """The real folder of the skill that holds this one."""
    return next((os.path.realpath(up) for up in (folder, *folder.parents) if is_skill(up)), None)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") and name not in _SEARCHED_THOUGH_HIDDEN


def is_searched(folder: Path, top: Path) -> bool:
    if folder.parts[-2:] == (".claude", "worktrees"):
        return False
    if folder.name in _USUALLY_CLUTTER and not is_skill(folder):
        is_clutter = os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder.with_name(CONFIG_NAME))
        return not is_clutter and DEFAULT_FOLDER in (top.name, *folder.relative_to(top).parts)
    return not _is_hidden(folder.name) and folder.name not in _NEVER_SEARCHED
