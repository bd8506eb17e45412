"""How the text of a changed file differs from what it was."""

import difflib
from collections.abc import Callable

from skillprobe_sandbox.snapshots import Item, Snapshot
from skillprobe_schema.contents import UnreadableError, document_text, is_document
from skillprobe_schema.evidence import Change

_MAX_DIFFS = 50
_MAX_TEXT = 100_000
_MAX_DOCUMENT = 10_000_000
_ROOM_FOR_TEXTS = 2_000_000
_ROOM_FOR_DOCUMENTS = 20_000_000


class Diffs:
    """Holds the smaller files as they were in a snapshot."""

    def __init__(self, before: Snapshot, read: Callable[[str], bytes]) -> None:
        self._read = read
        self._old: dict[str, bytes] = {}
        room = {_MAX_TEXT: _ROOM_FOR_TEXTS, _MAX_DOCUMENT: _ROOM_FOR_DOCUMENTS}
        for path, item in before.items.items():
            limit = _size_limit(path)
            if item.kind == "file" and item.size <= min(room[limit], limit) and ".git/" not in path:
                self._old[path] = read(path)
                room[limit] -= max(item.size, 1000)

    def add_to(self, changes: list[Change], after: Snapshot, checkpoint: Callable[[], None]) -> None:
        listed = [change for change in changes if not change.exempt]
        own_work = [change for change in listed if not change.ignored]
        # The judge's recordings of release 0.1.0 hold the diffs of the first few, ignored or not.
        for change in {change.path: change for change in listed[:_MAX_DIFFS] + own_work[:_MAX_DIFFS]}.values():
            change.diff = self._diff(change, after.items.get(change.path), checkpoint)

    def _diff(self, change: Change, item: Item | None, checkpoint: Callable[[], None]) -> str | None:
        if change.kind != "deleted" and not (item and item.kind == "file" and item.size <= _size_limit(change.path)):
            return None
        if change.kind != "added" and change.path not in self._old:
            return None
        old = [] if change.kind == "added" else _lines(change.path, self._old[change.path], checkpoint)
        new = [] if change.kind == "deleted" else _lines(change.path, self._read(change.path), checkpoint)
        if old is None or new is None:
            return None
        return "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]) or None


def _size_limit(path: str) -> int:
    return _MAX_DOCUMENT if is_document(b"", path) else _MAX_TEXT


def _lines(path: str, data: bytes, checkpoint: Callable[[], None]) -> list[str] | None:
    if not is_document(data, path):
        return None if b"\0" in data else data.decode("utf-8", "replace").splitlines()
    try:
        return document_text(data, path, checkpoint, _MAX_TEXT).splitlines()
    except UnreadableError:
        return None
