"""A file's bytes as text."""

from functools import lru_cache

from msgspec import structs

from skillprobe_schema import Files, Unmeasured


def as_text(data: bytes) -> str | None:
    """Text that gives these very bytes back, as a fixture needs."""
    try:
        return None if b"\0" in data or data.startswith(b"%PDF") else data.decode()
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=256)
def as_checks_read(key: str, data: bytes) -> str | None:
    """What `file_contains` would search, in a document too. None if it could not look."""
    path = "ws:file." + "".join(filter(str.isalnum, key.rpartition(".")[2]))
    files = Files({}, lambda _: data)
    files.entries[path] = structs.replace(files.entries["ws:"], kind="file")
    try:
        return files.read(path)
    except Unmeasured:
        return None
