"""The commit at which a conversation began."""

import subprocess
from pathlib import Path

from msgspec import Struct

from skillprobe_capture.conversation import SavedConversation
from skillprobe_runner.project import GitError, git


class Blob(Struct, frozen=True):
    id: str
    size: int
    is_executable: bool


def commit_at_start(conversation: SavedConversation) -> str | None:
    """Only the branch is saved, so this goes by the time."""
    second, folder = int(conversation.began), Path(conversation.cwd)
    options = ("--first-parent", "-20", f"--before=@{second} +0000", "--format=%H %ct", "--no-show-signature")
    for ref in (f"refs/heads/{conversation.branch}", "HEAD"):
        try:
            listed = git(folder, "log", *options, ref, "--")
        except (GitError, ValueError):
            continue
        for commit, time in map(str.split, listed.splitlines()):
            if int(time) < second or _written_at(commit, folder) <= conversation.began:
                return commit
    return None


def _written_at(commit: str, folder: Path) -> float:
    """A commit's own date has whole seconds. Its file's is finer, until git packs it."""
    file = folder / git(folder, "rev-parse", "--git-path", f"objects/{commit[:2]}/{commit[2:]}")
    return file.stat().st_mtime if file.exists() else 0


def blobs_at(commit: str, folder: Path) -> dict[str, Blob]:
    """The regular files under the folder, by their paths from it."""
    blobs = {}
    for line in filter(None, git(folder, "ls-tree", "-r", "-l", "-z", commit).split("\0")):
        facts, _, path = line.partition("\t")
        mode, _, name, size = facts.split()
        if mode.startswith("100") and size.isdigit():
            blobs[path] = Blob(name, int(size), mode == "100755")
    return blobs


def content_of(blob: Blob, folder: Path) -> bytes:
    return subprocess.run(["git", "cat-file", "blob", blob.id], cwd=folder, capture_output=True, check=True).stdout
