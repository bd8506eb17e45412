"""Each skill against its baseline."""

from collections.abc import Iterator

from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_reporters.text import model_name
from skillprobe_schema import Report
from skillprobe_schema.findings import BaselineComparison

_TONES: dict[str, Tone] = {"held": "good", "regression": "bad", "no_baseline": "plain"}


def sections(report: Report) -> Iterator[Section]:
    notes = [(_TONES.get(item.status, "unsure"), f"{_title(item)}: {item.message}") for item in report.baselines]
    if notes:
        yield Section(title="Baselines", notes=notes)


def _title(item: BaselineComparison) -> str:
    model = model_name(item.model, item.skill_model)
    return f"{item.skill} [{', '.join(filter(None, [item.provider or item.agent, model]))}]"
