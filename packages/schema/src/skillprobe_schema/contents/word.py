"""The text of a Word document."""

import io
from collections.abc import Iterator

from docx.package import Package

from skillprobe_schema.contents import archives, markup

_BESIDE_THE_BODY = {
    "header": "header",
    "footer": "footer",
    "footnotes": "footnote",
    "endnotes": "endnote",
    "comments": "comment",
    "chart": "chart",
    "diagramData": "diagram",
}


def lines(data: bytes) -> Iterator[str]:
    archives.open_zip(data)
    main = Package.open(io.BytesIO(data)).main_document_part
    yield from markup.lines(markup.parse(main.blob))
    related = [link for link in main.rels.values() if not link.is_external]
    for kind, label in _BESIDE_THE_BODY.items():
        parts = {
            str(link.target_part.partname): link.target_part for link in related if link.reltype.endswith(f"/{kind}")
        }
        for name in sorted(parts):
            yield from (f"{label}: {line}" for line in markup.lines(markup.parse(parts[name].blob)) if line.strip())
