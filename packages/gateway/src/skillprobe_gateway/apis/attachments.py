"""The pictures and documents in a request, and the text that stands in for them."""

import base64
import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from skillprobe_schema.storage import digest

Part = dict[str, Any]


def placeholder_text(kind: str, content: Any) -> str:
    """Text in place of an image or the like, which changes whenever that does."""
    return f"[{kind} {digest(content)}]"


def attachments_in(
    messages: Any, base64_of: Callable[[Part], str | None], stand_in: Callable[[Part], str]
) -> dict[str, bytes]:
    """The bytes of each part, at any depth, for which `base64_of` finds some. A link has none."""
    found = {}
    for part in _objects(messages):
        # Leave a damaged attachment for the vendor to refuse.
        with contextlib.suppress(ValueError):
            if encoded := base64_of(part):
                # Google allows the URL alphabet, and no padding.
                found[stand_in(part)] = base64.urlsafe_b64decode(encoded + "==")
    return found


def _objects(value: Any) -> Iterator[Part]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _objects(item)
