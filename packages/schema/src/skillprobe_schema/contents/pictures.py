"""A picture's pixels."""

import hashlib
import io

from PIL import Image, ImageOps, ImageSequence

from skillprobe_schema.contents.limits import MAX_PIXELS, within

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_DEEP_MODES = ("I", "F")
"""How the modes with more than 8 bits to a channel begin. As RGBA they would be clipped."""


def open_picture(data: bytes) -> Image.Image:
    picture = Image.open(io.BytesIO(data), formats=_FORMATS)
    within(picture.width * picture.height, MAX_PIXELS, "pixels")
    return picture


def describe(data: bytes) -> str:
    """Its format and size, and a digest of every frame as it is shown."""
    picture = open_picture(data)
    pixels, frames, total = hashlib.sha256(), 0, 0
    for frame in ImageSequence.Iterator(picture):
        frames += 1
        total += frame.width * frame.height
        within(total, 4 * MAX_PIXELS, "pixels in all its frames")
        upright = ImageOps.exif_transpose(frame)
        pixels.update((upright if upright.mode.startswith(_DEEP_MODES) else upright.convert("RGBA")).tobytes())
        pixels.update(f"{upright.size} {frame.info.get('duration')}".encode())
    size = f"{upright.width}x{upright.height}{f', {frames} frames' if frames > 1 else ''}"
    return f"{picture.format} picture, {size}: {pixels.hexdigest()[:24]}"
