"""The text of a PDF, Word, Excel or PowerPoint file."""

import importlib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from skillprobe_schema.contents.kinds import Kind, kind_of
from skillprobe_schema.contents.limits import MAX_TEXT_CHARS, UnreadableError, reading, within

DOCUMENTS: dict[Kind, tuple[str, str]] = {
    "pdf": ("pdf", "PDF"),
    "docx": ("word", "Word document"),
    "xlsx": ("sheets", "Excel workbook"),
    "pptx": ("slides", "PowerPoint presentation"),
}
"""For each kind, the module whose `lines` reads it, and what it is called."""
_SUFFIXES: dict[str, Kind] = {f".{kind}": kind for kind in DOCUMENTS}


def is_document(data: bytes, name: str = "") -> bool:
    """Whether these bytes are a document, or have the name of one."""
    return _named_kind(name) is not None or kind_of(data) in DOCUMENTS


def may_be_document(start: bytes, name: str) -> bool:
    """As far as its first kilobyte can tell."""
    return is_document(start, name) or kind_of(start) == "zip"


def document_text(
    data: bytes, name: str = "", checkpoint: Callable[[], None] = lambda: None, limit: int = MAX_TEXT_CHARS
) -> str:
    """One line for each cell, paragraph or line of a page. Raises `UnreadableError`.

    `checkpoint` is called between lines, and raises to end the reading.
    """
    kind = kind_of(data)
    if kind not in DOCUMENTS:
        named = _named_kind(name)
        if named and data.startswith(b"\xd0\xcf\x11\xe0"):
            raise UnreadableError("is locked with a password, or is in the format of Office 2003")
        cause = "it is empty" if not data else "it is cut short, or in another format"
        raise UnreadableError(f"is a damaged {DOCUMENTS[named][1] if named else 'document'} ({cause})")
    kept, size = [], 0
    for line in _lines(kind, data):
        checkpoint()
        if line.strip():
            size += len(line) + 1
            within(size, limit, "characters of text")
            # A no-break space looks like any other to whoever writes a pattern.
            kept.append(" ".join(line.replace("\xa0", " ").splitlines()).rstrip() + "\n")
    return "".join(kept)


def _named_kind(name: str) -> Kind | None:
    return _SUFFIXES.get(PurePosixPath(name).suffix.lower())


def _lines(kind: Kind, data: bytes) -> Iterator[str]:
    module, called = DOCUMENTS[kind]
    with reading(called):
        yield from importlib.import_module(f"{__package__}.{module}").lines(data)
