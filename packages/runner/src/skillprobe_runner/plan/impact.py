"""Which skills a set of changed files can affect."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_runner.project import CONFIG_NAME, Changes, Project, recording_folders
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema.scenario import Scenario

_MAX_LINK_HOPS = 40


def affected(scenarios: Sequence[Scenario], project: Project, changes: Changes) -> tuple[list[Scenario], list[str]]:
    """Return the affected skills' scenarios, and a notice for each untracked input, which counts as changed."""
    holding_changes = {folder for path in changes.changed for folder in path.parents}
    reached = functools.cache(_reached)

    def has_changed(path: Path) -> bool:
        # A changed folder above it is a submodule.
        return path in holding_changes or not changes.changed.isdisjoint((path, *path.parents))

    skills, unseen = set(), set()
    for scenario in scenarios:
        try:
            needed = {path for source, left_out in _sources(scenario) for path in reached(source, left_out)}
        except (SandboxError, OSError):  # A broken link may be this very change's work.
            skills.add(scenario.subject)
            continue
        optional = (project.root / CONFIG_NAME, *recording_folders(project, scenario), *scenario.made_from)
        hidden = {path for path in needed if not changes.can_see(path) and path not in changes.top.parents}
        watched = {path for path in needed.union(*map(_route, optional)) if path.is_relative_to(changes.top)}
        unseen |= hidden
        if hidden or any(map(has_changed, watched)):
            skills.add(scenario.subject)
    chosen = [scenario for scenario in scenarios if scenario.subject in skills]
    why = "git does not track {}, so the skills that use it count as changed"
    return chosen, [why.format(project.shown(path)) for path in sorted(unseen) if unseen.isdisjoint(path.parents)]


def _sources(scenario: Scenario) -> Iterator[tuple[Path, frozenset[Path]]]:
    """Yield each input, with the paths to leave out of it. The test's own files all count, though withheld."""
    yield from ((path, frozenset()) for path in (scenario.source, *filter(os.path.exists, scenario.made_from)))
    extras = [folder for skill in scenario.skills for folder in skill.extras]
    copied = [source for source, _ in scenario.fixture.copies]
    yield from ((path, scenario.withheld) for path in (*scenario.folders, *extras, *copied))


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
