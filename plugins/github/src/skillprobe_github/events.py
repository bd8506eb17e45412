"""What `changed-only` compares with, for each kind of event."""

import json
import os
from pathlib import Path
from typing import Any

from skillprobe_runner.project import GitError, git


def base_of_event() -> str | None:
    """A ref for `--changed-since`, or None if the event has no "before"."""
    name, event = os.environ.get("GITHUB_EVENT_NAME", ""), _payload()
    if base_branch := os.environ.get("GITHUB_BASE_REF"):
        if _head() != os.environ.get("GITHUB_SHA"):
            return f"origin/{base_branch}"
        # The default checkout: the merge commit, but for `pull_request_target` the base itself.
        return None if name == "pull_request_target" else "HEAD^1"
    if name == "merge_group":
        return str(event.get("merge_group", {}).get("base_sha", "")) or None
    if name != "push":
        return None
    before, default = str(event.get("before", "")), event.get("repository", {}).get("default_branch")
    if before.strip("0") and not event.get("forced"):
        return before
    ref = os.environ.get("GITHUB_REF", "")
    is_side_branch = default and ref.startswith("refs/heads/") and ref != f"refs/heads/{default}"
    return f"origin/{default}" if is_side_branch else None


def _payload() -> dict[str, Any]:
    path = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(path).read_bytes())) if path else {}


def _head() -> str | None:
    try:
        return git(Path.cwd(), "rev-parse", "HEAD")
    except GitError:
        return None  # `--changed-since` says why.
