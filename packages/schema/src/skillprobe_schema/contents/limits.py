"""How much of a document is read. A small file can unpack to any size."""

from collections.abc import Iterator
from contextlib import contextmanager

MAX_UNPACKED_BYTES = 100_000_000
MAX_MEMBERS = 10_000
MAX_PAGES = 1_000
MAX_TEXT_CHARS = 20_000_000
MAX_CELLS = 5_000_000
MAX_PIXELS = 50_000_000


class UnreadableError(Exception):
    """A file is damaged, locked or too large. The message follows its name: "is a damaged PDF"."""


def within(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise UnreadableError(f"has over {limit:,} {unit}, which is the most that is read")


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Whatever a library raises on a file is that file's damage."""
    try:
        yield
    except (UnreadableError, ImportError):
        raise
    except Exception as error:
        raise UnreadableError(f"is a damaged {what} ({type(error).__name__}: {error})") from error
