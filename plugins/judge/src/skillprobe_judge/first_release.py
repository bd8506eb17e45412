"""The evidence as release 0.1.0 put it together, so that the answers which it recorded still hold.

It showed no document or picture, and left nothing out.
"""

from collections.abc import Sequence

from msgspec import structs

from skillprobe_judge.inputs import JudgeInput
from skillprobe_schema import Change

_DIFFS = 50
_DOCUMENTS = (".pdf", ".docx", ".xlsx", ".pptx")


class FirstReleaseInput(JudgeInput):
    def _own_work(self, pattern: str, paths: list[str]) -> list[str]:
        return paths

    def _changes(self, kinds: Sequence[str]) -> list[Change]:
        changes = [change for change in self._context.changes if not change.exempt]
        return [
            change
            if index < _DIFFS and not change.path.lower().endswith(_DOCUMENTS)
            else structs.replace(change, diff=None)
            for index, change in enumerate(changes)
            if change.kind in kinds
        ]

    def _content(self, path: str) -> str:
        data = self._context.files.read_bytes(path)
        return self.contents.binary(path) if b"\0" in data else data.decode("utf-8-sig", "replace")
