"""A file's bytes as text."""

from functools import lru_cache

from skillprobe_runner.checks import UnreadableError, document_text, is_document


def as_text(data: bytes) -> str | None:
    """Text that gives these very bytes back, as a fixture needs."""
    try:
        return None if b"\0" in data or data.startswith(b"%PDF") else data.decode()
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=256)
def as_checks_read(key: str, data: bytes) -> str | None:
    """What `file_contains` would search, in a document too. None if it could not look."""
    if not is_document(data, key):
        text = as_text(data)
        return text and text.removeprefix("\ufeff")
    try:
        return document_text(data, key) or None
    except UnreadableError:
        return None
