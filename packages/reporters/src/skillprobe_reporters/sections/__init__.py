"""A report's findings across scenarios. Each is worded once, here, for every format."""

from skillprobe_reporters.sections import baselines, drift, experiments, repeats, triggers
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report


def sections(report: Report) -> list[Section]:
    return [
        section for module in (drift, repeats, triggers, baselines, experiments) for section in module.sections(report)
    ]
