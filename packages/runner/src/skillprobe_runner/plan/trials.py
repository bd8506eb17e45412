"""Lay out the trials of the chosen scenarios."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import structs

from skillprobe_runner.grade import next_batch, sequential_decision, sequential_test
from skillprobe_runner.project import Project, Registry, mode_of
from skillprobe_schema import Settings, Trial
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario


def plan(scenarios: Sequence[Scenario], project: Project, flags: dict[str, Any], registry: Registry) -> list[Trial]:
    """With `--repeat auto`, only each scenario's first few trials."""
    cases = [
        case
        for scenario in scenarios
        if (settings := project.settings(flags, scenario))
        for agent in dict.fromkeys(settings.agent)
        for case in cases_of(scenario, agent, settings, registry)
    ]
    suite_size = max(sum(not skip_reason(case) for case in cases), 1)
    return [trial for case in cases for trial in _repeated(case, suite_size)]


def cases_of(scenario: Scenario, agent: str, settings: Settings, registry: Registry) -> list[Trial]:
    """One for each model. An agent that calls none has one, with nothing to play or to record."""
    if agent in registry.agents and not registry.agents[agent].calls_model:
        judges = settings.judges and not mode_of(settings).only_replays
        settings = structs.replace(settings, mode="live", judge=judges)
        return [Trial(scenario=scenario, agent=agent, model=None, settings=settings, calls_model=False)]
    models: Iterable[str | None] = dict.fromkeys(settings.model) or [None]
    return [Trial(scenario=scenario, agent=agent, model=model, settings=settings) for model in models]


def _repeated(case: Trial, suite_size: int) -> list[Trial]:
    settings, test = case.settings, None
    if settings.repeat != "auto":
        count = settings.repeat
    elif settings.broken_rate >= settings.healthy_rate:
        raise InputError("--broken-rate must be under --healthy-rate")
    else:
        test = sequential_test(settings, suite_size)
        count = next_batch(test, 0, 0)
        if not sequential_decision(test, test.max_trials, 0) or not sequential_decision(test, 0, test.max_trials):
            raise InputError(f"--max-repeats {test.max_trials} is too few to tell these two rates apart")
    return [structs.replace(case, repeat=number, sequential=test) for number in range(1, count + 1)]


def skip_reason(trial: Trial) -> str | None:
    return why_skipped(trial.scenario, trial.settings)


def why_skipped(scenario: Scenario, settings: Settings) -> str | None:
    if mode_of(settings).is_scripted and not scenario.script:
        return scenario.skip or "it has no `script` to play"
    return scenario.skip


def user_calls(trial: Trial) -> int:
    """The most calls to the model that plays its user, retries aside: one for each reply, and one to end."""
    is_played = trial.scenario.user and trial.spends and not skip_reason(trial)
    return trial.scenario.max_replies + 1 if is_played else 0


def asks_live_judge(trial: Trial) -> bool:
    """Whether a check of this trial may call a real judge: even in scripted mode, if --judge says so."""
    settings = trial.settings
    return (
        settings.judges
        and not mode_of(settings).only_replays
        and any(check.asks_model for check in trial.scenario.checks)
    )
