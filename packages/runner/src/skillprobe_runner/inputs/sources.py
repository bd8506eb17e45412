"""Where on disk a scenario's inputs lie, for telling from a list of changed files whether it is affected."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.inputs.fields import fields_of, paths_in
from skillprobe_runner.inputs.programs import files_behind, files_run_by, fixture_commands
from skillprobe_runner.inputs.shown import MARKETPLACE
from skillprobe_runner.inputs.skill import dependency_exclusions, dependency_paths, installed_roots
from skillprobe_runner.project import CONFIG_NAME, Project, recording_folders
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import PLUGIN_MANIFEST


class Sources(Struct):
    needed: list[tuple[Path, frozenset[Path]]]
    """Files and folders of the project's, each with the paths to leave out of it."""
    if_present: list[Path]
    """Files and folders that may not exist, or may be the machine's and not the project's."""


def sources_of(scenario: Scenario, project: Project, *, replays: bool) -> Sources:
    code = [file for check in scenario.checks for file in files_behind(check, scenario)]
    code += files_run_by(fixture_commands(scenario), scenario)
    recordings = recording_folders(project, scenario) if replays else ()
    # A plugin's entry in a marketplace, at or above its folder, may declare parts of it.
    markets = [up / MARKETPLACE for plugin in scenario.plugins for up in plugin.path.parents]
    # A skill that is installed by itself today may have been a plugin's before the change.
    alone = (up for skill in scenario.skills if not skill.plugin for up in skill.path.parents)
    markets += (up / name for up in alone for name in (PLUGIN_MANIFEST, MARKETPLACE))
    config = [project.root / CONFIG_NAME, *project.plugins]
    return Sources(list(_needed(scenario)), [*config, *scenario.made_from, *recordings, *markets, *code])


def _needed(scenario: Scenario) -> Iterator[tuple[Path, frozenset[Path]]]:
    named = paths_in(fields_of(scenario, "task", "script", "grading"))
    # The test's own files all count, though they are withheld.
    yield from ((path, frozenset()) for path in (scenario.source, *filter(os.path.exists, scenario.made_from), *named))
    yield from ((path, scenario.withheld) for path in installed_roots(scenario).values())
    yield from ((source, scenario.withheld) for source, _ in scenario.fixture.copies)
    yield from ((path, frozenset()) for path in (scenario.image.sources() if scenario.image else ()))
    for item in scenario.depends_on:
        left_out = dependency_exclusions(item, scenario)
        yield from ((path, left_out) for path in dependency_paths(item, left_out))
