"""Copy a folder with its links resolved, so that nothing in a sandbox leads back to the original."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from skillprobe_sandbox.errors import SandboxError

FIXED_TIME = 1_704_110_400
"""2024-01-01 12:00 UTC: the date of every seeded file, so that a listing reads the same on any day."""

_IGNORED_NAMES = frozenset({"__pycache__", ".DS_Store"})


def walk(source: Path, exclude: frozenset[Path] = frozenset(), *, strict: bool = False) -> Iterator[tuple[str, Path]]:
    """Each folder and file under `source`, by relative name and real path. `exclude` holds real paths.

    A link that cannot be followed is passed over, or if `strict` raises `SandboxError`.
    """
    real = source.resolve()
    yield "", real
    if real.is_dir():
        yield from _walk(real, "", exclude, (real,), strict)


def _walk(
    folder: Path, prefix: str, exclude: frozenset[Path], above: tuple[Path, ...], strict: bool
) -> Iterator[tuple[str, Path]]:
    for entry, real in kept_entries(folder, exclude, above[0]):
        if entry.is_symlink() and (flaw := _why_unfollowed(real, above)):
            if strict:
                raise SandboxError(f"the link {entry.path} {flaw}")
        elif entry.is_dir():
            yield prefix + entry.name, real
            yield from _walk(real, f"{prefix}{entry.name}/", exclude, (*above, real), strict)
        elif entry.is_file():
            yield prefix + entry.name, real


def _why_unfollowed(real: Path, above: tuple[Path, ...]) -> str | None:
    if not os.access(real, os.R_OK):
        return "leads to what cannot be read" if os.path.exists(real) else "points to nothing"
    return "leads back to a folder that holds it" if any(outer.is_relative_to(real) for outer in above) else None


def kept_entries(folder: Path, exclude: frozenset[Path], top: Path) -> Iterator[tuple[os.DirEntry[str], Path]]:
    """A real folder's entries that are not left out, each with its real path. `top` is what is being copied."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path = Path(entry.path)
        real = Path(os.path.realpath(path)) if entry.is_symlink() else path
        if entry.name in _IGNORED_NAMES or path in exclude or real in exclude:
            continue
        # A link must not fetch a file out of an excluded folder, unless the whole source lies in that folder.
        if not (entry.is_symlink() and any(up in exclude and not top.is_relative_to(up) for up in real.parents)):
            yield entry, real


def copy_tree(source: Path, destination: Path, exclude: frozenset[Path]) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    for name, real in walk(source, exclude, strict=True):
        copy_entry(real, destination / name)


def copy_entry(real: Path, target: Path) -> None:
    """Copy a file, or make an empty folder for a folder."""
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
