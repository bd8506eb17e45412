"""Tests beyond the selection that a rewrite must not break: the skill's own, and its rivals' queries."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from skillprobe_runner.checks import SkillNotUsed
from skillprobe_runner.collect import NONE_FOUND
from skillprobe_runner.plan import Suite, load_suite, skip_reason
from skillprobe_runner.trial import installed_folder
from skillprobe_schema import InputError, Scenario, Trial

RIVAL = "rival"
"""The variant of a trial that is made of a rival's query."""

_UNFILTERED = {"k": None, "tag": (), "format": (), "changed_since": None, "max_per_skill": None, "last_failed": False}
_LENIENT = {"keep_going": True, "allow_empty": True, "require_tests": False, "skill": None}


def first_trials(suite: Suite) -> list[Trial]:
    return [trial for trial in suite.trials if trial.repeat == 1 and not skip_reason(trial)]


def other_trials(
    suite: Suite, flags: dict[str, Any], ours: Sequence[Trial], selected: Sequence[Trial]
) -> tuple[list[Trial], list[str]]:
    """With warnings. A scenario that a filter such as `--tag` leaves out is not run, since its tools act for real."""
    first, (whole, warnings) = ours[0].scenario, _whole_project(suite, flags)
    assert first.skill
    real, mine = functools.cache(Path.resolve), first.skill.path.resolve()
    is_filtered = any(getattr(suite.settings, name) for name in _UNFILTERED)
    chosen = {trial.scenario.id: trial for trial in selected}
    rest = {trial.scenario.id: trial for trial in whole if trial.agent == ours[0].agent} | chosen
    rivals = {real(other.path) for trial in ours for other in trial.scenario.skills}
    own, queries = [], []
    for scenario, trial in ((trial.scenario, trial) for trial in rest.values()):
        is_present = any(real(item.path) == mine for item in scenario.skills)
        if scenario.skill and real(scenario.skill.path) != mine:
            if scenario.should_trigger and (is_present or real(scenario.skill.path) in rivals):
                queries.append(structs.replace(trial, variant=RIVAL, scenario=_as_guard(scenario, first)))
        elif is_present and (scenario.id in chosen or not is_filtered):
            folder = installed_folder(scenario)
            own += [trial] if scenario.skill or (folder and first.skill.path.is_relative_to(folder)) else []
    return own + queries, warnings


def _whole_project(suite: Suite, flags: dict[str, Any]) -> tuple[list[Trial], list[str]]:
    project = suite.project
    # A home, or a whole disk, is no project.
    paths = [] if Path.home().resolve().is_relative_to(project.root) else [str(project.root)]
    try:
        whole = load_suite(paths, flags | _UNFILTERED | _LENIENT, project, suite.registry)
    except InputError as error:
        problem = error.problems[0].message
        return [], [f"Only the selected tests guard the skill, since {problem}"] * (not problem.startswith(NONE_FOUND))
    unread = ", ".join(project.shown(item.scenario.source) for item in whole.unloaded[:5])
    return first_trials(whole), [f"These cannot be loaded, so they guard nothing: {unread}"] if unread else []


def _as_guard(query: Scenario, ours: Scenario) -> Scenario:
    """A rival's query, with both skills installed, for which ours must not fire."""
    assert ours.skill
    mine = ours.skill.path.resolve()
    plugins = {plugin.path: plugin for plugin in (*query.plugins, *ours.plugins)}
    others = [item for item in (query.skill, *query.rivals) if item and item.path.resolve() != mine]
    return structs.replace(
        query,
        name=f"{query.name} ({query.subject})",
        skill=ours.skill,
        label=ours.label,
        rivals=tuple(others),
        plugins=tuple(plugins.values()),
        withheld=query.withheld | ours.withheld,
        linked=tuple(dict.fromkeys((*query.linked, *ours.linked))),
        should_trigger=False,
        checks=(SkillNotUsed(),),
        scoring=(),
    )
