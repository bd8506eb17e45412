"""The text of a PowerPoint presentation."""

import io
from collections.abc import Iterator
from typing import Any

from pptx.package import Package

from skillprobe_schema.contents import archives, markup
from skillprobe_schema.contents.limits import MAX_PAGES, within

_BESIDE_A_SLIDE = {"chart": "chart", "diagramData": "diagram", "notesSlide": "notes"}


def lines(data: bytes) -> Iterator[str]:
    archives.open_zip(data)
    main: Any = Package.open(io.BytesIO(data)).main_document_part
    slides = main.presentation.slides
    within(len(slides), MAX_PAGES, "slides")
    for number, slide in enumerate(slides, 1):
        yield f"Slide {number}"
        yield from markup.lines(slide.element)
        related = [link for link in slide.part.rels.values() if not link.is_external]
        for kind, label in _BESIDE_A_SLIDE.items():
            for link in related:
                if link.reltype.endswith(f"/{kind}"):
                    found = markup.lines(_without_fields(markup.parse(link.target_part.blob)))
                    yield from (f"{label}: {line}" for line in found if line.strip())
        for link in related:
            if link.reltype.endswith("/comments"):
                yield from markup.comments(markup.parse(link.target_part.blob))


def _without_fields(root: Any) -> Any:
    """A page of notes repeats its slide's number in a field."""
    for field in root.findall(".//{*}fld"):
        field.clear()
    return root
