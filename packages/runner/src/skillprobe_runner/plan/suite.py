"""What a run is to do, settled before any agent starts: collect, select, plan, shard."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from skillprobe_runner.collect import NONE_FOUND, Collection, collect
from skillprobe_runner.plan.relevance import relevant_warnings
from skillprobe_runner.plan.selection import NothingToRunError, Selection, as_typed, select
from skillprobe_runner.plan.shards import take_shard
from skillprobe_runner.plan.trials import asks_live_judge, cases_of, plan, skip_reason
from skillprobe_runner.plan.unloaded import Unloaded, set_aside
from skillprobe_runner.plan.untested import untested_skills
from skillprobe_runner.plan.untrusted import refuse_overreach
from skillprobe_runner.project import Project, Registry, by_former_id, mode_of
from skillprobe_runner.store import LastVerdicts, RunStore
from skillprobe_schema import Scenario, Settings, Trial
from skillprobe_schema.findings import Shard
from skillprobe_schema.problems import InputError, suggest
from skillprobe_schema.skills import reading_plugins_once


class Suite(Struct):
    project: Project
    registry: Registry
    settings: Settings
    collection: Collection
    selection: Selection = field(default_factory=Selection)
    selected_by: list[str] = []
    trials: list[Trial] = []
    shard: Shard | None = None
    partial_skills: list[str] = []
    nothing_to_run: str | None = None
    unloaded: list[Unloaded] = []
    untested: list[str] = []
    """The labels of the selected skills that have no test."""
    needs_consent: bool = False
    """Whether it would pay for tests that nobody has pointed at."""

    @property
    def warnings(self) -> list[str]:
        selected = [*self.selection.scenarios, *self.selection.left_out]
        return relevant_warnings(self.collection, selected, self.project) + self.selection.notices


@reading_plugins_once()
def load_suite(paths: Sequence[str], flags: dict[str, Any], project: Project, registry: Registry) -> Suite:
    settings = project.settings(flags)
    formats = [loader.format for loader in registry.loaders]
    if unknown := [name for name in settings.format if name not in formats]:
        raise InputError(f"unknown format `{unknown[0]}`. {suggest(unknown[0], formats)}")
    suite = Suite(project, registry, settings, collect(paths, project, registry, settings))
    named = [project.shown(Path(path)) for path in paths]
    suite.selected_by = as_typed([] if named == ["."] else named, settings)
    if settings.keep_going:
        suite.collection, suite.unloaded = set_aside(suite.collection, project)
    errors = suite.collection.errors
    if not errors or (settings.require_tests and errors[0].message.startswith(NONE_FOUND)):
        suite.untested = untested_skills(suite.collection, project, settings)
    if errors and not suite.untested:
        raise InputError(*suite.collection.problems)
    if errors:
        suite.collection, suite.nothing_to_run = Collection([], []), "there are no tests"
        return suite
    _plan_trials(suite, flags)
    suite.partial_skills = _partial_skills(suite)
    if settings.shard:
        had_work = not all(map(skip_reason, suite.trials))
        suite.trials, suite.shard = take_shard(suite.trials, settings.shard)
        if not suite.trials or (had_work and all(map(skip_reason, suite.trials))):
            suite.nothing_to_run = suite.nothing_to_run or "there are more shards than scenarios to run"
        suite.unloaded = suite.unloaded if suite.shard.index == 1 else []
    if suite.unloaded:
        suite.nothing_to_run = None
    would_pay = any((trial.spends or asks_live_judge(trial)) and not skip_reason(trial) for trial in suite.trials)
    suite.needs_consent = suite.collection.is_project_wide and would_pay
    return suite


def _plan_trials(suite: Suite, flags: dict[str, Any]) -> None:
    project, settings = suite.project, suite.settings
    failed_last = _failed_last(suite, flags) if settings.last_failed else set()
    try:
        suite.selection = select(suite.collection.scenarios, project, settings, failed_last)
        if settings.untrusted:
            refuse_overreach(suite.selection.scenarios, project, settings)
        suite.trials = plan(suite.selection.scenarios, project, flags, suite.registry)
    except NothingToRunError as error:
        why = "; ".join([error.why, *_changed_without_test(suite)])
        if not (settings.allow_empty or suite.unloaded or (settings.require_tests and suite.untested)):
            raise NothingToRunError(why) from None
        suite.nothing_to_run = why
    else:
        suite.selection.notices += _changed_without_test(suite)
    for name in {trial.agent for trial in suite.trials}:
        suite.registry.agent(name)


def _changed_without_test(suite: Suite) -> list[str]:
    if not (suite.settings.changed_since and suite.untested):
        return []
    return [f"changed, with no test: {', '.join(suite.untested)}"]


def _failed_last(suite: Suite, flags: dict[str, Any]) -> set[str]:
    known = by_former_id(suite.collection.scenarios, suite.project)
    last = LastVerdicts(
        RunStore(suite.project),
        scripted=mode_of(suite.settings).is_scripted,
        id_today=lambda then: known.get((then.id, then.source), then).id,
    )

    def has_failed(scenario: Scenario) -> bool:
        settings = suite.project.settings(flags, scenario)
        cases = (case for agent in settings.agent for case in cases_of(scenario, agent, settings, suite.registry))
        return last.has_failed(scenario.id, [(case.agent, case.model) for case in cases])

    return {scenario.id for scenario in suite.collection.scenarios if has_failed(scenario)}


def _partial_skills(suite: Suite) -> list[str]:
    """`--format` and the cap say what the suite is. Every other filter takes a part of it."""
    formats = suite.settings.format
    chosen = {trial.scenario.id: trial.scenario.subject for trial in suite.trials}
    chosen |= {scenario.id: scenario.subject for scenario in suite.selection.left_out}
    whole = (item for item in suite.collection.scenarios if not item.skip and (not formats or item.format in formats))
    left_out = {item.subject for item in whole if item.id not in chosen}
    left_out |= {item.scenario.subject for item in suite.unloaded}
    return sorted(left_out.intersection(chosen.values()))
