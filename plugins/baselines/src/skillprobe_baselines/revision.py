"""Which branch and commit a run tested, and which branch it is measured against."""

import json
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.project import ask_git, checked_out


class Revision(Struct, frozen=True):
    branch: str
    commit: str | None
    base: str


def find_revision(root: Path, base_branch: str | None, env: Mapping[str, str]) -> Revision:
    in_actions = env.get("GITHUB_ACTIONS") == "true"
    base = (base_branch or (in_actions and _base_in_actions(env)) or _trunk(root)).removeprefix("refs/heads/")
    branch, commit = checked_out(root, env)
    # With no git there is one line of work, so each run follows the last.
    return Revision(branch or base, commit, base)


def _base_in_actions(env: Mapping[str, str]) -> str | None:
    try:
        event = json.loads(Path(env["GITHUB_EVENT_PATH"]).read_bytes())
        default: str | None = event["repository"]["default_branch"]
    except (OSError, ValueError, LookupError, TypeError):
        default = None
    return env.get("GITHUB_BASE_REF") or default


def _trunk(root: Path) -> str:
    refs = [f"refs/{place}/{name}" for place in ("heads", "remotes/origin") for name in ("main", "master")]
    found = ask_git(root, "for-each-ref", "--format=%(refname:lstrip=-1)", *refs) or ""
    return "master" if set(found.split()) == {"master"} else "main"
