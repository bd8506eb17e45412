"""A folder as it was at a git revision, taken without touching the work tree or the index."""

import os
from pathlib import Path

from skillprobe_runner.project.repository import git
from skillprobe_schema.storage import digest


def folder_at(revision: str, folder: Path, scratch: Path) -> Path | None:
    """Copy the folder, with its links' targets, under `scratch`. None if it did not exist then. Raises `GitError`."""
    real = folder.resolve()
    top = Path(git(real, "rev-parse", "--show-toplevel"))
    copy, index = scratch / digest(str(top)) / top.name, scratch / f"{digest(str(top))}.index"
    git(top, "read-tree", "--end-of-options", revision, index=index, timeout=None)
    wanted, seen = [real.relative_to(top.resolve())], set()
    while wanted:
        seen.add(part := wanted.pop())
        names = git(top, "--literal-pathspecs", "ls-files", "-z", "--", part.as_posix(), index=index)
        git(top, "checkout-index", "-f", "-z", "--stdin", f"--prefix={copy}/", index=index, stdin=names, timeout=None)
        for link in (copy / name for name in names.split("\0") if name and (copy / name).is_symlink()):
            target = Path(os.path.normpath(link.parent / link.readlink()))
            if target.is_relative_to(copy) and target.relative_to(copy) not in seen:
                wanted.append(target.relative_to(copy))
                # A script may need the files beside it.
                if not real.is_relative_to(top.resolve() / (beside := target.parent.relative_to(copy))):
                    wanted += [beside] * (beside not in seen)
    result = copy / real.relative_to(top.resolve())
    return result if result.is_dir() else None
