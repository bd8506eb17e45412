"""Run git in the user's repository."""

import os
import subprocess
from pathlib import Path


class GitError(Exception):
    pass


def git(folder: Path, *arguments: str, index: Path | None = None, stdin: str = "", timeout: float | None = 300) -> str:
    """What it prints, less the last newline. With `index`, the repository's own index is left alone."""
    env = os.environ | {"GIT_TERMINAL_PROMPT": "0"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=env, input=os.fsencode(stdin), capture_output=True, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git did not run: {error}") from error
    if done.returncode:
        raise GitError(" ".join(done.stderr.decode(errors="replace").split()))
    return os.fsdecode(done.stdout).removesuffix("\n")
