"""Tell the Action's other steps what to keep: the `requires` cache, and the HTML report.

Run as `python -m skillprobe_github.keeping before|after`, around the step that tests.
"""

import os
import platform
import sys
from datetime import UTC, datetime
from pathlib import Path

from skillprobe_github import workflow
from skillprobe_runner.requirements import environments_folder
from skillprobe_runner.store import digest, slug

# These may run a stranger's code, and what they save is restored on the default branch.
_PRIVILEGED_EVENTS = ("pull_request_target", "workflow_run", "issue_comment")


def page_path() -> Path | None:
    temp = os.environ.get("RUNNER_TEMP")
    return Path(temp, "skillprobe-report", "report.html") if temp else None


def before() -> dict[str, str]:
    if page := page_path():
        page.unlink(missing_ok=True)  # An earlier step's.
    return {"cache-path": str(environments_folder()), "cache-prefix": _cache_prefix()}


def after() -> dict[str, str]:
    outputs = {}
    folder = environments_folder()
    installed = sorted(item.name for item in folder.iterdir() if item.is_dir()) if folder.is_dir() else []
    key = _cache_prefix() + digest(installed)
    is_new = installed and key != os.environ.get("RESTORED_KEY")
    if is_new and os.environ.get("GITHUB_EVENT_NAME") not in _PRIVILEGED_EVENTS:
        outputs["cache-key"] = key
    if (page := page_path()) and page.is_file():
        # A run may hold only one artifact of a name, and the jobs of a matrix share theirs.
        outputs |= {"page": str(page), "artifact": f"skillprobe-report-{_job()}-{os.urandom(3).hex()}"}
    return outputs


def _cache_prefix() -> str:
    """The month is in it, so that what no scenario needs any more is dropped in the end."""
    return f"skillprobe-requires-{sys.platform}-{platform.machine()}-{_job()}-{datetime.now(UTC):%Y%m}-"


def _job() -> str:
    return slug(os.environ.get("GITHUB_JOB", "job"))


if __name__ == "__main__":
    workflow.set_outputs({"before": before, "after": after}[sys.argv[1]]())
