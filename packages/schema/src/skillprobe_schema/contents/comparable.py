"""Any file as a text that is the same for the same content, whenever it was saved."""

import hashlib

from skillprobe_schema.contents.kinds import Kind, kind_of
from skillprobe_schema.contents.limits import MAX_UNPACKED_BYTES, UnreadableError, reading, within
from skillprobe_schema.contents.reading import DOCUMENTS, document_text

_MAX_NESTING = 4


def comparable_text(data: bytes) -> str:
    """Text is itself. What cannot be read, or is of no known kind, is a digest of its bytes."""
    return _Comparer().text(data, 0)


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


class _Comparer:
    """Archives within archives share one limit."""

    def __init__(self) -> None:
        self._unpacked = 0

    def text(self, data: bytes, depth: int) -> str:
        kind = kind_of(data)
        try:
            with reading(kind):
                within(depth, _MAX_NESTING, "archives, one inside another")
                return self._by_kind(kind, data, depth)
        except UnreadableError:
            return _by_bytes(data)

    def _by_kind(self, kind: Kind, data: bytes, depth: int) -> str:
        if kind == "other":
            return _by_bytes(data) if b"\0" in data else data.decode()
        if kind == "picture":
            from skillprobe_schema.contents import pictures

            return f"{pictures.describe(data)}\n"
        if kind == "pdf":
            from skillprobe_schema.contents import pdf

            return document_text(data) + "".join(f"{line}\n" for line in pdf.looks(data))
        if kind in DOCUMENTS:
            from skillprobe_schema.contents import formatting

            text = document_text(data)
            return f"{text}formatting and pictures: {formatting.digest(data, lambda part: self._inner(part, depth))}\n"
        return self._archive(kind, data, depth)

    def _archive(self, kind: Kind, data: bytes, depth: int) -> str:
        from skillprobe_schema.contents import archives

        if kind == "gzip":
            return f"gzip\n{self._inner(archives.gunzip(data), depth)}"
        lines: list[str] = [kind]
        for name, content in sorted(archives.zip_members(data) if kind == "zip" else archives.tar_members(data)):
            lines += [name, *(f"{name}: {line}" for line in _lines(self._inner(content, depth)))]
        return "".join(f"{line}\n" for line in lines)

    def _inner(self, data: bytes, depth: int) -> str:
        self._unpacked += len(data)
        # A tar inside a gzip is counted twice.
        within(self._unpacked, 2 * MAX_UNPACKED_BYTES, "bytes when unpacked")
        return self.text(data, depth + 1)


def _lines(text: str) -> list[str]:
    *ended, rest = text.split("\n")
    return [*ended, f"{rest} (no line end)"] if rest else ended


def _by_bytes(data: bytes) -> str:
    return f"{len(data)} bytes: {short_digest(data)}\n"
