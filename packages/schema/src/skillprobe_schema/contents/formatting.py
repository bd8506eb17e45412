"""A digest of what the text of a Word, Excel or PowerPoint file misses: styles, layout, links and pictures.

Parts are followed by their relationships, so their names and ids, which some programs draw at random, do not count.
"""

import hashlib
import posixpath
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from skillprobe_schema.contents import archives, markup

_OF_THE_SAVE = re.compile(
    r"rsid\w*|paraId\w*|textId|durableId|docId|creationId|modId|uid|anchorId|editId|fontKey|nsid|tmpl|date|dateUtc|dt|dT"
    r"|created|modified|lastPrinted|lastModifiedBy|revision|revisionPtr|absPath|fileVersion|lastRenderedPageBreak"
    r"|proofErr|Ignorable|space|salt\w*|\w*[sS]altValue|\w*[hH]ashValue"
)
"""Elements and attributes that tell when, where or by what a file was saved."""
_IDS = {"id", "Id", "axId", "crossAx"}
"""Numbered in order of appearance, so that what refers to what still counts."""
_GUID = re.compile(r"\{?[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\}?")
_UNSEEN_PARTS = ("/extended-properties", "/thumbnail", "/printerSettings", "/calcChain", "/font")
_WORDS = {"t", "delText", "v", "f"}
_READ_AS_TEXT = re.compile(
    r"word/(document|header|footer|footnotes|endnotes)|xl/(worksheets/|sharedStrings)|ppt/slides/"
)
"""Parts whose words are in the document's text. Left out here, a date in a cell changes that cell's line alone."""


def digest(data: bytes, comparable: Callable[[bytes], str]) -> str:
    """`comparable` gives the text of a part that is not XML, such as a picture or an embedded workbook."""
    archive = archives.open_zip(data)
    names = set(archive.namelist())
    order = {"": 0}
    waiting = [""]
    total = hashlib.sha256()

    def reach(target: str) -> str:
        if target not in order:
            order[target] = len(order)
            waiting.append(target)
        return f"part {order[target]}"

    while waiting:
        name = waiting.pop(0)
        listing = posixpath.join(posixpath.dirname(name), "_rels", f"{posixpath.basename(name)}.rels")
        links = _Links(name, markup.parse(archive.read(listing)) if listing in names else (), reach)
        content = archive.read(name) if name in names else b""
        if content and name.endswith((".xml", ".vml")):
            facts = _facts(markup.parse(content), links, with_words=not _READ_AS_TEXT.match(name))
        else:
            facts = [comparable(content)]
        total.update(ascii([facts, links.follow_the_rest()]).encode())
    return total.hexdigest()[:24]


class _Links:
    """One part's relationships."""

    def __init__(self, source: str, listed: Any, reach: Callable[[str], str]) -> None:
        self._folder = posixpath.dirname(source)
        self._by_id = {link.get("Id"): link for link in listed}
        self._unfollowed = dict(self._by_id)
        self._reach = reach

    def follow(self, link_id: str) -> str:
        link = self._by_id.get(link_id)
        self._unfollowed.pop(link_id, None)
        if link is None or link.get("Type", "").endswith(_UNSEEN_PARTS):
            return ""
        target: str = link.get("Target", "")
        if link.get("TargetMode") == "External":
            return target
        return self._reach(posixpath.normpath(posixpath.join("/", self._folder, unquote(target))).lstrip("/"))

    def follow_the_rest(self) -> list[str]:
        rest = sorted(self._unfollowed.values(), key=lambda link: (link.get("Type", ""), link.get("Target", "")))
        return [target for link in rest if (target := self.follow(link.get("Id")))]


def _facts(root: Any, links: _Links, *, with_words: bool) -> list[str]:
    facts: list[str] = []
    ids: dict[tuple[str, str], int] = {}

    def value_of(tag: str, key: str, value: str) -> object:
        if "/relationships}" in key:
            return links.follow(value)
        is_id = markup.local(key) in _IDS or tag in _IDS or (_GUID.fullmatch(value) and key != "uri")
        # Each sort of element counts its own ids, and they may coincide in one save only.
        return ids.setdefault(("" if tag in _IDS else tag, value), len(ids)) if is_id else value

    def visit(element: Any) -> None:
        tag = markup.local(element.tag)
        if _OF_THE_SAVE.fullmatch(tag):
            return
        kept = [(key, value) for key, value in sorted(element.items()) if not _OF_THE_SAVE.fullmatch(markup.local(key))]
        text = "" if tag in _WORDS and not with_words else (element.text or "").strip()
        facts.append(f"<{tag} {[(markup.local(key), value_of(tag, key, value)) for key, value in kept]} {text}")
        for child in element:
            visit(child)
        facts.append(">")

    visit(root)
    return facts
