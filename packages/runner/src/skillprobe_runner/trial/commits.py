"""The commits that the agent made in the workdir's repository."""

import re
import shlex

from skillprobe_runner.checks import GitCommit, single_checks
from skillprobe_schema import Scenario, Unmeasured
from skillprobe_schema.evidence import Commit
from skillprobe_schema.workspaces import Workspace

_SECONDS = 60
# How a reflog words a commit that was made here, and not fetched.
_MADE_HERE = re.compile(
    r"^(\w+) (?:commit|cherry-pick|revert|am|.*\((?:pick|reword|squash|fixup|continue)\)|.*Merge made)", re.MULTILINE
)
_LOG = (
    "-c log.showSignature=false -c log.showRoot=true -c i18n.logOutputEncoding=UTF-8"
    " log --no-walk=unsorted --stdin --no-renames --name-only -z --format=%x00%x00%H%n%B"
)


class CommitLog:
    """Runs git only for a scenario that has a `git_commit` check."""

    def __init__(self, scenario: Scenario, workspace: Workspace) -> None:
        self._workspace = workspace
        is_checked = any(isinstance(check, GitCommit) for check in single_checks(scenario.checks))
        self._is_wanted = is_checked and "git" not in scenario.stubs.commands
        self._known = set(self._git("rev-list --all --reflog").split()) if self._is_wanted else set()

    def take(self) -> list[Commit] | None:
        """Those made since the last time that a branch, a tag or HEAD still leads to, oldest first."""
        if not self._is_wanted:
            return None
        reachable = self._git("rev-list --topo-order --reverse --branches --tags --ignore-missing HEAD --").split()
        new = [name for name in reachable if name not in self._known]
        self._known.update(new)
        if fetched := new and set(self._git("rev-list --remotes").split()).intersection(new):
            fetched -= set(_MADE_HERE.findall(self._git("log --walk-reflogs --all --format='%H %gs'")))
            new = [name for name in new if name not in fetched]
        entries = re.split(r"\0\0(?=[0-9a-f]{40,64}\n)", self._git(_LOG, "\n".join(new)))[1:] if new else []
        return [_commit(entry) for entry in entries]

    def _git(self, arguments: str, given: str = "") -> str:
        """Through files, since a command's output is cut, and mixed with its warnings."""
        workspace = self._workspace
        if not (workspace.workdir / ".git").exists():
            return ""
        files = [workspace.tmp / name for name in (".git-input", ".git-output")]
        source, target = (shlex.quote(workspace.inside(file)) for file in files)
        try:
            files[0].unlink(missing_ok=True)
            files[0].write_text(given and f"{given}\n", "ascii")
            result = workspace.run(f"git {arguments} <{source} >{target}", timeout=_SECONDS)
            if result.exit_code or result.timed_out:
                raise Unmeasured("unsupported", f"git could not list the workdir's commits:\n{result.output}".strip())
            return files[1].read_bytes().decode("utf-8", "replace")
        finally:
            for file in files:
                file.unlink(missing_ok=True)


def _commit(entry: str) -> Commit:
    head, _, names = entry.partition("\0")
    name, _, message = head.partition("\n")
    return Commit(name, message.strip(), [f"ws:{file}" for file in names.removeprefix("\n").split("\0") if file])
