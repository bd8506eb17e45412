"""Point a scenario at another copy of its skill."""

from pathlib import Path

from msgspec import structs

from skillprobe_schema.scenario import Scenario


def installed_folder(scenario: Scenario) -> Path | None:
    """What brings the skill under test along: its plugin's folder, or its own."""
    skill = scenario.skill
    plugins = (plugin.path for plugin in scenario.plugins if skill is None or plugin.name == skill.plugin)
    return next(plugins, skill.path if skill else None)


def relocated(scenario: Scenario, old: Path, new: Path) -> Scenario:
    def moved(path: Path) -> Path:
        return new / path.relative_to(old) if path.is_relative_to(old) else path

    skill, real = scenario.skill, old.resolve()
    tests = {new / path.relative_to(real) for path in scenario.withheld if path.is_relative_to(real)}
    return structs.replace(
        scenario,
        skill=skill and structs.replace(skill, path=moved(skill.path)),
        plugins=tuple(structs.replace(plugin, path=moved(plugin.path)) for plugin in scenario.plugins),
        withheld=scenario.withheld | tests,
    )
