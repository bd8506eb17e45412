"""Copy a skill's folder so that its links work as they do in place, and none leads back to the original."""

import os
import posixpath
import shutil
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from skillprobe_sandbox.copying import copy_entry, kept_entries, walk

_COMPANIONS = ".linked"
_SCRIPT_SUFFIXES = frozenset({".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl"})


@dataclass
class Layout:
    """What a copy is made of, by names relative to its top."""

    copied: dict[str, Path] = field(default_factory=dict)
    """Folders and files, with their real paths. A folder comes before what it holds."""
    links: dict[str, str] = field(default_factory=dict)
    """Each link, with the relative path that it holds."""
    unfollowed: dict[str, str] = field(default_factory=dict)
    """Links that cannot be followed, each with the reason."""
    outside_scripts: list[Path] = field(default_factory=list)
    """Scripts elsewhere that links lead to. They may need the files beside them."""

    @property
    def is_plain(self) -> bool:
        """Whether it is just what resolving every link would give."""
        return not self.links and not self.unfollowed

    def write(self, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        for name, real in self.copied.items():
            copy_entry(real, destination / name)
        for name, target in self.links.items():
            (link := destination / name).unlink(missing_ok=True)
            try:
                link.symlink_to(target)
            except OSError:  # Windows lets few users make links.
                if (link.parent / target).is_file():
                    copy_entry(link.parent / target, link)


def lay_out(source: Path, exclude: frozenset[Path] = frozenset(), companions: Collection[Path] = ()) -> Layout:
    """A link to something in the copy stays a link, and whatever else a link leads to is copied in its place.

    A script in one of the `companions` is brought along with that whole folder. All paths given but `source` are real.
    """
    return _Planner(source.resolve(), exclude, companions).plan()


def restore_links(
    copy: Path,
    source: Path,
    exclude: frozenset[Path],
    companions: Collection[Path],
    moved: Callable[[Path], Path] = Path,
) -> None:
    """In a copy made with links resolved, put back each of the source's links whose target there is still its equal.

    `moved` says where a companion's file is to be found for this copy.
    """
    layout = lay_out(source, exclude, companions)
    for name, target in layout.links.items():
        link, named = copy / name, posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        is_companion = named.startswith(f"{_COMPANIONS}/") and named in layout.copied
        wanted = moved(layout.copied[named]) if is_companion else copy / named
        if not link.parent.is_dir() or (os.path.lexists(link) and _contents(link) != _contents(wanted)):
            continue
        # One that is not there was added since, unless it is of a kind that no such copy can hold.
        if os.path.lexists(link) or name in layout.unfollowed or link.is_relative_to(wanted):
            shutil.rmtree(link) if link.is_dir() else link.unlink(missing_ok=True)
            link.symlink_to(target if wanted == copy / named else wanted)


def _contents(path: Path) -> dict[str, bytes]:
    return {name: real.read_bytes() for name, real in walk(path) if real.is_file()}


class _Planner:
    def __init__(self, top: Path, exclude: frozenset[Path], companions: Collection[Path]) -> None:
        self._top, self._exclude, self._companions = top, exclude, companions
        self._layout = Layout()
        self._names: dict[Path, str] = {}
        self._waiting: list[tuple[str, Path, Path]] = []

    def plan(self) -> Layout:
        self._add("", self._top)
        while self._waiting:
            # Folders first, since a linked file may lie in one of them.
            links, self._waiting = sorted(self._waiting, key=lambda link: not os.path.isdir(link[2])), []
            for name, link, real in links:
                self._follow(name, link, real)
        return self._layout

    def _add(self, name: str, real: Path) -> None:
        self._layout.copied[name] = real
        self._names.setdefault(real, name)
        for entry, target in self._entries(name, real):
            below = posixpath.join(name, entry.name)
            if entry.is_symlink():
                self._waiting.append((below, Path(entry.path), target))
            elif entry.is_dir() or entry.is_file():
                self._add(below, target)

    def _entries(self, name: str, real: Path) -> Iterator[tuple[os.DirEntry[str], Path]]:
        for entry, target in kept_entries(real, self._exclude, self._top) if real.is_dir() else ():
            # A companion is no second skill, and brings no repository or secrets along.
            if not (name.startswith(f"{_COMPANIONS}/") and (entry.name == "SKILL.md" or entry.name.startswith("."))):
                yield entry, target

    def _follow(self, name: str, link: Path, real: Path) -> None:
        layout = self._layout
        if not os.access(real, os.R_OK):
            layout.unfollowed[name] = "leads to what cannot be read" if os.path.exists(real) else "points to nothing"
            # It may be waiting for a file that the skill makes.
            if not os.path.lexists(real) and real.is_relative_to(self._top):
                self._link(name, real.relative_to(self._top).as_posix())
        elif link.name == "SKILL.md" and real.is_file():
            layout.copied[name] = real  # Not every agent loads a skill whose SKILL.md is a link.
        elif real in self._names or self._bring_companion(real):
            self._link(name, self._names[real])
        elif self._top.is_relative_to(real):
            layout.unfollowed[name] = "leads back to a folder that holds it"
        elif real.is_dir() or real.is_file():
            layout.outside_scripts += [real] * _is_script(real)
            self._add(name, real)

    def _bring_companion(self, real: Path) -> bool:
        if real.parent not in self._companions or real.parent in self._names or not _is_script(real):
            return False
        self._layout.copied.setdefault(_COMPANIONS, self._top)
        name = f"{_COMPANIONS}/{real.parent.name}"
        while name in self._layout.copied:
            name += "-"
        self._add(name, real.parent)
        return real in self._names

    def _link(self, name: str, target: str) -> None:
        self._layout.links[name] = posixpath.relpath(f"/{target}", posixpath.dirname(f"/{name}"))


def _is_script(real: Path) -> bool:
    if not real.is_file():
        return False
    with real.open("rb") as file:
        return real.suffix in _SCRIPT_SUFFIXES or file.read(2) == b"#!"
