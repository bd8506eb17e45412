"""Find the folders that a test file names."""

import functools
import os
from collections.abc import Callable
from pathlib import Path

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.plugins import is_plugin, read_plugin
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.documents import Line, Node
from skillprobe_schema.problems import InputError
from skillprobe_schema.skills import Plugin, Skill


def is_skill(folder: Path) -> bool:
    return os.path.isfile(os.path.join(folder, "SKILL.md"))


def nearest_skill(file: Path, root: Path) -> Skill | None:
    return next((skill_at(folder, root) for folder in file.parents if is_skill(folder)), None)


def chosen_skill(typed: str, root: Path) -> Skill:
    """The skill that `--skill` names."""
    folder = Path(os.path.abspath(os.path.expanduser(typed.replace("\\", "/").removesuffix("SKILL.md") or ".")))
    if not is_skill(folder):
        raise InputError(f"--skill: `{typed}` is not a folder with a SKILL.md. Tried {folder}.")
    return skill_at(folder.parent.resolve() / folder.name, root)


def line_of(node: Node, *keys: str) -> int:
    for key in keys:
        node = node.get(key) or node
    return node.key_line or node.line


class Locator:
    """A relative path is tried against the file's folder, then the project's root. Problems go to the decoder."""

    def __init__(self, folder: Path, root: Path, decoder: Decoder) -> None:
        self._folder, self.root, self.decoder = folder, root, decoder

    def bases(self, line: int) -> tuple[Path, Path]:
        """A path that came from defaults means what it would in their file."""
        return line.file.parent if isinstance(line, Line) else self._folder, self.root

    def skill(self, typed: str, name: str | None, line: int) -> Skill | None:
        folder_typed = typed.removesuffix("SKILL.md") or "."
        folder = self._find(folder_typed, line, "a folder with a SKILL.md", is_skill)
        return (Skill(folder, name) if name else skill_at(folder, self.root)) if folder else None

    def plugin(self, typed: str, line: int, bringing: Skill | None = None) -> Plugin | None:
        folder = self._find(typed, line, "a plugin folder", is_plugin)
        try:
            return read_plugin(folder, self.root, bringing) if folder else None
        except InputError as error:
            self.decoder.problems += error.problems
            return None

    def fixture(self, typed: str, line: int) -> Path | None:
        return self._find(typed, line, "a file or folder", os.path.exists)

    def file(self, typed: str, line: int) -> Path | None:
        return self._find(typed, line, "a file", os.path.isfile)

    def folder(self, typed: str, line: int) -> Path | None:
        return self._find(typed, line, "a folder", os.path.isdir)

    def _find(self, typed: str, line: int, wanted: str, fits: Callable[[Path], bool]) -> Path | None:
        tried = _candidate_paths(
            os.path.expanduser(typed.replace("\\", "/").replace("\0", "\\0")), *map(str, self.bases(line))
        )
        hits = [candidate for candidate in tried if fits(candidate)]
        if not hits:
            self.decoder.error(line, f"`{typed}` is not {wanted}. Tried {' and '.join(map(str, tried))}.")
        elif len(hits) > 1 and not hits[0].samefile(hits[1]):
            self.decoder.error(line, f"`{typed}` could be {hits[0]} or {hits[1]}. Rename one, or start with `../`.")
        else:
            return hits[0]
        return None


@functools.lru_cache(maxsize=256)
def _candidate_paths(path: str, *bases: str) -> tuple[Path, ...]:
    return tuple(dict.fromkeys(Path(os.path.normpath(os.path.join(base, path))) for base in bases))
