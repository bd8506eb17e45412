"""A file's text, with a finding beside some of its lines."""

from typing import NamedTuple

from skillprobe_reporters.sections.section import Tone


class Passage(NamedTuple):
    first_line: int
    lines: list[str]
    tone: Tone = "plain"
    label: str = ""
    note: str = ""


class MarkedFile(NamedTuple):
    path: str
    passages: list[Passage]
