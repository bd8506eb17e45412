"""Each skill against its baseline."""

from collections.abc import Iterator

from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_schema import Report

_TONES: dict[str, Tone] = {"held": "good", "regression": "bad", "not_confirmed": "unsure", "unavailable": "unsure"}


def sections(report: Report) -> Iterator[Section]:
    notes = [
        (_TONES.get(item.status, "plain"), f"{item.skill} ({item.model or item.agent}): {item.message}")
        for item in report.baselines
    ]
    if notes:
        yield Section(title="Baselines", notes=notes)
