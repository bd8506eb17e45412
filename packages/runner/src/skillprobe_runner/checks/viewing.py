"""What a judge can be shown of a file besides its text."""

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
