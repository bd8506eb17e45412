"""Test the detector of activations, where a skill's trigger queries all went one way."""

from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.grade import decide, queries_by_column
from skillprobe_runner.project import Registry
from skillprobe_runner.trial import Launcher, as_agent_installs, probe
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.scenario import ScriptedCall


def check_detectors(
    scenarios: Sequence[ScenarioResult], trials: Sequence[Trial], registry: Registry, launcher: Launcher
) -> None:
    """Where nothing fired, or everything did, suspect the detector before the skill."""
    examples = {
        (t.scenario.subject, t.agent, t.model): t
        for t in trials
        if t.scenario.should_trigger is not None and t.variant == "default"
    }
    for column, queries in queries_by_column(scenarios).items():
        fired = {
            query.used_as in trial.skills_used for query in queries for trial in query.own_trials if trial.measured
        }
        if len(fired) != 1:
            continue
        flaw = _detector_flaw(examples[column], registry.agent(column[1]), launcher)
        opening = "Every query fired" if fired == {True} else "No query fired"
        for query in queries:
            query.detector = f"{opening}, so the detector was checked with a scripted activation: {flaw or 'it works'}."
            if flaw:
                _void(query, query.detector)


def _detector_flaw(trial: Trial, agent: Agent, launcher: Launcher) -> str | None:
    trial = as_agent_installs(trial, agent)[0]
    skill = trial.scenario.skill
    if skill is None:
        return None

    def play(*script: str | ScriptedCall) -> Evidence:
        return probe(launcher, trial, script=script)[0]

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
