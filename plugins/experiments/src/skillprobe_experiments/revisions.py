"""The folder that `--against` compares with, or why it cannot be had."""

from pathlib import Path

from skillprobe_runner.project import GitError, folder_at, git
from skillprobe_schema import InputError


def folder_against(revision: str, folder: Path, scratch: Path) -> Path | None:
    """Copy the folder as of the revision under `scratch`. Return None if it did not exist then."""
    failure = f"--against needs {folder} to be in a git repository"
    try:
        git(folder, "rev-parse", "--show-toplevel")
        failure = f"--against: git does not know `{revision}`. In a shallow clone, fetch it first"
        tree = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
        failure = f"--against: cannot read `{revision}`"
        return folder_at(tree, folder, scratch)
    except GitError as error:
        if isinstance(error.__cause__, OSError):
            raise InputError(f"--against needs git: {error.__cause__.strerror}") from None
        raise InputError(f"{failure} ({error})") from None
