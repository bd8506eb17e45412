"""What a trial made, in a form that the page can show: pictures, a document's text, Markdown."""

import base64
import io
from collections.abc import Iterator
from typing import Any

from skillprobe_reporters import text
from skillprobe_reporters.html import prose
from skillprobe_schema import Change, Files, TrialResult, Unmeasured
from skillprobe_schema.contents import UnreadableError, document_text, is_document
from skillprobe_schema.contents.limits import reading
from skillprobe_schema.extensions import FilesOf
from skillprobe_schema.storage import digest

ROOM_FOR_PICTURES = 8_000_000
ROOM_FOR_TEXTS = 4_000_000
"""For the whole page, in characters as they are embedded."""
MAX_SIDE = 1200
MAX_TEXT = 20_000

_MAX_FILES = 12
_MAX_PAGES = 3
_MAX_AS_IT_IS = 500_000
"""An SVG, or a GIF with all its frames."""
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf")
_MARKDOWN = (".md", ".markdown")
_NO_ROOM = "Not shown: the page has no room left. `skillprobe show NAME --artifacts DIR` copies the file."
_NOT_KEPT = "Not shown: no stored run here has this file, or the trial handled a secret."


class Previews:
    """Gives room to the trials in the order in which they are asked for."""

    def __init__(self, files_of: FilesOf) -> None:
        self._files_of = files_of
        self._room_for_pictures, self._room_for_texts = ROOM_FOR_PICTURES, ROOM_FOR_TEXTS
        self._known: dict[tuple[str, str], dict[str, Any]] = {}
        self.pictures: dict[str, str] = {}
        """Each as a `data:` address, by its key. One that several trials made is embedded once."""

    def of(self, trial: TrialResult) -> dict[str, dict[str, Any]]:
        """By path."""
        made = [item for item in trial.changes if item.kind != "deleted" and not (item.exempt or item.ignored)]
        shown = [
            item for item in made if item.path.lower().endswith(_PICTURES + _MARKDOWN) or is_document(b"", item.path)
        ]
        files = self._files_of(trial) if shown else None
        return {change.path: self._preview(change, files) for change in shown[:_MAX_FILES]}

    def _preview(self, change: Change, files: Files | None) -> dict[str, Any]:
        name = change.path.lower()
        try:
            data = files.read_bytes(change.path) if files else None
        except Unmeasured:
            data = None
        if data is None:
            added = "" if name.endswith(".svg") else added_text(change)
            return self._text(name, added) if added else {} if change.diff else {"note": _NOT_KEPT}
        key = (name.rpartition(".")[2], digest(data))
        if key not in self._known:
            self._known[key] = self._pictures(name, data)
        try:
            if name.endswith(_MARKDOWN):
                return self._text(name, data.decode("utf-8-sig", "replace"))
            has_text = is_document(b"", name) and self._room_for_texts > 0
            return self._known[key] | (self._text(name, document_text(data, name)) if has_text else {})
        except UnreadableError as error:
            return {"note": f"It {error}."}

    def _text(self, name: str, content: str) -> dict[str, Any]:
        shown = content[:MAX_TEXT]
        self._room_for_texts -= len(shown)
        if self._room_for_texts < 0:
            return {"note": _NO_ROOM}
        cut = {"note": f"Only its first {MAX_TEXT:,} characters are shown."} if shown != content else {}
        return {"text": shown, **cut} | ({"prose": prose.tree(shown)} if name.endswith(_MARKDOWN) else {})

    def _pictures(self, name: str, data: bytes) -> dict[str, Any]:
        if not name.endswith(_PICTURES):
            return {}
        if self._room_for_pictures <= 0:
            return {"note": _NO_ROOM}
        try:
            encoded = [f"data:{kind};base64,{base64.b64encode(part).decode()}" for kind, part in _drawn(name, data)]
        except UnreadableError as error:
            return {"note": f"It {error}."}
        self._room_for_pictures -= sum(map(len, encoded))
        if self._room_for_pictures < 0:
            return {"note": _NO_ROOM}
        keyed = {digest(item): item for item in encoded}
        self.pictures |= keyed
        return {"pictures": list(keyed)}


def added_text(change: Change) -> str:
    """The diff of a new file holds its text."""
    if change.kind != "added" or not change.diff:
        return ""
    return "\n".join(line.removeprefix("+") for line in change.diff.split("\n")[1:])


def _drawn(name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
    if name.endswith(".pdf"):
        from skillprobe_schema.contents.showing import of_pdf

        yield from (_scaled(page.data) for page in of_pdf(data, _MAX_PAGES)[0])
    elif name.endswith(".svg"):
        if len(data) > _MAX_AS_IT_IS:
            raise UnreadableError(f"is too large to show, at {text.count(len(data), 'byte')}")
        yield "image/svg+xml", data  # As an <img>, it can run no script and load nothing.
    else:
        yield _scaled(data)


def _scaled(data: bytes) -> tuple[str, bytes]:
    """Only the pixels are carried over, so nothing hides in a picture's metadata."""
    from PIL import ImageOps

    from skillprobe_schema.contents.pictures import open_picture

    with reading("picture"):
        picture = open_picture(data)
        if picture.format == "GIF" and len(data) <= _MAX_AS_IT_IS:
            return "image/gif", data
        upright = ImageOps.exif_transpose(picture).convert("RGBA")
        upright.info.clear()
        upright.thumbnail((MAX_SIDE, MAX_SIDE))
        upright.save(stream := io.BytesIO(), "WEBP", quality=85, method=2)
    return "image/webp", stream.getvalue()
