"""Find what the programs on PATH need in order to run, without uncovering the folders that they are installed in."""

import functools
import os
import threading
from collections.abc import Iterator
from pathlib import Path

# Of an installation's folder only these are shown. `~/.cargo`, for one, also holds a registry token.
_PARTS = ("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "ssl", "conf", "pkg", "src")
_SHIM_PARTS = ("shims", "bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", "lib")
_MAX_LINK_HOPS = 40


_search_lock = threading.Lock()


def needed_paths(
    folders: tuple[Path, ...], programs: tuple[Path, ...], visible: tuple[Path, ...], hidden: tuple[Path, ...]
) -> tuple[list[Path], list[Path]]:
    """Paths to show so that `programs`, and those in `folders`, run, and folders that need only exist.

    No path to show is or holds a `hidden` folder. The others are those that a path leaves again by `..`.
    """
    with _search_lock:  # So that sandboxes which start together share one search.
        return _search(folders, programs, visible, hidden)


def without_dots(path: Path, passed: set[Path]) -> Path:
    """The same place as an absolute path with no `..`. Each folder that a `..` leaves is added to `passed`."""
    plain = Path("/")
    for part in path.absolute().parts[1:]:
        if part == "..":
            passed.add(plain)
        # After a link, `..` is the parent of its target.
        plain = Path(os.path.realpath(plain)).parent if part == ".." else plain / part
    return plain


@functools.lru_cache(maxsize=16)
def _search(
    folders: tuple[Path, ...], programs: tuple[Path, ...], visible: tuple[Path, ...], hidden: tuple[Path, ...]
) -> tuple[list[Path], list[Path]]:
    finder = _Finder(visible, hidden)
    for folder in filter(os.path.isdir, folders):
        finder.add_folder(without_dots(folder, finder.passed))
    for program in programs:
        finder.add_program(program)
    found = finder.found
    return sorted(path for path in found if not any(parent in found for parent in path.parents)), sorted(finder.passed)


class _Finder:
    def __init__(self, visible: tuple[Path, ...], hidden: tuple[Path, ...]) -> None:
        self.found: set[Path] = set()
        self.passed: set[Path] = set()
        self._visible, self._hidden = visible, hidden
        self._scanned: set[Path] = set()
        self._user_prefix = (Path.home() / ".local").resolve()

    def add_folder(self, folder: Path) -> None:
        if folder in self._scanned or not os.path.isdir(folder):
            return
        self._scanned.add(folder)
        if any(private.is_relative_to(folder.resolve()) for private in self._hidden):
            return
        self._add_installation(folder)
        self.add_folder(folder.resolve())
        is_system = self._is_visible(folder)
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return
        for entry in entries:
            # A system folder's own links stay inside the system, but /usr/local/bin often leads out of it.
            if not is_system or (entry.is_symlink() and "local" in folder.parts):
                self.add_program(Path(entry.path))

    def add_program(self, program: Path) -> None:
        if not os.path.isfile(program):
            return
        for hop in _link_chain(program, self.passed):
            if self._is_visible(hop):
                continue
            self._add(hop)
            if "node_modules" in hop.parts:
                self._add(Path(*hop.parts[: hop.parts.index("node_modules") + 1]))
            elif hop.parent.name in ("bin", "sbin", "libexec"):
                self.add_folder(hop.parent)
        if (interpreter := _interpreter(program)) and interpreter not in self._scanned:
            self._scanned.add(interpreter)
            self.add_program(interpreter)

    def _add_installation(self, folder: Path) -> None:
        self._add(folder)
        prefix = folder.parent
        if prefix.resolve() in self._hidden:
            return
        if prefix.resolve() == self._user_prefix:
            self._add(prefix / "lib")
        elif folder.name in ("bin", "sbin", "libexec", "shims"):
            for part in _SHIM_PARTS if folder.name == "shims" else _PARTS:
                self._add(prefix / part)

    def _add(self, path: Path) -> None:
        if path.parent not in self.found and os.path.exists(path) and not self._is_visible(path):
            real = path.resolve()
            if not any(private.is_relative_to(real) for private in self._hidden):
                self.found.add(path)

    def _is_visible(self, path: Path) -> bool:
        text = f"{path}/"
        inside = [folder for folder in (*self._visible, *self._hidden) if text.startswith(f"{folder}/")]
        return bool(inside) and not any(folder in self._hidden for folder in inside)


def _link_chain(path: Path, passed: set[Path]) -> Iterator[Path]:
    """The path, and each place that its links lead through."""
    for _ in range(_MAX_LINK_HOPS):
        if ".." in path.parts or path.anchor != "/":
            path = without_dots(path, passed)
        yield path
        if not path.is_symlink():
            break
        path = path.parent.resolve() / path.readlink()
    if (real := path.resolve()) != path:
        yield real


def _interpreter(program: Path) -> Path | None:
    try:
        with program.open("rb") as file:
            first_line = file.readline(512)
    except OSError:
        return None
    words = first_line[2:].split() if first_line.startswith(b"#!") else []
    return Path(os.fsdecode(words[0])) if words and words[0].startswith(b"/") and b"\0" not in words[0] else None
