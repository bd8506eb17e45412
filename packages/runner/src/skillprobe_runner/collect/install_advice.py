"""Warnings about a skill that a trial will not get as its users do."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_runner.collect.adjustments import named_by
from skillprobe_runner.collect.plugin_needs import why_plugin_is_needed
from skillprobe_runner.collect.plugins import enclosing_plugin
from skillprobe_runner.project import Project
from skillprobe_sandbox.linking import lay_out
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill

_IN_EVAL_FOLDER = re.compile(r"(?<![\w-])(?:eval|evals(?:-[\w-]+)?)/[\w./-]*\w")
_TEST_DATA = (".json", ".yaml", ".yml")


def advise_on_installing(scenarios: Sequence[Scenario], project: Project) -> Iterator[Problem]:
    """Each is said once, at the first scenario that it bears on."""

    @functools.cache
    def about_folder(folder: Path, withheld: frozenset[Path]) -> list[str]:
        with contextlib.suppress(OSError):  # It has been reported as an error.
            links = lay_out(folder, withheld).unfollowed.items()
            return [
                f"the link {project.shown(folder / name)} {why}, so it will not work in a trial" for name, why in links
            ]
        return []

    @functools.cache
    def about_skill(skill: Skill, withheld: frozenset[Path], is_own_format: bool, is_alone: bool) -> list[str]:
        alone = _without_its_plugin(skill, withheld, project, is_own_format) if is_alone else ()
        return [*alone, *_needs_what_is_withheld(skill, withheld)]

    said: set[str] = set()
    env_file = project.root.resolve() / ".env"
    has_env_file = os.path.isfile(env_file)
    for item in scenarios:
        messages = [message for folder in item.folders for message in about_folder(folder, item.withheld)]
        if item.skill:
            is_alone = not item.skill.plugin and not item.skill.extras
            messages += about_skill(item.skill, item.withheld, item.format == "skillprobe", is_alone)
            messages += _hands_over_keys(item, item.skill, env_file) if has_env_file else []
        for message in (message for message in dict.fromkeys(messages) if message not in said):
            said.add(message)
            yield Problem(severity="warning", file=str(item.source), line=item.line, message=message)
    yield from _idle_patterns(scenarios)


def _without_its_plugin(skill: Skill, withheld: frozenset[Path], project: Project, is_own_format: bool) -> list[str]:
    try:
        plugin = enclosing_plugin(skill, project.root)
    except InputError as error:
        manifest, why = project.shown(Path(error.problems[0].file or "")), error.problems[0].message
        return [f"`{skill.name}` is tested without the plugin around it, whose {manifest} is faulty. {why}"]
    if not plugin or not (need := why_plugin_is_needed(skill, plugin, withheld)):
        return []
    advice = f" Add `plugin: {project.shown(plugin.path)}` to test it as it is installed." * is_own_format
    return [f"`{skill.name}` is tested without its plugin `{plugin.name}`, though {need}.{advice}"]


def _needs_what_is_withheld(skill: Skill, withheld: frozenset[Path]) -> list[str]:
    for typed in _IN_EVAL_FOLDER.findall(skill.text.body):
        file = skill.path.resolve() / typed
        is_withheld = not withheld.isdisjoint((file, *file.parents))
        if is_withheld and os.path.isfile(file) and file.suffix not in _TEST_DATA:
            advice = f'If the skill needs it, let it in with `withhold: ["!{typed}"]`.'
            return [f"the SKILL.md of `{skill.name}` names {typed}, which is withheld with its tests. {advice}"]
    return []


def _hands_over_keys(scenario: Scenario, skill: Skill, file: Path) -> list[str]:
    """A skill's scripts may read its `.env`, but at the project's root it may as well hold the maintainer's keys."""
    is_decided = file in scenario.withheld or "!.env" in scenario.withhold
    if is_decided or skill.path.resolve() != file.parent:
        return []
    advice = 'Add `withhold: [.env]`, or `withhold: ["!.env"]` if the skill needs it.'
    return [f"the project's .env is installed with `{skill.name}`, so the agent can read it. {advice}"]


def _idle_patterns(scenarios: Sequence[Scenario]) -> Iterator[Problem]:
    """A misspelt pattern would hand the answers over in silence."""
    users: dict[str, list[Scenario]] = {}
    for scenario in scenarios:
        for pattern in scenario.withhold:
            users.setdefault(pattern, []).append(scenario)
    for pattern, using in users.items():
        if not any(named_by(pattern, list(dict.fromkeys(folder for item in using for folder in item.folders)))):
            message = f"`withhold`: `{pattern}` matches nothing within the folders of the skills and plugins"
            yield Problem(severity="warning", file=str(using[0].source), line=using[0].line, message=message)
