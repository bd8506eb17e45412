"""Which scenarios a set of changed files can affect."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_runner.discovery import CASE_FILE, PROMPT_FILE
from skillprobe_runner.git_changes import Changes
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, Project
from skillprobe_sandbox.copying import walk
from skillprobe_schema.scenario import Scenario

_MAX_LINK_HOPS = 40


def affected(scenarios: Sequence[Scenario], project: Project, changes: Changes) -> tuple[list[Scenario], list[str]]:
    """Those to run, and a notice for each input that git cannot vouch for. Its scenarios run."""
    holding_changes = {folder for path in changes.changed for folder in path.parents}
    reached = functools.cache(_reached)

    def has_changed(path: Path) -> bool:
        # A changed folder above it is a submodule.
        return path in holding_changes or not changes.changed.isdisjoint((path, *path.parents))

    chosen, unseen = [], set()
    for scenario in scenarios:
        needed = {path for source in _sources(scenario) for path in reached(source, scenario.withheld)}
        optional = (project.root / CONFIG_NAME, project.root / CASSETTE_FOLDER / scenario.id)
        hidden = {path for path in needed if not changes.can_see(path) and path not in changes.top.parents}
        watched = {path for path in needed.union(*map(_route, optional)) if path.is_relative_to(changes.top)}
        unseen |= hidden
        if hidden or any(map(has_changed, watched)):
            chosen.append(scenario)
    why = "git does not track {}, so the scenarios that use it count as changed"
    return chosen, [why.format(project.shown(path)) for path in sorted(unseen) if unseen.isdisjoint(path.parents)]


def _sources(scenario: Scenario) -> Iterator[Path]:
    is_a_folder_of_files = scenario.source.name in (CASE_FILE, PROMPT_FILE) and scenario.format != "skillprobe"
    yield scenario.source.parent if is_a_folder_of_files else scenario.source
    yield from scenario.folders
    yield from (folder for skill in scenario.skills for folder in skill.extras)
    yield from (source for source, _ in scenario.fixture.copies)


def _reached(source: Path, withheld: frozenset[Path]) -> set[Path]:
    """The file or folder, and whatever the links in it lead through."""
    links = [source / name for name, _ in walk(source, withheld) if (source / name).is_symlink()]
    return {step for path in (source, *links) for step in _route(path)}


def _route(path: Path, hops: int = 0) -> Iterator[Path]:
    """Each link on the way to a path, since pointing one elsewhere is a change too, and then where it ends."""
    yield Path(os.path.realpath(path))
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and hops < _MAX_LINK_HOPS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _route(link.parent / link.readlink() / path.relative_to(step), hops + 1)
            return
