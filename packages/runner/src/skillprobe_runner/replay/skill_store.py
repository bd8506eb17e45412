"""The recorded skills' files, kept beside the cassettes once each by digest. A shallow clone has no other copy."""

import contextlib
import functools
import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_runner.inputs import SkillFile, skill_roots
from skillprobe_runner.project import CASSETTE_FOLDER, GitError, Project, git
from skillprobe_sandbox import Redactor
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest, write_atomically

STORE_FOLDER = "skill.files"
"""No skill's cassettes can have this folder, since their names hold no dot."""
MAX_KEPT_BYTES = 5_000_000
DEPENDENCY_FOLDERS = frozenset({".git", "node_modules", ".venv", "venv"})

_DIGEST = re.compile("[0-9a-f]{16}")
_NAMED_LISTS = re.compile(rf"^skill(?:_ignored)?: '?({_DIGEST.pattern})'?$", re.MULTILINE)
_IGNORED = ("--others", "--ignored", "--exclude-standard", "--directory")
_ATTRIBUTES = b"* -text linguist-generated\n"


class FileMark(Struct, frozen=True, array_like=True):
    digest: str
    executable: bool


Marks = dict[str, FileMark]
"""By the names of `skill_files`."""


def marks_of(files: Mapping[str, SkillFile]) -> Marks:
    return {name: FileMark(file.text_digest, file.executable) for name, file in sorted(files.items())}


def marks_digest(marks: Marks) -> str:
    return digest(_encoded(marks))


def ignored_names(scenario: Scenario, files: Mapping[str, SkillFile]) -> set[str]:
    """The files that may be the machine's, not the project's: dependencies, local settings, and what git ignores."""
    ignored = frozenset().union(*(_listed_by_git(root, _IGNORED) for root in skill_roots(scenario).values()))
    return {
        name
        for name, file in files.items()
        if _is_local(name.removeprefix(file.root)) or not ignored.isdisjoint((file.path, *file.path.parents))
    }


def unrecorded_names(scenario: Scenario, files: Mapping[str, SkillFile]) -> set[str]:
    """Those of `ignored_names` that git does not track. A vendored dependency is part of the skill."""
    roots = skill_roots(scenario).values()
    return {
        name
        for name in ignored_names(scenario, files)
        if not any(files[name].path in _listed_by_git(root) for root in roots)
    }


class SkillStore:
    def __init__(self, project: Project) -> None:
        self._cassettes = project.root / CASSETTE_FOLDER
        self._folder = self._cassettes / STORE_FOLDER

    def save(
        self, files: Mapping[str, SkillFile], marks: Marks, ignored: set[str], redactor: Redactor
    ) -> tuple[str, str]:
        """Keep the files, and return the digests of two lists: of those kept, and of those that a build has made."""
        own = {name: mark for name, mark in marks.items() if name not in ignored}
        built = {name: marks[name] for name in sorted(ignored) if _may_be_built(name.removeprefix(files[name].root))}
        for name in own:
            path = files[name].path
            if name.startswith("depends_on/") or _is_local(name.removeprefix(files[name].root)):
                continue
            if path.is_file() and path.stat().st_size <= MAX_KEPT_BYTES:
                data = path.read_bytes()
                if _content_digest(data) == own[name].digest and redactor.data(data) == data:
                    self._keep(data)
        if not (self._folder / ".gitattributes").exists():
            write_atomically(self._folder / ".gitattributes", _ATTRIBUTES)
        return self._keep(_encoded(own)), self._keep(_encoded(built)) if built else ""

    def read(self, name: str) -> bytes | None:
        """None if it is missing or damaged."""
        path = self._folder / name
        if not _DIGEST.fullmatch(name) or not path.is_file() or path.stat().st_size > 10 * MAX_KEPT_BYTES:
            return None
        data = path.read_bytes()
        return data if _content_digest(data) == name else None

    def marks(self, name: str) -> Marks | None:
        try:
            marks = msgspec.json.decode(self.read(name) or b"", type=Marks)
        except msgspec.DecodeError:
            return None
        # A cassette may come from a stranger, and a control's files are written under these names.
        written = [item for item in marks if not item.startswith("depends_on/")]
        folders = {str(folder) for item in written for folder in PurePosixPath(item).parents}
        is_unfit = any(".." in re.split(r"[/\\]", item) or "\0" in item or item in folders for item in written)
        return None if is_unfit else marks

    def drop_unused(self, older_than: float) -> None:
        """Delete what no cassette names. A newer file may be waiting for the cassette of a run that is going on."""
        used: set[str] = set()
        for path in self._cassettes.rglob(f"*{cassettes.SUFFIX}"):
            used.update(_NAMED_LISTS.findall(path.read_text("utf-8-sig", "replace")))
        used |= {mark.digest for name in used for mark in (self.marks(name) or {}).values()}
        for path in self._folder.glob("*"):
            if _DIGEST.fullmatch(path.name) and path.name not in used and path.lstat().st_mtime < older_than:
                path.unlink(missing_ok=True)
        if not used:
            with contextlib.suppress(OSError):
                (self._folder / ".gitattributes").unlink()
                self._folder.rmdir()

    def _keep(self, data: bytes) -> str:
        name = _content_digest(data)
        if self.read(name) is None:
            write_atomically(self._folder / name, data)
        else:
            os.utime(self._folder / name)
        return name


def _encoded(marks: Marks) -> bytes:
    lines = (
        msgspec.json.encode({os.fsencode(name).decode(errors="replace"): mark})[1:-1] for name, mark in marks.items()
    )
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def _content_digest(data: bytes) -> str:
    return digest(data if b"\0" in data else data.replace(b"\r\n", b"\n"))


def _is_local(name: str) -> bool:
    path = PurePosixPath(name)
    return not DEPENDENCY_FOLDERS.isdisjoint(path.parts) or path.name in (".env", ".env.local")


def _may_be_built(name: str) -> bool:
    return not _is_local(name) and not any(part.startswith(".") for part in PurePosixPath(name).parts)


@functools.lru_cache(maxsize=256)
def _listed_by_git(root: Path, options: tuple[str, ...] = ()) -> frozenset[Path]:
    """What `git ls-files` lists in the repository that holds `root`."""
    try:
        top = Path(git(root if root.is_dir() else root.parent, "rev-parse", "--show-toplevel")).resolve()
        return _listed_in(top, options)
    except GitError:
        return frozenset()


@functools.lru_cache(maxsize=16)
def _listed_in(top: Path, options: tuple[str, ...]) -> frozenset[Path]:
    return frozenset(top / name for name in git(top, "ls-files", *options, "-z").split("\0") if name)
