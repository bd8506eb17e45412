"""A trigger score in words."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_schema.results import TriggerMiss, TriggerScore

LISTING_NOTES = {
    "whole": "The description was shown to the model whole.",
    "cut": "The agent cut the description short.",
    "dropped": "The agent dropped the description, and showed the model only the skill's name.",
    "unlisted": "The agent did not list the skill to the model at all.",
}


def heading(score: TriggerScore) -> str:
    return f"Triggers of {score.skill} ({', '.join(filter(None, [score.agent, score.model]))})"


def notes(score: TriggerScore) -> Iterator[str]:
    if score.median_detection_s is not None:
        yield f"Median time to activation: {score.median_detection_s:.1f} s."
    if score.listing:
        yield LISTING_NOTES[score.listing]
    if score.detector:
        yield score.detector


def misses(score: TriggerScore) -> Iterator[str]:
    yield from (f"{'missed' if miss.should_trigger else 'false alarm'}: {_query(miss)}" for miss in score.misses)
    yield from (f"not measured ({miss.reason}): {text.one_line(miss.query)}" for miss in score.unmeasured)


def _query(miss: TriggerMiss) -> str:
    instead = f" (fired instead: {', '.join(miss.fired_instead) or 'no skill'})" if miss.should_trigger else ""
    return text.one_line(miss.query) + instead
