"""Temp folders that do not outlast a killed owner for long: the next process to make one clears them away.

Beside each folder lies a file that its owner keeps locked. The system lets go of the lock however the owner ends.
A folder that was kept has no such file, and so is never touched.
"""

import contextlib
import errno
import functools
import os
import shutil
import stat
import sys
import tempfile
from pathlib import Path

_PREFIX = "skillprobe-"
# A socket's whole path may have 103 bytes on macOS. Chromium, which needs the most, adds 46 to TMPDIR.
_LONGEST_TMPDIR = 103 - 46


class TempFolder:
    def __init__(self, label: str = "", parent: Path | None = None) -> None:
        parent = parent or _temp_root()
        _clear_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX + label, dir=parent)).resolve()
        self._held = contextlib.ExitStack()
        # Without a lock, as on Windows and some network disks, the folder is only never cleared away.
        with contextlib.suppress(OSError):
            self._lock()

    def close(self, *, keep: bool = False) -> None:
        """Raises OSError if it cannot be deleted. A later process then tries again."""
        with self._held:
            if not keep and self.path.exists():
                remove_tree(self.path)
            _lock_of(self.path).unlink(missing_ok=True)

    def _lock(self) -> None:
        # Locked before it has its name, or another process could take it for abandoned.
        unnamed = self.path / "lock"
        try:
            _take_lock(unnamed, os.O_CREAT, self._held)
            unnamed.rename(_lock_of(self.path))
        except OSError:
            self._held.close()
            unnamed.unlink(missing_ok=True)
            raise


def nearer_folder(tmpdir: Path) -> TempFolder | None:
    """A folder to use in place of one whose path leaves no room for a socket's, as under the TMPDIR of macOS."""
    if sys.platform != "win32" and len(os.fsencode(tmpdir)) > _LONGEST_TMPDIR:
        with contextlib.suppress(OSError):
            return TempFolder(parent=Path("/tmp"))
    return None


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.lock")


def _take_lock(path: Path, flags: int, held: contextlib.ExitStack) -> None:
    if sys.platform == "win32":
        raise OSError(errno.ENOTSUP, "no file locks")
    import fcntl

    descriptor = os.open(path, flags | os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@functools.cache
def _clear_abandoned(parent: Path) -> None:
    if sys.platform == "win32":
        return
    for lock in parent.glob(f".{_PREFIX}*.lock"):
        folder = lock.with_name(lock.stem[1:])
        with contextlib.suppress(OSError), contextlib.ExitStack() as held:
            _take_lock(lock, 0, held)
            # An owner that kept its folder has deleted the file by now. Another user's file proves nothing.
            if lock.lstat().st_uid == os.getuid():
                if folder.exists():
                    remove_tree(folder)
                lock.unlink()


def _temp_root() -> Path:
    """The system's temp folder, unless that is in a git repository, whose settings an agent would load."""
    usual = Path(tempfile.gettempdir()).resolve()
    for folder in (usual, Path("/tmp"), Path("/var/tmp")):
        in_repository = any(os.path.exists(above / ".git") for above in (folder, *folder.parents))
        if not in_repository and os.access(folder, os.W_OK):
            return folder
    return usual


def remove_tree(root: Path) -> None:
    try:
        shutil.rmtree(root)
    except RecursionError:
        raise OSError(errno.ELOOP, "its folders are nested too deeply", str(root)) from None
    except PermissionError:
        # Module caches and git objects are read-only.
        root.chmod(stat.S_IRWXU)
        for folder, folders, files in os.walk(root):
            for path in (Path(folder, name) for name in (*folders, *files)):
                if not path.is_symlink() and (path.is_dir() or sys.platform == "win32"):
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(root)
