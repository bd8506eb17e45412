"""A trial as release 0.1.0 installed it, which is how a version 1 cassette must be replayed."""

import os
from collections.abc import Mapping, Sequence

from msgspec import structs

from skillprobe_runner.inputs import installed_roots, read_label
from skillprobe_runner.project import mode_of
from skillprobe_sandbox.linking import lay_out
from skillprobe_schema import Trial
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import PLUGIN_MANIFEST, Plugin, Skill


class _PluginThen(Plugin, frozen=True):
    """Installed under its folder's name, with no regard to a marketplace or to the manifest's `skills`."""

    @property
    def written_manifest(self) -> None:
        return None

    @property
    def skills(self) -> list[Skill]:
        files = sorted(self.path.glob("skills/*/SKILL.md")) or sorted(self.path.glob("SKILL.md"))
        return [Skill(file.parent, file.parent.name, self.name) for file in files]

    def skills_beside(self, others: Sequence[Skill]) -> list[Skill]:
        return self.skills


def as_installed_then(trial: Trial, inputs: Mapping[str, str]) -> Trial:
    """`inputs` are those of a version 1 cassette. The trial keeps its id, and is the same object if nothing differs."""
    today = scenario = trial.scenario
    described = [names[0] for kind, names in map(read_label, inputs) if kind == "description"]
    for plugin in today.plugins:
        name = plugin.name if os.path.isfile(plugin.path / PLUGIN_MANIFEST) else plugin.path.name
        was_loaded = today.plugin_role == "subject" or today.format == "skillprobe"
        scenario = scenario.with_plugin_replaced(plugin, _PluginThen(plugin.path, name) if was_loaded else None)
    scenario = structs.replace(
        scenario,
        skill=_skill_then(scenario, today, described),
        rivals=tuple(_by_folder(rival, described) for rival in scenario.rivals),
        label=today.subject,
        withheld=today.withheld - today.withheld_unread,
        fixture=today.first_fixture or today.fixture,
        keeps_links=False,
        depends_on=tuple(item for item in today.depends_on if not item.is_linked),
    )
    if _is_alike(scenario, today):
        return trial
    # Nothing new is recorded of the old install. If the cassette no longer holds, `refresh` starts afresh with today's.
    settings = trial.settings
    if mode_of(settings).refreshes:
        settings = structs.replace(settings, mode="replay", on_stale="error")
    return structs.replace(trial, scenario=scenario, settings=settings)


def _is_alike(then: Scenario, today: Scenario) -> bool:
    def parts(item: Scenario) -> tuple[object, ...]:
        return item.skill, item.skills, item.fixture, item.withheld, list(map(structs.astuple, item.plugins))

    return parts(then) == parts(today) and not any(
        lay_out(folder, today.withheld, today.linked).links for folder in installed_roots(today).values()
    )


def _skill_then(scenario: Scenario, today: Scenario, described: list[str]) -> Skill | None:
    if not (skill := scenario.skill) or skill.plugin:
        return skill
    if scenario.plugins and today.skill and today.skill.plugin and skill.path.name not in described:
        return None  # Only the manifest leads to it, so the plugin was the subject.
    return _by_folder(skill, described)


def _by_folder(skill: Skill, described: list[str]) -> Skill:
    """One at the top of a checkout had the checkout's name."""
    was_so = skill.name not in described and skill.path.name in described and not skill.renamed and not skill.plugin
    return structs.replace(skill, name=skill.path.name) if was_so else skill
