"""Which branch and commit a run tests."""

import os
from collections.abc import Mapping
from pathlib import Path

from skillprobe_runner.project.repository import GitError, git

_NO_BRANCH = "HEAD"


def checked_out(root: Path, env: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The branch and the commit. Outside a repository there is neither."""
    branch = commit = None
    if env.get("GITHUB_ACTIONS") == "true" and env.get("GITHUB_REF"):
        branch, commit = _branch_in_actions(env), env.get("GITHUB_SHA")
    elif any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        branch = ask_git(root, "symbolic-ref", "--quiet", "HEAD") or _NO_BRANCH
        commit = ask_git(root, "rev-parse", "--quiet", "--verify", "HEAD")
    branch = env.get("SKILLPROBE_BRANCH") or branch
    return branch and branch.removeprefix("refs/heads/"), commit


def ask_git(root: Path, *arguments: str) -> str | None:
    """Its answer as valid text, which can be stored, or None if it has none."""
    try:
        said = git(root, *arguments, timeout=30)
    except GitError:
        return None
    return os.fsencode(said).decode("utf-8", "replace").strip()


def _branch_in_actions(env: Mapping[str, str]) -> str:
    ref, head = env["GITHUB_REF"], env.get("GITHUB_HEAD_REF")
    # Under `pull_request_target` the ref names the base, whose baseline a pull request must not become.
    return f"refs/pull/{head}" if head and not ref.startswith("refs/pull/") else ref
