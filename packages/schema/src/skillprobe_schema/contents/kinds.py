"""What kind of file some bytes are."""

import io
import re
from typing import Literal

Kind = Literal["pdf", "docx", "xlsx", "pptx", "picture", "zip", "tar", "gzip", "other"]

_PDF = re.compile(rb"(\xef\xbb\xbf)?\s{0,1000}%PDF-\d")
_PICTURE = re.compile(
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a.{0,7}[\0\x80-\xff]|RIFF.{4}WEBP|BM.{4}\0{4}|II\*\0|MM\0\*", re.DOTALL
)
_MAIN_PARTS: dict[Kind, re.Pattern[str]] = {
    "docx": re.compile(r"word/document\d*\.xml"),
    "xlsx": re.compile(r"xl/workbook\.xml"),
    "pptx": re.compile(r"ppt/presentation\.xml"),
}


def kind_of(data: bytes) -> Kind:
    """Text is `other`, and so is anything unknown."""
    if _PDF.match(data):
        return "pdf"
    if _PICTURE.match(data):
        return "picture"
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zipped_kind(data)
    if data.startswith(b"\x1f\x8b"):
        return "gzip"
    return "tar" if data[257:263] == b"ustar\0" or data[257:265] == b"ustar  \0" else "other"


def _zipped_kind(data: bytes) -> Kind:
    import zipfile

    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except Exception:  # Damage shows as many kinds of error.
        return "zip"
    return next((kind for kind, main in _MAIN_PARTS.items() if any(map(main.fullmatch, names))), "zip")
