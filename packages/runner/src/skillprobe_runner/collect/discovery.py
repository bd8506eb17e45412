"""Turn the PATHs of a command into test files."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.collect.formats import TEST_SUFFIXES, YAML, Formats
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, Project
from skillprobe_schema import paths
from skillprobe_schema.problems import Problem

DEFAULT_FOLDER = "scenarios"

_NEVER_SEARCHED = {"node_modules", "__pycache__", "venv", CASSETTE_FOLDER}
_SEARCHED_THOUGH_HIDDEN = {".claude", ".agents", ".codex", ".gemini", ".opencode"}


class Candidate(Struct, frozen=True):
    path: Path
    named: bool
    """Meant as a test, so it must load. A file that was only come across is a test if its content says so."""


def discover(
    typed_paths: Sequence[str], project: Project, formats: Formats, problems: list[Problem]
) -> list[Candidate]:
    if typed_paths or project.scenario_paths:
        base = Path.cwd() if typed_paths else project.root
        patterns = typed_paths or project.scenario_paths
        found = [item for typed in patterns for item in _expand(typed, base, formats, problems)]
    else:
        found = list(search_folder(project.root / DEFAULT_FOLDER, formats, YAML))
    unique: dict[str, Candidate] = {}
    real_folder = functools.cache(os.path.realpath)
    for candidate in (Candidate(formats.main_file(item.path), item.named) for item in found):
        folder, name = os.path.split(candidate.path)
        is_link = os.path.islink(candidate.path)
        real = os.path.realpath(candidate.path) if is_link else os.path.join(real_folder(folder), name)
        if real not in unique or (candidate.named and not unique[real].named):
            unique[real] = candidate
    return list(unique.values())


def search_folder(top: Path, formats: Formats, suffixes: Sequence[str] = TEST_SUFFIXES) -> Iterator[Candidate]:
    seen = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_searched(name))
        holds_only_tests = folder == str(top) and top.name == DEFAULT_FOLDER
        for name in sorted(files):
            suffix = Path(name).suffix.lower()
            if formats.may_be_a_test(name, suffixes) and not name.startswith(".") and name != CONFIG_NAME:
                yield Candidate(Path(folder, name), holds_only_tests and suffix in YAML)


def is_searched(name: str) -> bool:
    return name in _SEARCHED_THOUGH_HIDDEN or not (name.startswith(".") or name in _NEVER_SEARCHED)


def _expand(typed: str, base: Path, formats: Formats, problems: list[Problem]) -> Iterator[Candidate]:
    pattern = os.path.expanduser(typed.replace("\\", "/").replace("\0", "\\0"))
    literal = Path(os.path.normpath(base / pattern))
    if os.path.exists(literal):
        matches = [literal]
    elif paths.is_glob(pattern):
        from wcmatch import glob

        names = glob.glob(pattern, root_dir=base, flags=glob.GLOBSTAR | glob.BRACE, limit=0)
        matches = sorted(Path(os.path.normpath(base / name)) for name in names)
        matches = [path for path in matches if path.is_dir() or formats.may_be_a_test(path.name)]
    else:
        matches = []
    if not matches:
        problems.append(Problem(message=f"`{typed}` matches no test file or folder. Tried {literal}."))
    for path in matches:
        if path.is_dir():
            yield from search_folder(path, formats)
        else:
            yield Candidate(path.parent.resolve() / path.name, named=path == literal or "**" not in pattern)
