"""Score a run's trigger queries: is each skill picked for the right requests, and no others?"""

import statistics
from collections import Counter
from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.probe import probe
from skillprobe_runner.repeats import decide
from skillprobe_runner.resources import Resources
from skillprobe_schema import Trial
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.rates import rate
from skillprobe_schema.results import ScenarioResult, TriggerMiss, TriggerScore
from skillprobe_schema.scenario import ScriptedCall

Column = tuple[str, str, str | None]
"""A skill, an agent and a model."""


def score_triggers(scenarios: Sequence[ScenarioResult]) -> list[TriggerScore]:
    return [_score(queries) for queries in _by_column(scenarios).values()]


def check_detectors(scenarios: Sequence[ScenarioResult], trials: Sequence[Trial], resources: Resources) -> None:
    """Where nothing fired, or everything did, suspect the detector before the skill."""
    examples = {
        (t.scenario.subject, t.agent, t.model): t
        for t in trials
        if t.scenario.should_trigger is not None and t.variant == "default"
    }
    for column, queries in _by_column(scenarios).items():
        fired = {query.skill in trial.skills_used for query in queries for trial in query.own_trials if trial.measured}
        if len(fired) != 1:
            continue
        flaw = _detector_flaw(examples[column], resources)
        opening = "Every query fired" if fired == {True} else "No query fired"
        for query in queries:
            query.detector = f"{opening}, so the detector was checked with a scripted activation: {flaw or 'it works'}."
            if flaw:
                _void(query, query.detector)


def _detector_flaw(trial: Trial, resources: Resources) -> str | None:
    skill, agent = trial.scenario.skill, resources.registry.agent(trial.agent)
    if skill is None:
        return None

    def play(*script: str | ScriptedCall) -> Evidence:
        return probe(resources, trial, script=script).evidence

    quiet, active = play("OK"), play(ScriptedCall("Skill", {"skill": agent.listed_name(skill)}), "OK")
    if fault := quiet.fault or active.fault:
        return f"the check could not run ({fault.message})"
    if skill.name in quiet.skills_used:
        return "it reports an activation where there is none"
    # A skill that the model is not shown cannot be picked, so seeing no activation is then right.
    return None if skill.name in active.skills_used or active.listing == "unlisted" else "it missed the activation"


def _void(query: ScenarioResult, message: str) -> None:
    query.trials = [
        structs.replace(trial, status="error", reason="unsupported", message=message, checks=[])
        if trial.measured
        else trial
        for trial in query.trials
    ]
    decide(query)


def _by_column(scenarios: Sequence[ScenarioResult]) -> dict[Column, list[ScenarioResult]]:
    columns: dict[Column, list[ScenarioResult]] = {}
    for query in scenarios:
        if query.should_trigger is not None and query.status != "skip":
            columns.setdefault((query.skill, query.agent, query.requested_model), []).append(query)
    return columns


def _score(queries: list[ScenarioResult]) -> TriggerScore:
    skill = queries[0].skill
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
    seconds = [trial.duration_s for trial in trials if skill in trial.skills_used and trial.origin == "live"]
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
    others = (name for trial in query.own_trials for name in trial.skills_used if name != query.skill)
    prompts = (message.text for trial in query.trials for message in trial.messages if message.role == "user")
    return TriggerMiss(
        query=next(prompts, query.name),
        should_trigger=bool(query.should_trigger),
        fired_instead=list(dict.fromkeys(others)),
        reason=query.reason,
    )
