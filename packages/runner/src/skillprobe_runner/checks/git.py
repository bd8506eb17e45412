"""The assertion on the commits that the agent made."""

from skillprobe_schema import Check, Context, PathPattern, Regex, Unmeasured, Verdict, paths, search
from skillprobe_schema.evidence import Commit


class GitCommit(Check, frozen=True):
    """The agent made such a commit in the workdir, and a branch, a tag or HEAD still leads to it. The fixture's
    commits, fetched ones and stashes do not count.
    """

    type = "git_commit"
    shorthand = "message"
    message: Regex | None = None
    """A regex that is found in its message."""
    files: tuple[PathPattern, ...] = ()
    """Paths or globs, each of which it changes, among any others."""

    def evaluate(self, context: Context) -> Verdict:
        if "git" in context.stub_names:
            raise Unmeasured("unsupported", "`git` is a stub here, so it makes no commits. Assert `stub_called`.")
        if context.commits is None:
            raise Unmeasured("unsupported", "commits are listed only in a run that has a `git_commit` check")
        expected = "a new commit" + (f" with a message matching `{self.message}`" if self.message else "")
        expected += f" that changes {', '.join(self.files)}" if self.files else ""
        found = [f"{item.hash[:7]} {item.message}\n  changes: {', '.join(item.files)}" for item in context.commits]
        none = "no new commit" if context.files.target("ws:.git") else "the workdir is not a git repository"
        return Verdict(any(map(self._fits, context.commits)), expected, "\n".join(found) or none)

    def _fits(self, commit: Commit) -> bool:
        has_files = all(any(paths.covers(wanted, path) for path in commit.files) for wanted in self.files)
        return has_files and (self.message is None or search(self.message, commit.message) is not None)
