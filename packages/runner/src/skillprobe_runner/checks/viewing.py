"""What a file holds besides its text: a judge can be shown it, and a search misses it."""

from typing import NamedTuple

from skillprobe_schema import Picture, Unmeasured
from skillprobe_schema.contents import UnreadableError, is_document, kind_of


class View(NamedTuple):
    pictures: list[Picture]
    total: int
    """The pages or frames that it has, shown or not."""


def file_kind(path: str, data: bytes) -> str:
    """`picture`, `pdf`, `document` for one with only its text to show, or `other`."""
    kind = kind_of(data)
    return kind if kind in ("picture", "pdf") else "document" if is_document(data, path) else "other"


def require_no_scans(path: str, data: bytes) -> None:
    """A search that found nothing in a PDF's text says nothing of a page that is a picture."""
    if kind_of(data) == "pdf":
        from skillprobe_schema.contents import pdf

        if pages := pdf.scanned_pages(data):
            which = f"page {pages[0]} is a picture" if len(pages) == 1 else f"{len(pages)} of its pages are pictures"
            raise Unmeasured(
                "unsupported", f"{path} has no match in its text, but {which}, which only a judge can read"
            )


def view_of(path: str, data: bytes, most: int) -> View:
    """A picture, or up to `most` pages of a PDF."""
    from skillprobe_schema.contents import showing

    try:
        if kind_of(data) == "pdf":
            return View(*showing.of_pdf(data, most))
        picture, has_more = showing.of_picture(data)
        return View([picture], 1 + has_more)
    except UnreadableError as error:
        raise Unmeasured("unsupported", f"{path} {error}") from None
