from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "good", "bad", "unsure"]


class Section(Struct, kw_only=True):
    """A finding in a form that the terminal, Markdown and HTML can each lay out. Its texts are not yet escaped."""

    title: str
    columns: list[str] = []
    rows: list[list[str]] = []
    notes: list[tuple[Tone, str]] = []
