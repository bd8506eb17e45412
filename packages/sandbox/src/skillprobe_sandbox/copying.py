"""Copy a folder with its links resolved, so that nothing in a sandbox leads back to the original."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from skillprobe_sandbox.errors import SandboxError

FIXED_TIME = 1_704_110_400
"""2024-01-01 12:00 UTC: the date of every seeded file, so that a listing reads the same on any day."""

_IGNORED_NAMES = frozenset({"__pycache__", ".DS_Store"})


def walk(source: Path, exclude: frozenset[Path] = frozenset()) -> Iterator[tuple[str, Path]]:
    """Each folder and file under `source`, by relative name and real path. `exclude` holds real paths."""
    real = source.resolve()
    yield "", real
    if real.is_dir():
        yield from _walk(real, "", exclude, (real,))


def _walk(folder: Path, prefix: str, exclude: frozenset[Path], above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path = Path(entry.path)
        real = Path(os.path.realpath(path)) if entry.is_symlink() else path
        if entry.name in _IGNORED_NAMES or path in exclude or real in exclude:
            continue
        # A link must not fetch a file out of an excluded folder, unless the whole source lies in that folder.
        if entry.is_symlink() and any(up in exclude and not above[0].is_relative_to(up) for up in real.parents):
            continue
        if entry.is_symlink() and not os.path.exists(real):  # Path.exists raises on a loop
            raise SandboxError(f"the link {path} points to nothing")
        if entry.is_dir():
            if any(outer.is_relative_to(real) for outer in above):
                raise SandboxError(f"the link {path} leads back to a folder that holds it")
            yield prefix + entry.name, real
            yield from _walk(real, f"{prefix}{entry.name}/", exclude, (*above, real))
        elif entry.is_file():
            yield prefix + entry.name, real


def copy_tree(source: Path, destination: Path, exclude: frozenset[Path]) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    for name, real in walk(source, exclude):
        target = destination / name
        if target.is_symlink():
            target.unlink()
        if real.is_dir():
            target.mkdir(exist_ok=True)
        else:
            shutil.copyfile(real, target)
            # Only the executable bit carries over, as in git: the rest depends on who checked the files out.
            target.chmod(0o755 if real.stat().st_mode & 0o100 else 0o644)


def fix_dates(root: Path) -> None:
    for folder, _, names in os.walk(root):
        for path in (*(os.path.join(folder, name) for name in names), folder):
            if not os.path.islink(path):
                os.utime(path, (FIXED_TIME, FIXED_TIME))
