"""Which branch and commit a run tested, and which branch it is measured against."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.project import GitError, git

_NO_BRANCH = "HEAD"


class Revision(Struct, frozen=True):
    branch: str
    commit: str | None
    base: str


def find_revision(root: Path, base_branch: str | None, env: Mapping[str, str]) -> Revision:
    in_actions = env.get("GITHUB_ACTIONS") == "true"
    base = (base_branch or (in_actions and _base_in_actions(env)) or _trunk(root)).removeprefix("refs/heads/")
    if in_actions and env.get("GITHUB_REF"):
        branch, commit = _branch_in_actions(env), env.get("GITHUB_SHA")
    elif any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        branch = _git(root, "symbolic-ref", "--quiet", "HEAD") or _NO_BRANCH
        commit = _git(root, "rev-parse", "--quiet", "--verify", "HEAD")
    else:
        branch, commit = base, None  # With no git there is one line of work, so each run follows the last.
    return Revision((env.get("SKILLPROBE_BRANCH") or branch).removeprefix("refs/heads/"), commit, base)


def _base_in_actions(env: Mapping[str, str]) -> str | None:
    try:
        event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
        default: str | None = event["repository"]["default_branch"]
    except (OSError, ValueError, LookupError, TypeError):
        default = None
    return env.get("GITHUB_BASE_REF") or default


def _trunk(root: Path) -> str:
    refs = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in ("main", "master")]
    found = _git(root, "for-each-ref", "--format=%(refname:lstrip=-1)", *refs) or ""
    return "master" if set(found.split()) == {"master"} else "main"


def _branch_in_actions(env: Mapping[str, str]) -> str:
    ref, head = env["GITHUB_REF"], env.get("GITHUB_HEAD_REF")
    # Under `pull_request_target` the ref names the base, whose baseline a pull request must not become.
    return f"refs/pull/{head}" if head and not ref.startswith("refs/pull/") else ref


def _git(root: Path, *arguments: str) -> str | None:
    try:
        said = git(root, *arguments, timeout=30)
    except GitError:
        return None
    # A branch's name is stored, so it must be valid text.
    return os.fsencode(said).decode("utf-8", "replace").strip()
