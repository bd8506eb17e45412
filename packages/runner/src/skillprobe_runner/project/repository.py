"""Run git in the user's repository, and ask it which files have changed."""

import os
import subprocess
from pathlib import Path

from msgspec import Struct

from skillprobe_schema.problems import InputError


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


_REMOTE = "origin"
_DEEPENINGS = (1, 50, 1000)


class Changes(Struct, frozen=True):
    top: Path
    changed: frozenset[Path]
    ignored: frozenset[Path]
    tracked: frozenset[Path]
    """The files, submodules' too, in which git would notice a change."""

    def outermost_ignored(self, path: Path) -> Path:
        return next((up for up in reversed(path.parents) if up in self.ignored), path)

    def can_see(self, path: Path) -> bool:
        return path.is_relative_to(self.top) and self.ignored.isdisjoint((path, *path.parents))


def changes_since(ref: str, folder: Path) -> Changes:
    """From the last commit that `ref` and HEAD share to the files as they are now, committed or not."""
    try:
        if ref.startswith(("-", "+")) or ":" in ref or "\0" in ref:
            raise GitError("that is not a branch, a tag or a commit")
        top = Path(git(folder, "rev-parse", "--show-toplevel")).resolve()
        base = _merge_base(top, ref) or _fetched_merge_base(top, ref)
        edited = _paths(top, "diff", "--name-only", "--no-renames", "--ignore-submodules=none", "-z", base, "--")
        untracked = ("ls-files", "--others", "--exclude-standard", "-z")
        ignored = _paths(top, *untracked, "--ignored", "--directory")
        # Any other letter is for a file that git was told to assume unchanged, or to skip.
        listed = git(top, "ls-files", "--recurse-submodules", "-v", "-z").split("\0")
        tracked = frozenset(top / line[2:] for line in listed if line.startswith("H "))
        return Changes(top, edited | _paths(top, *untracked), ignored, tracked)
    except GitError as error:
        raise InputError(f"--changed-since: cannot tell what changed since `{ref}`: {error}") from None


def _paths(top: Path, *arguments: str) -> frozenset[Path]:
    return frozenset(top / name for name in git(top, *arguments).split("\0") if name)


def _commit(top: Path, ref: str) -> str | None:
    """A CI checkout has few local branches, so `main` may be known only as the remote's."""
    for name in (ref, f"{_REMOTE}/{ref}"):
        try:
            return git(top, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")
        except GitError:
            continue
    return None


def _merge_base(top: Path, ref: str) -> str | None:
    commit = _commit(top, ref)
    try:
        return commit and git(top, "merge-base", commit, "HEAD")
    except GitError:
        return None


def _fetched_merge_base(top: Path, ref: str) -> str:
    """Only a shallow clone is fetched into, and only until the two histories meet."""
    boundary = top / git(top, "rev-parse", "--git-path", "shallow")
    if not boundary.exists():
        raise GitError("it shares no history with HEAD" if _commit(top, ref) else "this clone has no such commit")
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
    advice = "Check out the whole history (on GitHub, `fetch-depth: 0`)."
    try:
        if not _commit(top, ref) and not ref.startswith(("HEAD", "@")):
            name = ref.removeprefix(f"{_REMOTE}/").split("~")[0].split("^")[0]
            git(top, *fetch, "--depth=1", _REMOTE, name)
            ref = git(top, "rev-parse", "FETCH_HEAD") + ref.removeprefix(f"{_REMOTE}/").removeprefix(name)
        for commits in _DEEPENINGS:
            if boundary.exists():
                git(top, *fetch, f"--deepen={commits}", _REMOTE, *boundary.read_text("ascii").split())
            if base := _merge_base(top, ref):
                return base
    except GitError as error:
        raise GitError(f"this clone is shallow, and fetching more failed ({error}). {advice}") from None
    raise GitError(f"it does not meet HEAD's history within {sum(_DEEPENINGS)} commits. {advice}")
