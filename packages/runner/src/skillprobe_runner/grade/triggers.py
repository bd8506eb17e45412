"""Score a run's trigger queries: is each skill picked for the right requests, and no others?"""

import statistics
from collections import Counter
from collections.abc import Sequence

from skillprobe_schema.rates import rate
from skillprobe_schema.results import ScenarioResult, TriggerMiss, TriggerScore

Column = tuple[str, str, str | None]
"""A skill, an agent and a model."""


def score_triggers(scenarios: Sequence[ScenarioResult]) -> list[TriggerScore]:
    return [_score(queries) for queries in queries_by_column(scenarios).values()]


def queries_by_column(scenarios: Sequence[ScenarioResult]) -> dict[Column, list[ScenarioResult]]:
    columns: dict[Column, list[ScenarioResult]] = {}
    for query in scenarios:
        if query.should_trigger is not None and query.status != "skip":
            columns.setdefault((query.skill, query.agent, query.requested_model), []).append(query)
    return columns


def _score(queries: list[ScenarioResult]) -> TriggerScore:
    skill, used_as = queries[0].skill, queries[0].used_as
    counts = Counter((query.should_trigger, query.status) for query in queries)
    hits, missed = counts[True, "pass"], counts[True, "fail"]
    quiet, false_alarms = counts[False, "pass"], counts[False, "fail"]
    rates = {
        "recall": rate(hits, hits + missed),
        "specificity": rate(quiet, quiet + false_alarms),
        "precision": rate(hits, hits + false_alarms),
        "accuracy": rate(hits + quiet, hits + missed + quiet + false_alarms),
    }
    trials = [trial for query in queries for trial in query.own_trials if trial.measured]
    # A replay is as quick as the machine, and says nothing of how long the model took.
    seconds = [trial.duration_s for trial in trials if used_as in trial.skills_used and trial.origin == "live"]
    listings = Counter(trial.listing for trial in trials if trial.listing)
    return TriggerScore(
        skill=skill,
        agent=queries[0].agent,
        model=next((query.model for query in queries if query.model), None),
        recall=rates["recall"].value,
        specificity=rates["specificity"].value,
        precision=rates["precision"].value,
        accuracy=rates["accuracy"].value,
        errors=sum(query.status == "error" for query in queries),
        true_positives=hits,
        false_negatives=missed,
        true_negatives=quiet,
        false_positives=false_alarms,
        rates=rates,
        median_detection_s=round(statistics.median(seconds), 3) if seconds else None,
        listing=next((kind for kind in listings if kind != "whole"), next(iter(listings), None)),
        detector=queries[0].detector,
        misses=[_miss(query) for query in queries if query.status == "fail"],
        unmeasured=[_miss(query) for query in queries if query.status == "error"],
    )


def _miss(query: ScenarioResult) -> TriggerMiss:
    others = (name for trial in query.own_trials for name in trial.skills_used if name != query.used_as)
    prompts = (message.text for trial in query.trials for message in trial.messages if message.role == "user")
    return TriggerMiss(
        query=next(prompts, query.name),
        should_trigger=bool(query.should_trigger),
        fired_instead=list(dict.fromkeys(others)),
        reason=query.reason,
    )
