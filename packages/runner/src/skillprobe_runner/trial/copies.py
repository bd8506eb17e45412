"""Point a scenario at another copy of its skill."""

import stat
from pathlib import Path

from msgspec import structs

from skillprobe_runner.trial.staging import install_copy
from skillprobe_schema import Scenario, Skill
from skillprobe_schema.storage import digest

OWN_PARTS = ("SKILL.md", "scripts", "references")


def installed_folder(scenario: Scenario) -> Path | None:
    """Return the folder that installs the skill under test: its plugin's, its set's, or its own."""
    if scenario.skill_set:
        return scenario.skill_set[0].path.parent
    skill = scenario.skill
    plugins = (plugin.path for plugin in scenario.plugins if skill is None or plugin.name == skill.plugin)
    return next(plugins, skill.path if skill else None)


def tested_skills(scenario: Scenario) -> list[Scenario]:
    """Return one scenario for each skill that it tests: its own, or all of its plugin's or set's if it names none."""
    if scenario.skill:
        return [scenario]
    whole = structs.replace(scenario, label=None, stands_for=None, skill_set=())
    return [structs.replace(whole, skill=skill) for skill in scenario.tested_skills]


def is_part_of_skill(source: Path, scenario: Scenario) -> bool:
    """Say whether a fixture's source belongs to the skill, and is not just input kept beside it."""
    real, folder = source.resolve(), installed_folder(scenario)
    if folder is None or not scenario.withheld.isdisjoint((real, *real.parents)):
        return False
    homes = {folder.resolve(), *(item.skill.path.resolve() for item in tested_skills(scenario) if item.skill)}
    # What another tool's case copies is by definition its input.
    parts = OWN_PARTS if scenario.format == "skillprobe" else ("SKILL.md",)
    return any(real == home or any(real.is_relative_to(home / part) for part in parts) for home in homes)


def with_file_replaced(scenario: Scenario, skill: Skill, name: str, content: bytes, scratch: Path) -> Scenario:
    """Point the scenario at a copy of its skill with one file changed. `scratch` serves for that one change alone."""
    folder = installed_folder(scenario) or skill.path
    copy = scratch.resolve() / digest(str(folder)) / folder.name
    if not copy.exists():
        install_copy(folder, copy, scenario)
        file = copy / skill.path.relative_to(folder) / name
        mode = file.stat().st_mode
        file.chmod(mode | stat.S_IWUSR)
        file.write_bytes(content)
        file.chmod(mode)
    return relocated(scenario, folder, copy)


def relocated(scenario: Scenario, old: Path, new: Path) -> Scenario:
    def moved(path: Path) -> Path:
        return new / path.relative_to(old) if path.is_relative_to(old) else path

    skill, real = scenario.skill, old.resolve()

    def in_both(paths: frozenset[Path]) -> frozenset[Path]:
        return paths | {new / path.relative_to(real) for path in paths if path.is_relative_to(real)}

    copies = tuple(
        (moved(source) if is_part_of_skill(source, scenario) else source, to) for source, to in scenario.fixture.copies
    )
    return structs.replace(
        scenario.with_set_moved({old: new}),
        fixture=structs.replace(scenario.fixture, copies=copies),
        skill=skill and structs.replace(skill, path=moved(skill.path)),
        rivals=tuple(structs.replace(item, path=moved(item.path)) if item.plugin else item for item in scenario.rivals),
        plugins=tuple(structs.replace(plugin, path=moved(plugin.path)) for plugin in scenario.plugins),
        withheld=in_both(scenario.withheld),
        withheld_unread=in_both(scenario.withheld_unread),
    )
