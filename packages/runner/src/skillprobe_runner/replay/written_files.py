"""The files that a trial wrote, by what they hold, so that an edit's effect on them shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.replay import Key
from skillprobe_runner.checks import FilesAsRecorded, single_checks
from skillprobe_runner.replay.alignment import shape
from skillprobe_runner.replay.skill_store import DEPENDENCY_FOLDERS
from skillprobe_schema import Check, Unmeasured, paths
from skillprobe_schema.evidence import Change
from skillprobe_schema.files import Files
from skillprobe_schema.storage import digest

MAX_FILES = 100
FILE_LIST: Key = ("files",)

_MAX_TEXT = 1_000_000


def written_files(changes: Sequence[Change], files: Files, view: Normalizer, checks: Sequence[Check]) -> dict[str, str]:
    """Those that a check names, and the first others that are neither caches nor dependencies."""
    named = [path for check in single_checks(checks) if isinstance(check, FilesAsRecorded) for path in check.paths]
    wanted = [change for change in changes if any(paths.covers(pattern, change.path) for pattern in named)]
    ordinary = (
        item for item in changes if not item.exempt and DEPENDENCY_FOLDERS.isdisjoint(paths.split(item.path)[1])
    )
    chosen = [*wanted, *list(ordinary)[:MAX_FILES]]
    return dict(sorted((view.portable(change.path), _content(change, files, view)) for change in chosen))


def file_keys(written: Mapping[str, str]) -> dict[str, Key]:
    """A file whose name holds a date or an id is known in another run by the rest of its name."""
    shapes = Counter(map(shape, written))
    return {path: ("file", shape(path) if shapes[shape(path)] == 1 else path) for path in written}


def _content(change: Change, files: Files, view: Normalizer) -> str:
    entry = files.entries.get(change.path)
    if entry is None or entry.kind != "file":
        return "(deleted)" if entry is None else view.portable(f"({entry.kind} {entry.content})")
    try:
        text = view.content(files.read_bytes(change.path))
    except Unmeasured:
        return f"(a large file, digest {entry.content})"
    return text if len(text) <= _MAX_TEXT else f"(a large file, digest {digest(text)})"
