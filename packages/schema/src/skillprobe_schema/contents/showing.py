"""Pictures and PDF pages, in a form and size that every provider takes."""

import io
from contextlib import closing

from PIL import Image, ImageOps

from skillprobe_schema.checks import Picture
from skillprobe_schema.contents import pictures
from skillprobe_schema.contents.limits import reading

MAX_SIDE = 1568
"""Providers scale a larger picture down, or refuse it."""
MAX_BYTES = 600_000
"""Twenty of these, in base64, fit Gemini's limit on a request."""

_ORIENTATION = 0x0112


def of_picture(data: bytes) -> tuple[Picture, bool]:
    """The picture, and whether it has further frames. Raises `UnreadableError`."""
    with reading("picture"):
        content, picture = pictures.describe(data), pictures.open_picture(data)
        has_more = getattr(picture, "is_animated", False)
        is_plain = picture.mode in ("RGB", "L") and not has_more and picture.getexif().get(_ORIENTATION, 1) == 1
        fits = max(picture.size) <= MAX_SIDE and len(data) <= MAX_BYTES
        if is_plain and fits and picture.format in ("PNG", "JPEG") and not picture.has_transparency_data:
            return Picture(Image.MIME[picture.format], data, content, text=repr(picture.info)), False
        upright = ImageOps.exif_transpose(picture)
        if upright.mode.startswith("I"):  # 16 bits of grey, which would all be clipped to white.
            upright = upright.convert("I").point(lambda level: level * (1 / 256))
        # Providers differ on what lies behind a transparent picture.
        flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
        return Picture(*_encoded(flat.convert("RGB")), content), has_more


def of_pdf(data: bytes, most: int) -> tuple[list[Picture], int]:
    """Its first pages, and how many it has. Raises `UnreadableError`."""
    from skillprobe_schema.contents import pdf

    shown = []
    with reading("PDF"), pdf.opened(data) as document:
        for index in range(min(most, len(document))):
            with closing(document[index]) as page:
                text, drawn = "\n".join(pdf.page_lines(document, page)), pdf.render(page, MAX_SIDE)
                shown.append(Picture(*_encoded(drawn), pdf.look(page), text=text))
        return shown, len(document)


def _encoded(picture: Image.Image) -> tuple[str, bytes]:
    picture.info.clear()
    picture.thumbnail((MAX_SIDE, MAX_SIDE))
    kind = "PNG"
    while True:
        picture.save(stream := io.BytesIO(), kind, quality=85)
        if stream.tell() <= MAX_BYTES:
            return f"image/{kind.lower()}", stream.getvalue()
        if kind == "JPEG":
            picture.thumbnail((max(picture.size) * 3 // 4,) * 2)
        kind = "JPEG"
