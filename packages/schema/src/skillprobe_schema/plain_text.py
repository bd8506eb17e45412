"""A file's bytes as text. Encodings are never guessed: what cannot be read as asked is reported."""

import codecs
import functools
import io
import posixpath
from collections.abc import Iterator
from typing import BinaryIO

from skillprobe_schema.problems import Unmeasured

PIECE = 2_000_000
"""How many characters are read at a time."""

_SAMPLE = 8192
_CONTROLS = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])
_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8)
# zip, gzip, bzip2, xz, zstd, 7z, and the old formats of Office.
_CONTAINERS = (b"PK\3\4", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"\xd0\xcf\x11\xe0")


class NoText(Unmeasured):
    """The file holds no text at all, as a picture does. A check passes over it if only a wildcard led there."""

    def __init__(self, message: str) -> None:
        super().__init__("unsupported", message)


def valid_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise ValueError(f"`{name}` is not a text encoding. Examples: utf-8, utf-16, latin-1, cp1252.") from None
    return name


def decode(path: str, file: BinaryIO, encoding: str | None) -> Iterator[str]:
    """Yield the text piece by piece, with no byte order mark and with line ends as they are."""
    reader = io.TextIOWrapper(file, encoding or "utf-8", newline="")
    try:
        piece = reader.read(PIECE).removeprefix("\ufeff")
        while piece and "\0" not in piece:
            yield piece
            piece = reader.read(PIECE)
    except UnicodeError:
        piece = "\0"
    if piece:
        file.seek(0)
        raise _why_unreadable(path, file.read(_SAMPLE), encoding)


def _why_unreadable(path: str, start: bytes, encoding: str | None) -> Unmeasured:
    if start.startswith(_CONTAINERS) or start[257:262] == b"ustar":
        return Unmeasured("unsupported", f"{path} is not text but an archive, which checks do not unpack")
    if not _may_hold_text(path, start):
        return NoText(f"{path} is not text")
    if encoding:
        return Unmeasured("unsupported", f"{path} is not {encoding} text")
    advice = "If it has another encoding, such as utf-16 or latin-1, name that with the check's `encoding`."
    return Unmeasured("unsupported", f"{path} is not UTF-8 text. {advice}")


def _may_hold_text(path: str, start: bytes) -> bool:
    """Tell text in some other encoding from binary data, since only the latter may be passed over."""
    kind = _media_types().get(posixpath.splitext(path)[1].lower(), "")
    if kind.startswith("text/") or kind.endswith(("json", "xml")):
        return True
    if kind.startswith(("image/", "audio/", "video/", "font/")):
        return False
    filled = start.replace(b"\0", b"")
    controls = len(filled) - len(filled.translate(None, _CONTROLS))
    has_words = len(filled) > 3 or filled.isalnum()
    # One byte in eleven of compressed data is a control character.
    return start.startswith(_BYTE_ORDER_MARKS) or (has_words and controls * 100 <= len(filled))


@functools.cache
def _media_types() -> dict[str, str]:
    import mimetypes

    # Python's own table, so that the answer does not depend on the machine.
    return mimetypes.MimeTypes().types_map[True]
