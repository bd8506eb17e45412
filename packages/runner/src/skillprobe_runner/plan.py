"""Choose scenarios, and lay out their trials."""

from collections.abc import Collection, Sequence
from typing import Any

from skillprobe_runner.project import Project
from skillprobe_schema import Settings, Trial
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario


def select(scenarios: Sequence[Scenario], settings: Settings, failed_last: Collection[str]) -> list[Scenario]:
    filters = {
        f"--tag {' --tag '.join(settings.tag)}": settings.tag and (lambda item: set(item.tags) & set(settings.tag)),
        f"-k {settings.k}": settings.k and (lambda item: _is_named(item, settings.k or "")),
        "--last-failed": settings.last_failed and (lambda item: item.id in failed_last),
    }
    chosen = list(scenarios)
    for flag, keeps in filters.items():
        if callable(keeps):
            before, chosen = len(chosen), [scenario for scenario in chosen if keeps(scenario)]
            if not chosen:
                raise InputError(f"nothing to run: {flag} selects none of {before} scenarios")
    return chosen


def plan(scenarios: Sequence[Scenario], project: Project, flags: dict[str, Any]) -> list[Trial]:
    trials = []
    for scenario in scenarios:
        settings = project.settings(flags, scenario)
        trials += [
            Trial(scenario=scenario, agent=agent, model=model, repeat=repeat, settings=settings)
            for agent in dict.fromkeys(settings.agent)
            for model in dict.fromkeys(settings.model) or [None]
            for repeat in range(1, settings.repeat + 1)
        ]
    return trials


def skip_reason(trial: Trial) -> str | None:
    if trial.settings.mode == "scripted" and not trial.scenario.script:
        return trial.scenario.skip or "it has no `script` to play"
    return trial.scenario.skip


def _is_named(scenario: Scenario, text: str) -> bool:
    names = {scenario.name, scenario.subject, *((scenario.skill.path.name,) if scenario.skill else ())}
    names |= scenario.skill.names if scenario.skill else set()
    return any(text.casefold() in name.casefold() for name in names)
