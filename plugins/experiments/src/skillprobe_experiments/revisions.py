"""A folder as it was at a git revision, taken without touching the work tree or the index."""

import os
from pathlib import Path

from skillprobe_runner.project import GitError, git
from skillprobe_runner.store import digest
from skillprobe_schema import InputError


def folder_at(revision: str, folder: Path, scratch: Path) -> Path | None:
    """Copy the folder, with its links' targets, under `scratch`. Return None if it did not exist then."""
    real = folder.resolve()
    top = Path(
        _git(real, f"--against needs {folder} to be in a git repository", "rev-parse", "--show-toplevel").strip()
    )
    unknown = f"--against: git does not know `{revision}`. In a shallow clone, fetch it first"
    tree = _git(top, unknown, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}").strip()
    copy, index = scratch / digest(str(top)) / top.name, scratch / f"{digest(str(top))}.index"
    failed = f"--against: cannot read `{revision}`"
    _git(top, failed, "read-tree", tree, index=index)
    wanted, seen = [real.relative_to(top.resolve())], set()
    while wanted:
        seen.add(part := wanted.pop())
        names = _git(top, failed, "--literal-pathspecs", "ls-files", "-z", "--", part.as_posix(), index=index)
        _git(top, failed, "checkout-index", "-f", "-z", "--stdin", f"--prefix={copy}/", index=index, text=names)
        for link in (copy / name for name in names.split("\0") if name and (copy / name).is_symlink()):
            target = Path(os.path.normpath(link.parent / link.readlink()))
            if target.is_relative_to(copy) and target.relative_to(copy) not in seen:
                wanted.append(target.relative_to(copy))
                # A script may need the files beside it.
                if not real.is_relative_to(top.resolve() / (beside := target.parent.relative_to(copy))):
                    wanted += [beside] * (beside not in seen)
    result = copy / real.relative_to(top.resolve())
    return result if result.is_dir() else None


def _git(folder: Path, failure: str, *arguments: str, index: Path | None = None, text: str = "") -> str:
    try:
        return git(folder, *arguments, index=index, stdin=text, timeout=None)
    except GitError as error:
        if isinstance(error.__cause__, OSError):
            raise InputError(f"--against needs git: {error.__cause__.strerror}") from None
        raise InputError(f"{failure} ({error})") from None
