from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "good", "bad", "unsure"]


class Section(Struct, kw_only=True):
    """A finding in a form that the terminal, Markdown and HTML can each lay out. Its texts are not yet escaped."""

    title: str
    columns: list[str] = []
    rows: list[list[str]] = []
    notes: list[tuple[Tone, str]] = []
    diff: str = ""
    """A unified diff, shown after the notes."""

    @property
    def diff_lines(self) -> list[tuple[Tone, str]]:
        tones: dict[str, Tone] = {"+": "good", "-": "bad"}
        lines = self.diff.replace("\r\n", "\n").split("\n")[:-1]
        return [(tones.get(line[:1], "plain") if index > 1 else "plain", line) for index, line in enumerate(lines)]
