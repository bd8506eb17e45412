"""What mutation may cost, said before it is spent."""

import contextlib
from collections.abc import Sequence

from skillprobe_experiments.mutation import Hunt
from skillprobe_reporters.text import count
from skillprobe_runner.project import Project
from skillprobe_runner.store import RunStore
from skillprobe_schema import Report, Trial, TrialResult
from skillprobe_schema.problems import InputError


def results_by_first_trial(report: Report) -> dict[str, list[TrialResult]]:
    measured = ((item.own_trials[0].id, [t for t in item.own_trials if t.measured]) for item in report.scenarios)
    return {first: results for first, results in measured if results}


def earlier_results(project: Project) -> dict[str, list[TrialResult]]:
    """The latest that the stored runs have of each scenario, with a real model's calls."""
    known: dict[str, list[TrialResult]] = {}
    for run in reversed(RunStore(project).runs()):
        with contextlib.suppress(InputError):
            known |= results_by_first_trial(run.report()) if run.mode != "scripted" else {}
    return known


def describe_plan(first: Sequence[Trial], hunts: Sequence[Hunt], known: dict[str, list[TrialResult]]) -> str:
    """`first` are the unmutated trials that are still to run."""
    trials = [*first, *(witness for hunt in hunts for witness in hunt.witnesses)]
    free = sum(not hunt.witnesses for hunt in hunts)
    opening = f"{count(len(first), 'unmutated trial')}, then " if first else ""
    plan = f"Plan: {opening}{count(len(hunts), 'mutant')} ({free} at no cost), in up to {count(len(trials), 'trial')}"
    if not any(trial.settings.spends for trial in trials):
        return f"{plan}: no model calls, and no cost."
    samples = [known[key][0] for trial in trials if (key := f"{trial.id.rpartition('.')[0]}.1") in known]
    if len(samples) < len(trials):
        limits = [trial.max_turns or trial.settings.trigger_calls for trial in trials]
        unlimited = any(trial.settings.max_turns is None for trial in trials)
        calls = "an open number of" if unlimited else f"about {sum(limits):,} or fewer"
        return f"{plan}: {calls} model calls. The cost is unknown until the unmutated suite has run."
    costs = [(sample.usage + sample.saved_usage).cost_usd for sample in samples]
    cost = "at an unknown cost" if None in costs else f"and ${sum(filter(None, costs)):.4f}"
    calls = count(sum(sample.model_calls + sample.saved_calls for sample in samples), "model call")
    return (
        f"{plan}: about {calls} {cost} if none is caught. A catch ends a mutant early, and costs one trial to confirm."
    )
