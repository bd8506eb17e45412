"""Find the skill that another tool's test file is about."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import structs

from skillprobe_formats.reading import Reader
from skillprobe_runner.collect import enclosing_plugin, is_skill, nearest_skill
from skillprobe_schema import InputError, Node, Plugin, Scenario, Skill

_SKILL_PLACES = ("skills/*", ".claude/skills/*", ".agents/skills/*", "plugins/*/skills/*", "*")
_LEVELS_SEARCHED = 4


def skill_of_file(reader: Reader, named: str | None) -> Skill | None:
    """Choose `--skill`, else the nearest skill above the file, else the one it names, else the only one near."""
    node = reader.root.get("skill_name") or reader.root.get("skill") or reader.root
    skill = reader.context.skill or nearest_skill(reader.path, reader.context.root)
    skill = skill or (skill_called(named, reader.path) if named else _only_skill(reader))
    if skill is None:
        tried = f"none near it is called `{named}`" if named else "it names none in `skill_name`"
        reader.error(node, f"no skill to test: there is no SKILL.md above this file, and {tried}. Give `--skill PATH`.")
    elif named:
        warn_if_other(reader, node, named, skill)
    return skill


def plugin_around(reader: Reader, skill: Skill) -> Plugin | None:
    """The plugin that the skill is installed with. One whose manifest is faulty is warned of once all is loaded."""
    try:
        return enclosing_plugin(skill, reader.context.root)
    except InputError:
        return None


def in_plugin(scenario: Scenario, plugin: Plugin | None, role: Literal["named", "implied"] = "implied") -> Scenario:
    """The scenario with the plugin loaded. A rival that the plugin brings is not installed a second time."""
    if plugin is None:
        return scenario
    loaded = structs.replace(scenario, plugins=(plugin,), plugin_role=role)
    rivals = tuple(loaded.as_brought(item) or item if item.name == item.path.name else item for item in scenario.rivals)
    return structs.replace(loaded, skill=loaded.as_brought(scenario.skill), rivals=rivals)


def warn_if_other(reader: Reader, node: Node, named: str, skill: Skill) -> None:
    if named not in {*skill.names, skill.path.name}:
        reader.warn(node, f"the file names the skill `{named}`, but the skill under test is `{skill.name}`")


def skill_called(name: str, file: Path) -> Skill | None:
    """Find a skill by its folder's name, or else by the name in its frontmatter."""
    for top in folders_above(file):
        skills = [skill for place in _SKILL_PLACES for skill in _skills_in(top, place)]
        found = [skill for skill in skills if skill.name == name] or [skill for skill in skills if name in skill.names]
        if found:
            return found[0]
    return None


def folders_above(file: Path) -> Iterator[Path]:
    """List the nearest few folders above the file, within its repository."""
    for folder in file.parents[:_LEVELS_SEARCHED]:
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _only_skill(reader: Reader) -> Skill | None:
    """A repository of one skill often keeps `evals/` beside `skills/`."""
    skills = _skills_in(reader.path.parent.parent, "skills/*") if reader.path.parent.name == "evals" else []
    if len(skills) != 1:
        return None
    reader.warn(reader.root, f"the file names no skill, so it tests `{skills[0].name}`, the only one in `skills/`")
    return skills[0]


def _skills_in(top: Path, place: str) -> list[Skill]:
    return [Skill(folder, folder.name) for folder in sorted(top.glob(place)) if is_skill(folder)]
