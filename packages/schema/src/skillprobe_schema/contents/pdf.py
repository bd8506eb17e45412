"""A PDF's text, and how its pages look."""

import ctypes
import hashlib
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFont
from pypdfium2 import raw

from skillprobe_schema.contents.limits import MAX_PAGES, MAX_TEXT_CHARS, UnreadableError, within

_LOCK = threading.RLock()
"""PDFium is not thread-safe, even across documents. All is closed under this, so no finalizer calls it later."""
_COMPARED_SIDE = 1000
_SCANNED_SHARE = 0.7
_PROPERTIES = ("Title", "Author", "Subject", "Keywords")
_FONT_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:Tf|pt)")
_SUBSET_TAG = re.compile(rb"^[A-Z]{6}\+")


@contextmanager
def opened(data: bytes) -> Iterator[Any]:
    # PDFium would read what it can of a file that was cut short.
    if b"%%EOF" not in data.rstrip(b"\0 \r\n")[-4096:]:
        raise UnreadableError("is a damaged PDF (it is cut short)")
    with _LOCK:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            if error.err_code == raw.FPDF_ERR_PASSWORD:
                raise UnreadableError("is locked with a password") from error
            raise
        with closing(document):
            within(len(document), MAX_PAGES, "pages")
            document.init_forms()
            yield document


def lines(data: bytes) -> list[str]:
    """Each page's text, covered or not, and then its form fields and comments."""
    found: list[str] = []
    size = 0
    with opened(data) as document:
        for page in document:
            with closing(page):
                on_page = page_lines(document, page)
            size += sum(map(len, on_page))
            within(size, MAX_TEXT_CHARS, "characters of text")
            found += on_page
    return found


def scanned_pages(data: bytes) -> list[int]:
    """The numbers of the pages that have no text, and that one picture all but covers."""
    found = []
    with opened(data) as document:
        for number, page in enumerate(document, 1):
            with closing(page):
                if not page.get_textpage().get_text_range().strip():
                    boxes = (item.get_bounds() for item in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
                    largest = max(((right - left) * (top - bottom) for left, bottom, right, top in boxes), default=0)
                    found += [number] * (largest >= _SCANNED_SHARE * page.get_width() * page.get_height())
    return found


def page_lines(document: Any, page: Any) -> list[str]:
    # PDFium joins a line that ends in a hyphen to the next, and marks the place.
    text = page.get_textpage().get_text_range().replace("\ufffe", "-")
    return [*text.splitlines(), *_annotations(document, page)]


def looks(data: bytes) -> list[str]:
    """A digest of each page, and of the document's properties and bookmarks."""
    with opened(data) as document:
        pages = [f"page {number}: {look(page)}" for number, page in enumerate(document, 1)]
        properties = [document.get_metadata_value(key) for key in _PROPERTIES]
        properties += [(mark.level, mark.get_title()) for mark in document.get_toc()]
        properties += [document.get_attachment(index).get_name() for index in range(document.count_attachments())]
    return [*pages, f"properties: {hashlib.sha256(ascii(properties).encode()).hexdigest()[:24]}"]


def render(page: Any, side: int, *, annotations: bool = True) -> Image.Image:
    """The page as a picture whose longer side has that many pixels."""
    scale = side / max(*page.get_size(), 1)
    with closing(page.render(scale=scale, draw_annots=annotations, may_draw_forms=annotations)) as bitmap:
        picture: Image.Image = bitmap.to_pil().convert("RGB")
    if annotations:
        _draw_typed_text(page, picture, scale)
    return picture


def _draw_typed_text(page: Any, picture: Image.Image, scale: float) -> None:
    """pypdf names no font for a text box. Most viewers choose one, but PDFium draws nothing."""
    for annotation in _each_annotation(page):
        is_text_box = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        # What PDFium makes up for such a box shows a string, but selects no font.
        drawing = _wide(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL) if is_text_box else ""
        if is_text_box and not is_hidden and (not drawing or "Tj" in drawing) and "Tf" not in drawing:
            box, x, y = raw.FS_RECTF(), ctypes.c_int(), ctypes.c_int()
            raw.FPDFAnnot_GetRect(annotation, box)
            raw.FPDF_PageToDevice(
                page, 0, 0, *picture.size, 0, min(box.left, box.right), max(box.top, box.bottom), x, y
            )
            size = _FONT_SIZE.search(f"{_entry(annotation, 'DA')} {_entry(annotation, 'DS')}")
            font = ImageFont.load_default(min(max(float(size[1] if size else 12) * scale, 6), 200))
            text = "\n".join(_entry(annotation, "Contents").splitlines())
            ImageDraw.Draw(picture).text((x.value, y.value), text, "black", font)


def look(page: Any) -> str:
    """Letters are drawn in this machine's fonts, so text counts by its font and place, and the rest by its pixels.

    The page is closed, since its text has been switched off.
    """
    with closing(page):
        facts: list[object] = [page.get_size(), page.get_rotation()]
        for item in page.get_objects():
            facts.append(item.type)
            if item.type == raw.FPDF_PAGEOBJ_TEXT:
                facts.append(_text_style(item))
                raw.FPDFPageObj_SetIsActive(item, False)
        for annotation in _each_annotation(page):
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            facts += [raw.FPDFAnnot_GetSubtype(annotation), box.left, box.top, box.right, box.bottom]
            facts += [_entry(annotation, "DA"), _entry(annotation, "AS"), _link_target(page, annotation)]
        pixels = render(page, _COMPARED_SIDE, annotations=False).tobytes()
    return hashlib.sha256(ascii(facts).encode() + pixels).hexdigest()[:24]


def _text_style(item: Any) -> tuple[object, ...]:
    name, size, colour = ctypes.create_string_buffer(256), ctypes.c_float(), [ctypes.c_uint() for _ in range(4)]
    raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(item), name, len(name))
    raw.FPDFTextObj_GetFontSize(item, size)
    raw.FPDFPageObj_GetFillColor(item, *colour)
    place = [round(number, 1) for number in item.get_matrix().get()]
    mode = raw.FPDFTextObj_GetTextRenderMode(item)
    return _SUBSET_TAG.sub(b"", name.value), round(size.value, 1), [part.value for part in colour], place, mode


def _link_target(page: Any, annotation: Any) -> bytes:
    target = ctypes.create_string_buffer(4096)
    link = raw.FPDFAnnot_GetLink(annotation)
    if link and (action := raw.FPDFLink_GetAction(link)):
        raw.FPDFAction_GetURIPath(page.pdf, action, target, len(target))
    return target.value


def _each_annotation(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            try:
                yield annotation
            finally:
                raw.FPDFPage_CloseAnnot(annotation)


def _annotations(document: Any, page: Any) -> list[str]:
    found = []
    for annotation in _each_annotation(page):
        subtype = raw.FPDFAnnot_GetSubtype(annotation)
        if subtype == raw.FPDF_ANNOT_WIDGET and document.formenv:
            name = _wide(raw.FPDFAnnot_GetFormFieldName, document.formenv, annotation)
            found.append(f"{name}: {_wide(raw.FPDFAnnot_GetFormFieldValue, document.formenv, annotation)}")
        elif subtype == raw.FPDF_ANNOT_WIDGET:
            found.append(f"{_entry(annotation, 'T')}: {_entry(annotation, 'V')}")
        elif subtype != raw.FPDF_ANNOT_POPUP:
            found.append(_entry(annotation, "Contents"))
    return found


def _entry(annotation: Any, key: str) -> str:
    return _wide(raw.FPDFAnnot_GetStringValue, annotation, key.encode())


def _wide(getter: Callable[..., int], *arguments: Any) -> str:
    """Call a function that first gives the size of its UTF-16 string, and then fills a buffer."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
