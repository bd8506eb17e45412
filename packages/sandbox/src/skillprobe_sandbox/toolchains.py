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


_one_at_a_time = threading.Lock()


def needed_paths(
    folders: tuple[Path, ...], programs: tuple[Path, ...], visible: tuple[Path, ...], hidden: tuple[Path, ...]
) -> list[Path]:
    """Paths to show so that `programs`, and those in `folders`, run. None of them is or holds a `hidden` folder."""
    with _one_at_a_time:  # So that sandboxes which start together share one search.
        return _search(folders, programs, visible, hidden)


@functools.lru_cache(maxsize=16)
def _search(
    folders: tuple[Path, ...], programs: tuple[Path, ...], visible: tuple[Path, ...], hidden: tuple[Path, ...]
) -> list[Path]:
    finder = _Finder(visible, hidden)
    for folder in folders:
        finder.add_folder(folder)
    for program in programs:
        finder.add_program(program)
    found = finder.found
    return sorted(path for path in found if not any(parent in found for parent in path.parents))


class _Finder:
    def __init__(self, visible: tuple[Path, ...], hidden: tuple[Path, ...]) -> None:
        self.found: set[Path] = set()
        self._visible, self._hidden = visible, hidden
        self._scanned: set[Path] = set()
        self._personal = (Path.home() / ".local").resolve()

    def add_folder(self, folder: Path) -> None:
        if folder in self._scanned or not os.path.isdir(folder):
            return
        self._scanned.add(folder)
        if any(secret.is_relative_to(folder.resolve()) for secret in self._hidden):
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
        for hop in _hops(program):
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
        if prefix.resolve() == self._personal:
            self._add(prefix / "lib")
        elif folder.name in ("bin", "sbin", "libexec", "shims"):
            for part in _SHIM_PARTS if folder.name == "shims" else _PARTS:
                self._add(prefix / part)

    def _add(self, path: Path) -> None:
        if path.parent not in self.found and os.path.exists(path) and not self._is_visible(path):
            real = path.resolve()
            if not any(secret.is_relative_to(real) for secret in self._hidden):
                self.found.add(path)

    def _is_visible(self, path: Path) -> bool:
        text = f"{path}/"
        inside = [folder for folder in (*self._visible, *self._hidden) if text.startswith(f"{folder}/")]
        return bool(inside) and not any(folder in self._hidden for folder in inside)


def _hops(path: Path) -> Iterator[Path]:
    """The path, and each place that its links lead through."""
    for _ in range(_MAX_LINK_HOPS):
        yield path
        if not path.is_symlink():
            break
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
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
