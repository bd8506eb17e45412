"""What mutation may cost, said before it is spent."""

import contextlib
from collections.abc import Iterable, Sequence

from skillprobe_experiments.hunts import Hunt, Known
from skillprobe_reporters import count
from skillprobe_runner.project import Project
from skillprobe_runner.store import RunStore
from skillprobe_schema import InputError, ScenarioResult, Trial


def results_by_case(scenarios: Iterable[ScenarioResult]) -> Known:
    measured = ((item, [trial for trial in item.own_trials if trial.measured]) for item in scenarios)
    return {(item.id, item.agent, item.requested_model): results for item, results in measured if results}


def earlier_results(project: Project) -> Known:
    """The latest that the stored runs have of each scenario, with a real model's calls."""
    scenarios = []
    for run in reversed(RunStore(project).runs()):
        with contextlib.suppress(InputError):
            scenarios += run.report().scenarios if not run.is_scripted else []
    return results_by_case(scenarios)


def describe_plan(first: Sequence[Trial], hunts: Sequence[Hunt], known: Known) -> str:
    """`first` are the unmutated trials that are still to run."""
    trials = [*first, *(witness for hunt in hunts for witness in hunt.witnesses)]
    free = sum(not hunt.witnesses for hunt in hunts)
    opening = f"{count(len(first), 'unmutated trial')}, then " if first else ""
    plan = f"Plan: {opening}{count(len(hunts), 'mutant')} ({free} at no cost), in {count(len(trials), 'trial')}"
    if not any(trial.settings.spends for trial in trials):
        return f"{plan}: no model calls, and no cost."
    further = " A failure costs one more trial to confirm, or up to nine in a flaky scenario."
    further += " --repeat auto may add unmutated trials." if any(trial.sequential for trial in first) else ""
    samples = [known[trial.case][0] for trial in trials if trial.case in known]
    if len(samples) < len(trials):
        limits = [trial.max_turns or trial.settings.trigger_calls for trial in trials]
        unlimited = any(trial.settings.max_turns is None for trial in trials)
        calls = "an open number of" if unlimited else f"about {sum(limits):,} or fewer"
        return f"{plan}: {calls} model calls. The cost is unknown until the unmutated suite has run.{further}"
    costs = [(sample.usage + sample.saved_usage).cost_usd for sample in samples]
    cost = "at an unknown cost" if None in costs else f"and ${sum(filter(None, costs)):.4f}"
    calls = count(sum(sample.model_calls + sample.saved_calls for sample in samples), "model call")
    return f"{plan}: about {calls} {cost} if none is caught.{further}"
