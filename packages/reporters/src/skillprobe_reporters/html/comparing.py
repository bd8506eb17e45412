"""Which is better: models side by side, and a skill beside its absence or its past."""

from collections.abc import Iterator
from typing import NamedTuple

from skillprobe_reporters.html import grid
from skillprobe_reporters.sections import experiments
from skillprobe_reporters.sections.models import figures, name
from skillprobe_reporters.sections.repeats import column_name
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import ModelSummary, Rate, Report, ScenarioResult, TrialResult, VariantComparison
from skillprobe_schema.summing import by_model


class ModelRow(NamedTuple):
    name: str
    column: str
    summary: ModelSummary
    figures: dict[str, str]


class Arms(NamedTuple):
    """A scenario's trials on each side, with their addresses."""

    name: str
    sides: list[list[tuple[TrialResult, str]]]


class Lift(NamedTuple):
    found: VariantComparison
    section: Section
    sides: tuple[str, str]
    scenarios: list[Arms]
    has_uncounted_checks: bool


def models(report: Report) -> list[ModelRow]:
    return [
        ModelRow(name(item), ", ".join(filter(None, [item.agent, item.requested_model])), item, figures(item))
        for item in by_model(report.scenarios)
    ]


def caveats(report: Report) -> Iterator[str]:
    measured: dict[str, set[str]] = {}
    for scenario in report.scenarios:
        measured.setdefault(column_name(scenario), set()).update(
            scenario.id for trial in scenario.own_trials if trial.measured
        )
    if len({frozenset(ids) for ids in measured.values()}) > 1:
        yield "They were not all measured on the same scenarios, so their rates are not of the same work."
    if any(trial.origin != "live" for item in report.scenarios for trial in item.own_trials if trial.measured):
        yield "The time of a replayed or scripted trial is this machine's, and not the model's."


def by_skill(report: Report) -> dict[str, dict[str, Rate]]:
    """Each skill's trials for each column. Nothing where that would only repeat another table."""
    groups: dict[str, dict[str, list[ScenarioResult]]] = {}
    for scenario in report.scenarios:
        groups.setdefault(scenario.skill, {}).setdefault(column_name(scenario), []).append(scenario)
    if len(groups) < 2 or len(set(map(column_name, report.scenarios))) < 2:
        return {}
    return {skill: {key: by_model(own)[0].trials for key, own in cells.items()} for skill, cells in groups.items()}


def lifts(report: Report) -> Iterator[Lift]:
    for item in report.comparisons:
        scenarios = [scenario for scenario in report.scenarios if _is_in(item, scenario)]
        arms = [
            Arms(grid.name(scenario), [_side(scenario, variant) for variant in ("default", item.variant)])
            for scenario in scenarios
        ]
        checks = (check for scenario in scenarios for trial in scenario.own_trials for check in trial.checks)
        section = experiments.comparison(item, scripted=report.mode == "scripted")
        yield Lift(item, section, experiments.sides(item), arms, not all(check.compared for check in checks))


def trigger_columns(report: Report) -> list[str]:
    """For each trigger score, its column in the grid."""
    asked = {(item.agent, item.model): column_name(item) for item in report.scenarios}
    return [asked.get((score.agent, score.model), "") for score in report.triggers]


def _is_in(item: VariantComparison, scenario: ScenarioResult) -> bool:
    is_query = item.variant == "against" and scenario.should_trigger is not None
    return (
        (scenario.skill, scenario.agent, is_query) == (item.skill, item.agent, bool(item.trigger_rates))
        and scenario.model == item.model
        and any(trial.variant == item.variant for trial in scenario.trials)
    )


def _side(scenario: ScenarioResult, variant: str) -> list[tuple[TrialResult, str]]:
    return [(trial, grid.link("better", scenario, trial)) for trial in scenario.trials if trial.variant == variant]
