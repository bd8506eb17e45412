"""A report's findings across scenarios. Each is worded once, here, for every format."""

from skillprobe_reporters.sections import (
    baselines,
    coverage,
    drift,
    experiments,
    improvement,
    models,
    repeats,
    triggers,
)
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report


def sections(report: Report, *, each_file: bool = False) -> list[Section]:
    """With `each_file`, coverage lists a skill's files rather than count them."""
    modules = (improvement, drift, repeats, models, triggers, baselines, experiments)
    found = [section for module in modules for section in module.sections(report)]
    return [*found, *coverage.sections(report, each_file=each_file)]
