"""Names for a skill or plugin at the top of a checkout, whose folder is called whatever the one who cloned it chose."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from skillprobe_runner.checks import SkillNotUsed, SkillUsed
from skillprobe_schema.scenario import Scenario, ScriptedCall, ScriptedReply
from skillprobe_schema.skills import PLUGIN_MANIFEST, SLASH_COMMAND, Plugin, Skill, plain_name

UNNAMED_SKILL, UNNAMED_PLUGIN = "skill", "plugin"


def is_checkout(folder: Path, root: Path) -> bool:
    """Say whether the folder holds the project, and no repository around it fixes its name."""
    if not root.is_relative_to(folder):
        return False
    return os.path.lexists(folder / ".git") or not any(os.path.lexists(up / ".git") for up in folder.parents)


def skill_at(folder: Path, root: Path) -> Skill:
    """The skill in a folder, under a name that is the same in every clone of the project at `root`."""
    skill = Skill(folder, folder.name)
    if not is_checkout(folder, root):
        return skill
    return Skill(folder, plain_name((skill.text.name or "").strip())[:100] or UNNAMED_SKILL)


def named_as_called(scenario: Scenario, root: Path) -> Scenario:
    """A test that calls its skill or plugin by a folder's name gets it under that name. Its id stays the same.

    A plugin that has no name of its own takes the prefix of the test's `/prefix:skill`.
    """
    renamed = scenario
    for plugin in scenario.plugins:
        if plugin.installed_as and (wanted := _plugin_as_called(plugin, scenario)) != plugin:
            renamed = renamed.with_plugin_replaced(plugin, wanted)
    skill = renamed.skill
    is_made_up = skill and skill.name != skill.path.name and not skill.renamed and is_checkout(skill.path, root)
    if skill and is_made_up and _calls_by_folder(skill, scenario):
        plugins = [structs.replace(p, installed_as=None) if p.path == skill.path else p for p in renamed.plugins]
        renamed = structs.replace(renamed, skill=Skill(skill.path, skill.path.name), plugins=tuple(plugins))
        renamed = structs.replace(renamed, skill=renamed.as_brought(renamed.skill))
    return renamed if renamed is scenario else structs.replace(renamed, label=scenario.subject)


def _plugin_as_called(plugin: Plugin, scenario: Scenario) -> Plugin:
    if f"plugins-under-test/{plugin.path.name}/" in _text_of(scenario):
        plugin = structs.replace(plugin, installed_as=None)
    if os.path.isfile(plugin.path / PLUGIN_MANIFEST):
        return plugin
    calls = [name.partition(":") for name in _names_called(scenario) if ":" in name]
    others = {item.name for item in scenario.plugins}
    own = {name for skill in plugin.skills for name in skill.names}
    for prefix, _, name in calls:
        if prefix not in others and plugin.name == UNNAMED_PLUGIN and name in own and prefix == plain_name(prefix):
            return Plugin(plugin.path, prefix, installed_as=prefix)
        if prefix not in others and prefix == plugin.path.name:
            return Plugin(plugin.path, prefix)
    return plugin


def _calls_by_folder(skill: Skill, scenario: Scenario) -> bool:
    called = {name.rpartition(":")[2] for name in _names_called(scenario)}
    is_spelt_out = re.search(rf"\.\w+/skills/{re.escape(skill.path.name)}(?![\w.-])", _text_of(scenario))
    return bool(is_spelt_out) or skill.path.name in called - {name for item in scenario.skills for name in item.names}


def _names_called(scenario: Scenario) -> list[str]:
    typed = [found[1] for prompt in scenario.prompts if (found := SLASH_COMMAND.fullmatch(prompt.strip()))]
    checked = [check.name for check in scenario.checks if isinstance(check, SkillUsed | SkillNotUsed) and check.name]
    return [*typed, *checked, *_scripted_skills(scenario.script)]


def _scripted_skills(replies: tuple[ScriptedReply, ...]) -> Iterator[str]:
    for reply in replies:
        if isinstance(reply, tuple):
            yield from _scripted_skills(reply)
        elif isinstance(reply, ScriptedCall):
            yield from [str(reply.input.get("skill")).removeprefix("/")] * (reply.tool == "Skill")
            yield from _scripted_skills(reply.subagent)


def _text_of(scenario: Scenario) -> str:
    return repr(
        (
            scenario.prompts,
            scenario.script,
            scenario.checks,
            scenario.fixture.setup,
            scenario.fixture.services,
            scenario.env,
        )
    )
