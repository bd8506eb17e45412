"""Trigger scores."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_reporters.sections.repeats import share
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_schema import Report
from skillprobe_schema.results import TriggerScore

_LISTING_NOTES = {
    "whole": "The description was shown to the model whole.",
    "cut": "The agent cut the description short.",
    "dropped": "The agent dropped the description, and showed the model only the skill's name.",
    "unlisted": "The agent did not list the skill to the model at all.",
}


def sections(report: Report) -> Iterator[Section]:
    for score in report.triggers:
        yield Section(
            title=f"Triggers of {score.skill} ({', '.join(filter(None, [score.agent, score.model]))})",
            columns=["Score", "Result"],
            rows=[[name, share(rate)] for name, rate in score.rates.items()],
            notes=list(_notes(score)),
        )


def _notes(score: TriggerScore) -> Iterator[tuple[Tone, str]]:
    if score.median_detection_s is not None:
        yield "plain", f"Median time to activation: {score.median_detection_s:.1f} s."
    if score.listing:
        yield "plain" if score.listing == "whole" else "unsure", _LISTING_NOTES[score.listing]
    if score.detector:
        yield "plain", score.detector
    for miss in score.misses:
        query, others = text.one_line(miss.query), ", ".join(miss.fired_instead) or "no skill"
        yield "bad", f"missed: {query} (fired instead: {others})" if miss.should_trigger else f"false alarm: {query}"
    yield from (("unsure", f"not measured ({miss.reason}): {text.one_line(miss.query)}") for miss in score.unmeasured)
