"""The folder of installed environments. One appears whole or not at all, and is used only while it is unchanged."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from skillprobe_sandbox.temp_folders import remove_tree
from skillprobe_schema.storage import digest

CACHE_VARIABLE = "SKILLPROBE_CACHE_DIR"
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def environments_folder() -> Path:
    import platformdirs

    root = os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("skillprobe", appauthor=False)
    return Path(root).expanduser().resolve() / "environments"


def is_whole(folder: Path) -> bool:
    try:
        return _seal_of(folder).read_text("ascii", "replace") == _listing_digest(folder)
    except OSError:
        return False


def publish(built: Path, folder: Path) -> None:
    """The caller holds the folder's lock. The seal is written last, so whatever interrupts this leaves none."""
    _seal_of(folder).unlink(missing_ok=True)
    if folder.exists():
        remove_tree(folder)
    shutil.move(built, folder)
    for path in (*_contents(folder), folder):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & ~_WRITABLE)
    _seal_of(folder).write_text(_listing_digest(folder), "ascii")


def _seal_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.whole")


def _listing_digest(folder: Path) -> str:
    """By names and sizes, which a CI cache keeps. An unconfined root can write here, and its Python adds bytecode."""
    listing = []
    for path in _contents(folder):
        with contextlib.suppress(FileNotFoundError):
            if "__pycache__" not in path.parts and not stat.S_ISDIR((status := path.lstat()).st_mode):
                listing.append((os.fsencode(path.relative_to(folder)).hex(), status.st_size))
    return digest(sorted(listing))


def _contents(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        yield from (Path(parent, name) for name in (*folders, *files))
