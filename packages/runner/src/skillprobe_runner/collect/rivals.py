"""Find the other skills that `rivals` names, one by one or by glob."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.dependencies import as_dependency
from skillprobe_runner.collect.locations import Locator, is_skill, line_of
from skillprobe_runner.collect.scenario_file import SkillEntry
from skillprobe_runner.project import STATE_FOLDER
from skillprobe_schema import paths
from skillprobe_schema.documents import Line, Node
from skillprobe_schema.scenario import Dependency
from skillprobe_schema.skills import Plugin, Skill

_CLUTTER = {"node_modules", ".git", ".venv", "venv", ".nox", ".tox", STATE_FOLDER}


def find_rivals(
    entries: Sequence[SkillEntry], skill: Skill | None, holder: Node, locator: Locator, plugins: Sequence[Plugin] = ()
) -> tuple[Skill, ...]:
    """`holder` is the mapping that has the key `rivals`. A glob installs no skill twice."""
    line = line_of(holder, "rivals")
    globs = [entry for entry in entries if _places(entry.path, line, locator)]
    rivals = [
        found for entry in entries if entry not in globs and (found := locator.skill(entry.path, entry.name, line))
    ]
    if skill and isinstance(line, Line):  # Scenarios of several skills may share one list.
        rivals = [rival for rival in rivals if rival.name != skill.name or not rival.path.samefile(skill.path)]
    brought = {own.path.resolve(): own for plugin in plugins for own in plugin.skills} if globs else {}
    taken = {item.path.resolve() for item in (skill, *rivals) if item} if globs else set()
    for entry in globs:
        matches = _matches(entry, line, locator)
        if skill and {folder.resolve() for folder in matches} == {skill.path.resolve()}:
            locator.decoder.warn(line, f"`{entry.path}` matches only the skill under test, so it adds no rival")
        for folder in matches:
            if folder.resolve() not in taken:
                taken.add(folder.resolve())
                rivals.append(brought.get(folder.resolve()) or skill_at(folder, locator.root))
    names = [item.name for item in (skill, *rivals) if item and not item.plugin]
    if twice := next((name for name in names if names.count(name) > 1), None):
        locator.decoder.error(line, f"two skills have the same folder name, `{twice}`. Give one a `name`.")
    return tuple(rivals)


def rival_globs(entries: Sequence[SkillEntry], holder: Node, locator: Locator) -> tuple[tuple[str, str], ...]:
    places = (place for entry in entries for place in _places(entry.path, line_of(holder, "rivals"), locator))
    return tuple((str(place.path), place.glob) for place in places)


def _places(typed: str, line: int, locator: Locator) -> list[Dependency]:
    """Where a glob looks for SKILL.md files. There is nowhere if the text is a plain path."""
    pattern = f"{typed.removesuffix('SKILL.md') or '.'}/SKILL.md".replace("\0", "\\0")
    if not paths.is_glob(pattern):
        return []
    places = list(dict.fromkeys(as_dependency(pattern, base, locator.root) for base in locator.bases(line)))
    return places if all(place.glob for place in places) else []


def _matches(entry: SkillEntry, line: int, locator: Locator) -> list[Path]:
    typed, places, error = entry.path, _places(entry.path, line, locator), locator.decoder.error
    if entry.name:
        error(line, f"`{typed}` is a glob, so it cannot have a `name`. List that skill by itself as well.")
        return []
    try:
        hits = [found for place in places if (found := _skills_in(place))]
    except (OSError, ValueError) as problem:
        error(line, f"`rivals`: cannot look for `{typed}`: {problem}")
        return []
    tried = [str(place.path / place.glob).removesuffix("/SKILL.md") for place in places]
    if not hits:
        error(line, f"`{typed}` matches no folder with a SKILL.md. Tried {' and '.join(tried)}.")
    elif len({frozenset(map(os.path.realpath, found)) for found in hits}) > 1 and not typed.startswith(".."):
        error(line, f"`{typed}` could be {' or '.join(tried)}. Rename one, or start with `../`.")
    return hits[0] if hits else []


def _skills_in(place: Dependency) -> list[Path]:
    clutter = _CLUTTER.difference(place.glob.split("/"))
    folders = (file.parent for file in paths.expand(place.path, place.glob))
    return [it for it in folders if is_skill(it) and clutter.isdisjoint(it.relative_to(place.path).parts)]
