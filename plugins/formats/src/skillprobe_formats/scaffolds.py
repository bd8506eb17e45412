"""Run a case's scaffold script among its suite's files, which are gone again before the agent starts."""

import os
import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import Path

from skillprobe_runner.collect import read_text
from skillprobe_runner.project import CASSETTE_FOLDER
from skillprobe_runner.store import walk
from skillprobe_schema import Fixture

_FOLDER = ".skillprobe-scaffold"
_NOT_SHARED = ("results", "mocks", "README.md", "node_modules", CASSETTE_FOLDER)
_MAX_SCRIPT_BYTES = 200_000


class Scaffold:
    def __init__(self, script: Path, case: Path, case_files: Collection[str], own_parts: Collection[str]) -> None:
        """`case_files` mark a case's folder, and `own_parts` are what in it defines the test."""
        self._script, self._case, self._case_files, self._own_parts = script, case, case_files, own_parts

    def within_case(self, copies: list[tuple[Path, str]]) -> Fixture:
        """With only the files beside the script."""
        return self._fixture(copies, self._case, self._beside(self._case))

    def within_suite(self, copies: list[tuple[Path, str]], suite: Path) -> Fixture:
        """With the files that belong to no case too, and those of any case that a script names."""
        entries = list(self._entries(suite)) if suite != self._case else []
        cases, shared = [path for path in entries if path.is_dir()], [path for path in entries if not path.is_dir()]
        beside = self._beside(self._case)
        said = "\n".join(_text(path) for path in (self._script, *beside, *shared) if path.is_file())
        named = [case for case in cases if case != self._case and re.search(rf"/{re.escape(case.name)}(?![\w-])", said)]
        # File by file, since tests in a copied folder would be taken for data, and not run.
        borrowed = [top / name for case in named for top in self._beside(case) for name in _files(top)]
        return self._fixture(copies, suite, [*beside, *shared, *borrowed])

    def _fixture(self, copies: list[tuple[Path, str]], top: Path, given: list[Path]) -> Fixture:
        def place(path: Path) -> str:
            return f"{_FOLDER}/{path.relative_to(top).as_posix()}"

        command = f"bash ~/{shlex.quote(place(self._script))} && rm -r ~/{_FOLDER}"
        copies = [*copies, *((path, f"home:{place(path)}") for path in given)]
        return Fixture(tuple(copies), {f"home:{place(self._script)}": read_text(self._script)}, setup=(command,))

    def _beside(self, case: Path) -> list[Path]:
        return sorted(path for path in case.iterdir() if path.name not in self._own_parts and path != self._script)

    def _entries(self, folder: Path) -> Iterator[Path]:
        """The cases' folders under a folder, and the files that lie in none of them."""
        for path in sorted(folder.iterdir()):
            is_clutter = path.name in (".git", ".skillprobe", ".venv", ".DS_Store", "__pycache__")
            if is_clutter or (path.name in _NOT_SHARED and folder in self._case.parents):
                continue
            if os.path.isfile(path) or self._is_case(path):
                yield path
            elif path.is_symlink():
                yield from (path / name for name in _files(path))
            elif path.is_dir():
                yield from self._entries(path)

    def _is_case(self, path: Path) -> bool:
        return any(os.path.isfile(path / name) for name in self._case_files)


def _files(top: Path) -> list[str]:
    return [name for name, real in walk(top) if real.is_file()] if os.path.exists(top) else []


def _text(file: Path) -> str:
    with file.open("rb") as opened:
        start = opened.read(_MAX_SCRIPT_BYTES)
    return start.decode(errors="replace") if file.suffix in (".sh", ".bash", ".py") or start.startswith(b"#!") else ""
