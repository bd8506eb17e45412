"""Text in the XML that Word, Excel and PowerPoint share: paragraphs, tables and charts.

The libraries' own `text` leaves out text boxes, content controls, groups and tracked changes.
"""

from collections.abc import Iterator
from typing import Any

from lxml import etree

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": " ", "cr": " ", "noBreakHyphen": "-"}
_TRACKED = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_NOT_TEXT = {"Fallback", "pPr", "rPr"}
"""A fallback repeats what stands beside it, for older programs."""


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def local(tag: object) -> str:
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def lines(element: Any) -> Iterator[str]:
    """A line for each paragraph, table row and chart series below the element."""
    for child in element:
        name = local(child.tag)
        if name == "p":
            after: list[str] = []
            yield _inline(child, after)
            yield from after
        elif name == "tr":
            cells = [" ".join(filter(None, lines(cell))) for cell in _nearest(child, "tc")]
            yield " | ".join(cells) if any(cells) else ""
        elif name == "ser":
            yield " | ".join(value.text or "" for value in child.iterfind(".//{*}v"))
            yield from lines(child)
        elif name not in _NOT_TEXT:
            yield from lines(child)


def _inline(element: Any, after: list[str]) -> str:
    """A paragraph as it reads with its changes accepted. The changes, and its text boxes, go to `after`."""
    text = ""
    for child in element:
        name = local(child.tag)
        if name in ("t", "delText"):
            text += child.text or ""
        elif name in _CHARACTERS:
            text += _CHARACTERS[name]
        elif name == "txbxContent":
            after += lines(child)
        elif name in _TRACKED:
            changed = _inline(child, after)
            after += [f"{_TRACKED[name]}: {changed}"] if changed else []
            text += changed if _TRACKED[name] == "inserted" else ""
        elif name not in _NOT_TEXT:
            text += _inline(child, after)
    return text


def _nearest(element: Any, name: str) -> Iterator[Any]:
    for child in element:
        yield from [child] if local(child.tag) == name else _nearest(child, name)


def comments(root: Any) -> Iterator[str]:
    """The comments of a workbook or a slide, in their older and newer forms."""
    for comment in root.iter("{*}comment", "{*}threadedComment", "{*}cm"):
        text = " ".join(lines(comment)) or "".join(part.text or "" for part in comment.iter("{*}t", "{*}text"))
        yield f"comment{f' on {cell}' if (cell := comment.get('ref')) else ''}: {text}"
