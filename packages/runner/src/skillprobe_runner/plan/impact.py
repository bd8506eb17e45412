"""Which skills a set of changed files can affect."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_runner.inputs import sources_of
from skillprobe_runner.project import Changes, Project, recording_folders
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema import paths
from skillprobe_schema.scenario import Scenario

_MAX_LINK_HOPS = 40
_MAX_NAMED = 10


def affected(
    scenarios: Sequence[Scenario], project: Project, changes: Changes, *, replays: bool
) -> tuple[list[Scenario], list[str]]:
    """Return the affected skills' scenarios, and a notice for each untracked input, which counts as changed."""
    holding_changes = {folder for path in changes.changed for folder in path.parents}

    def has_changed(path: Path) -> bool:
        # A changed folder above it is a submodule.
        is_touched = path in holding_changes or not changes.changed.isdisjoint((path, *path.parents))
        return is_touched and path.is_relative_to(changes.top)

    @functools.cache
    def examine(source: Path, left_out: frozenset[Path]) -> tuple[bool, set[Path]]:
        """Whether git has seen it change, and the parts of it that git cannot see."""
        steps, files = _reached(source, left_out)
        hidden = {path for path in steps if not changes.can_see(path) and path not in changes.top.parents}
        hidden |= {changes.outermost_ignored(file) for file in files - changes.tracked if not has_changed(file)}
        return any(map(has_changed, steps)), hidden

    @functools.cache
    def examine_if_present(path: Path) -> tuple[bool, set[Path]]:
        if os.path.exists(path) and path.resolve().is_relative_to(changes.top) and not _is_installed(path):
            return examine(path, frozenset())
        return any(map(has_changed, _route(path))), set()

    @functools.cache
    def lost_a_match(folder: str | Path, glob: str) -> bool:
        """A file that was deleted is no longer among those that the glob matches."""
        real = Path(folder).resolve()
        names = (path.relative_to(real).as_posix() for path in changes.changed if path.is_relative_to(real))
        return any(paths.covers(f"ws:{glob}", f"ws:{name}") for name in names)

    skills, unseen = set[str](), set[Path]()
    for scenario in scenarios:
        try:
            sources = sources_of(scenario, project, replays=replays)
            found = [examine(*source) for source in sources.needed]
            found += map(examine_if_present, sources.if_present)
        except (SandboxError, OSError):  # A broken link may be this very change's work.
            skills.add(scenario.subject)
            continue
        unseen.update(*(hidden for _, hidden in found))
        is_affected = any(changed or hidden for changed, hidden in found)
        is_affected |= any(has_changed(step) for path in recording_folders(project, scenario) for step in _route(path))
        globs = [*scenario.rival_globs, *((item.path, item.glob) for item in scenario.depends_on if item.glob)]
        if is_affected or any(lost_a_match(*glob) for glob in globs):
            skills.add(scenario.subject)
    chosen = [scenario for scenario in scenarios if scenario.subject in skills]
    outermost = [project.shown(path) for path in sorted(unseen) if unseen.isdisjoint(path.parents)]
    named = [*outermost[:_MAX_NAMED], *([f"{len(outermost) - _MAX_NAMED} more inputs"] * (len(outermost) > _MAX_NAMED))]
    return chosen, [f"git does not track {name}, so the skills that use it count as changed" for name in named]


def _is_installed(path: Path) -> bool:
    """A package manager put it there, so it is the machine's though it lies in the repository."""
    return any(up.name == "node_modules" or os.path.exists(up / "pyvenv.cfg") for up in path.parents)


def _reached(source: Path, withheld: frozenset[Path]) -> tuple[set[Path], set[Path]]:
    """The file or folder with whatever the links in it lead through, and each file that a trial gets from it."""
    entries = list(walk(source, withheld))
    links = [source / name for name, _ in entries if (source / name).is_symlink()]
    # A walk passes over a link to nothing.
    listed = (path for _, real in entries if real.is_dir() for path in real.iterdir() if path not in withheld)
    if broken := next((path for path in listed if not os.path.exists(path)), None):
        raise SandboxError(f"the link {broken} points to nothing")
    return {step for path in (source, *links) for step in _route(path)}, {real for _, real in entries if real.is_file()}


def _route(path: Path, hops: int = 0) -> Iterator[Path]:
    """Each link on the way to a path, since pointing one elsewhere is a change too, and then where it ends."""
    yield Path(os.path.realpath(path))
    for step in (*reversed(path.parents), path):
        if step.is_symlink() and hops < _MAX_LINK_HOPS:
            link = step.parent.resolve() / step.name
            yield link
            yield from _route(link.parent / link.readlink() / path.relative_to(step), hops + 1)
            return
