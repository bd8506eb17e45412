"""Estimate the cost of mutation before it is spent."""

from collections.abc import Sequence

from skillprobe_experiments.plans import MutantPlan, UnmutatedResults
from skillprobe_reporters import count
from skillprobe_runner.plan import user_calls
from skillprobe_schema import Trial


def describe_plan(first: Sequence[Trial], plans: Sequence[MutantPlan], known: UnmutatedResults) -> str:
    """Describe the trials and their cost. `first` are the unmutated trials that are still to run."""
    trials = [*first, *(trial for plan in plans for trial in plan.covering_trials)]
    free = sum(not plan.covering_trials for plan in plans)
    opening = f"{count(len(first), 'unmutated trial')}, then " if first else ""
    untried = f" ({free} with no trial to run)" if free else ""
    summary = f"Plan: {opening}{count(len(plans), 'mutant')}{untried}, in {count(len(trials), 'trial')}"
    if not any(trial.settings.spends for trial in trials):
        return f"{summary}: no model calls, and no cost."
    further = " A failure costs one more trial to confirm, or up to nine in a flaky scenario."
    further += " --repeat auto may add unmutated trials." if any(trial.sequential for trial in first) else ""
    samples = [known[trial.case][0] for trial in trials if trial.case in known]
    if len(samples) < len(trials):
        limits = [(trial.max_turns or trial.settings.trigger_calls) + user_calls(trial) for trial in trials]
        unlimited = any(trial.settings.max_turns is None for trial in trials)
        calls = "an open number of" if unlimited else f"about {sum(limits):,} or fewer"
        return f"{summary}: {calls} model calls. The cost is unknown until the unmutated suite has run.{further}"
    costs = [(sample.usage + sample.saved_usage).cost_usd for sample in samples]
    cost = "at an unknown cost" if None in costs else f"and ${sum(filter(None, costs)):.4f}"
    calls = count(sum(sample.model_calls + sample.saved_calls for sample in samples), "model call")
    return f"{summary}: about {calls} {cost} if none is caught.{further}"
