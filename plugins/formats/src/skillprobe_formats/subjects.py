"""Find the skill that another tool's test file is about."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import structs

from skillprobe_formats.reading import Reader, items_of, keys_of
from skillprobe_runner.collect import (
    enclosing_plugin,
    is_among_tests,
    is_skill,
    nearest_skill,
    repository_of,
    skill_at,
    skills_around,
)
from skillprobe_schema import InputError, Node, Plugin, Scenario, Skill

_SKILL_PLACES = ("skills/*", ".claude/skills/*", ".agents/skills/*", "plugins/*/skills/*", "*")
_LEVELS_SEARCHED = 4
_MAX_NAMED = 5
_TEST_WORD = r"(?:evals?|evaluations?|tests?|trigger(?:s|ing)?|queries|cases|set|workspace)"
_AFFIXES = re.compile(rf"^(?:{_TEST_WORD}[._-])+|(?:[._-]{_TEST_WORD})+$")


def skill_of_file(reader: Reader, named: str | None) -> Skill | None:
    """Choose `--skill`, else the nearest skill above the file, else the one that the repository makes plain."""
    node = reader.root.get("skill_name") or reader.root.get("skill") or reader.root
    found = [reader.context.skill] if reader.context.skill else _candidates(reader, named)
    if len(found) == 1:
        if named:
            warn_if_other(reader, node, named, found[0])
        return found[0]
    if found:
        reader.error(node, f"{_one_of(found, reader)}. Give `--skill PATH`.")
    elif named or _is_meant_as_test(reader):
        tried = f"none in the repository is called `{named}`" if named else "it names none in `skill_name`"
        reader.error(node, f"no skill to test: there is no SKILL.md above this file, and {tried}. Give `--skill PATH`.")
    else:
        reader.warn(node, "this may be a test, but is tied to no skill, so it is not run without `--skill PATH`")
    return None


def skill_of_case(reader: Reader, named: str) -> Skill | None:
    """The skill that one case of a file names, unless `--skill` or an enclosing skill settles it."""
    if reader.context.skill or _enclosing(reader, named):
        return None
    found = skills_called(named, reader)
    return found[0] if len(found) == 1 else None


def skills_called(name: str, reader: Reader) -> list[Skill]:
    """The best matches, by a folder's name or else by the name in the frontmatter. `plugin:name` and paths do too."""
    plugin, _, bare = name.removesuffix("/SKILL.md").strip("/").replace(":", "/").rpartition("/")
    skills = _in_reach(reader)
    found = [skill for skill in skills if skill.path.name == bare]
    found = found or [skill for skill in skills if skill.names & {name, bare}]
    within = [skill for skill in found if set(Path(plugin).parts) <= set(skill.path.parts)]
    return _closest(within or found, reader.path)


def _candidates(reader: Reader, named: str | None) -> list[Skill]:
    if skill := _enclosing(reader, named) or _at_skill_path(reader):
        return [skill]
    if named and (found := skills_called(named, reader)):
        return found
    relative = _in_repository(reader)
    # A file that names a skill which is gone must not be run against whichever other one is there.
    if named or not _is_meant_as_test(reader):
        return []
    for word in (reader.path.stem, *reversed(relative.parts[:-1])):
        for name in dict.fromkeys((word, _AFFIXES.sub("", word))):
            if not re.fullmatch(_TEST_WORD, name) and (found := skills_called(name, reader)):
                return found
    return _only_skill(reader)


def _is_meant_as_test(reader: Reader) -> bool:
    """A data set of questions and answers has the same keys as a test."""
    lists = [reader.root, *filter(None, map(reader.root.get, keys_of(reader.root)))]
    is_about_a_skill = any(keys_of(case) & {"should_trigger", "expected_skill"} for n in lists for case in items_of(n))
    return is_about_a_skill or is_among_tests(_in_repository(reader))


def _enclosing(reader: Reader, named: str | None) -> Skill | None:
    """A skill that holds other skills may also hold their tests."""
    skill = nearest_skill(reader.path, reader.context.root)
    if skill and named and named not in {*skill.names, skill.path.name}:
        inner = [item for item in skills_called(named, reader) if skill.path in item.path.parents]
        return None if inner else skill
    return skill


def _at_skill_path(reader: Reader) -> Skill | None:
    typed = node.value if (node := reader.root.get("skill_path")) else None
    if not isinstance(typed, str) or not typed:
        return None
    top = repository_of(reader.path, reader.context)
    bases = (up for up in reader.path.parents if up.is_relative_to(top))
    folders = (Path(os.path.normpath(base / typed.removesuffix("SKILL.md"))) for base in bases)
    return next(
        (skill_at(item, reader.context.root) for item in folders if item.is_relative_to(top) and is_skill(item)), None
    )


def _only_skill(reader: Reader) -> list[Skill]:
    """A repository or a plugin of one skill often keeps `evals/` beside `skills/`."""
    skills = _closest(skills_around(reader.path, reader.context), reader.path, by_place=False)
    if len({skill.name for skill in skills}) == 1:
        skills = _closest(skills, reader.path)
    elif reader.path.parent.name == "evals":
        beside = _skills_in(reader.path.parent.parent, "skills/*")
        skills = beside if len(beside) == 1 else skills
    if len(skills) == 1:
        reader.warn(reader.root, f"the file names no skill, so it tests `{skills[0].name}`, the only one near it")
    return skills


def _closest(skills: Sequence[Skill], file: Path, *, by_place: bool = True) -> list[Skill]:
    """Those that share most of the file's path. Of these, a source in `skills/` beats a copy that is installed."""

    def distance(skill: Skill) -> tuple[int, ...]:
        shared = Path(os.path.commonpath([skill.path, file]))
        below = skill.path.relative_to(shared).parts
        hidden = [part for part in below if part.startswith(".")]
        place = (len(hidden), hidden != [".claude"], skill.path.parent.name != "skills", below[:1] != ("skills",))
        return (-len(shared.parts), *(place if by_place else ()))

    unique = {skill.path.resolve(): skill for skill in sorted(skills, key=distance, reverse=True)}.values()
    least = min(map(distance, unique), default=())
    return sorted((skill for skill in unique if distance(skill) == least), key=lambda skill: skill.path)


def _one_of(skills: Sequence[Skill], reader: Reader) -> str:
    paths = [Path(os.path.relpath(skill.path, reader.context.root)).as_posix() for skill in skills[:_MAX_NAMED]]
    more = f" or {len(skills) - _MAX_NAMED} more" if len(skills) > _MAX_NAMED else ""
    return f"no skill to test: there is no SKILL.md above this file, and it could be for {', '.join(paths)}{more}"


def _in_repository(reader: Reader) -> Path:
    return reader.path.relative_to(repository_of(reader.path, reader.context))


def _in_reach(reader: Reader) -> list[Skill]:
    """Those in the usual places nearby count even if they lie above the project, or among test data."""
    if reader.skills_in_reach is None:
        near = [
            skill for top in folders_above(reader.path) for place in _SKILL_PLACES for skill in _skills_in(top, place)
        ]
        every = (*near, *skills_around(reader.path, reader.context))
        reader.skills_in_reach = list({skill.path: skill for skill in every}.values())
    return reader.skills_in_reach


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


def folders_above(file: Path) -> Iterator[Path]:
    """List the nearest few folders above the file, within its repository."""
    for folder in file.parents[:_LEVELS_SEARCHED]:
        yield folder
        if os.path.exists(folder / ".git"):
            return


def _skills_in(top: Path, place: str) -> list[Skill]:
    return [Skill(folder, folder.name) for folder in sorted(top.glob(place)) if is_skill(folder)]
