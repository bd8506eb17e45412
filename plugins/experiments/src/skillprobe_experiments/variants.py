"""The trials that a skill is compared with: the same scenario without it, or with it as of a git revision."""

import re
from pathlib import Path

from msgspec import structs

from skillprobe_experiments.coverage import names_file, skill_files
from skillprobe_experiments.revisions import folder_against
from skillprobe_runner.checks import AnyOf, SkillNotUsed, SkillUsed, ToolNotUsed, ToolOrder, ToolUsed
from skillprobe_runner.collect import SLASH_COMMAND, is_skill, with_tests_withheld
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.store import TempFolder
from skillprobe_runner.trial import OWN_PARTS, installed_folder, is_part_of_skill, relocated, tested_skills
from skillprobe_schema import Check, Image, Scenario, Trial, Variants

WITHOUT = "without"
AGAINST = "against"


def compared_checks(scenario: Scenario) -> list[int]:
    """Return the positions of the checks that say something about the work, and not just whether the skill fired.

    For a trigger query, that is the work.
    """
    if scenario.should_trigger is not None:
        return list(range(len(scenario.checks)))
    stated = [scoring.compared for scoring in scenario.scoring] or [None] * len(scenario.checks)
    pairs = enumerate(zip(scenario.checks, stated, strict=True))
    return [
        index for index, (check, counts) in pairs if (not _asks_if_fired(check, scenario) if counts is None else counts)
    ]


def why_not_compared(scenario: Scenario, variant: str) -> str | None:
    if not compared_checks(scenario) or (variant == WITHOUT and scenario.should_trigger is not None):
        return "its checks only ask whether the skill fired"
    if variant == WITHOUT and _prompt_without_skill(scenario.prompt, scenario, scenario.prompt_without_skill) is None:
        return "its prompt is only the skill's name. Give it a `prompt_without_skill`"
    return None


class WithoutSkill(Variants):
    def beside(self, trial: Trial) -> list[Trial]:
        scenario, folder = trial.scenario, installed_folder(trial.scenario)
        if folder is None or why_not_compared(scenario, WITHOUT):
            return []
        gone = {skill.name for skill in scenario.skills if skill.path.is_relative_to(folder)}
        seeded = re.compile(rf"[:/]skills/({'|'.join(map(re.escape, gone))})(/|$)")
        copies = ((source, to) for source, to in scenario.fixture.copies if not is_part_of_skill(source, scenario))
        fixture = structs.replace(
            scenario.fixture,
            copies=tuple((source, to) for source, to in copies if not seeded.search(to)),
            files={name: text for name, text in scenario.fixture.files.items() if not seeded.search(name)},
        )
        without = structs.replace(
            scenario,
            skill=None,
            skill_set=(),
            stands_for=scenario.subject_name,
            prompt=_prompt_without_skill(scenario.prompt, scenario, scenario.prompt_without_skill),
            follow_ups=tuple(
                _prompt_without_skill(prompt, scenario) or prompt.strip()[1:] for prompt in scenario.follow_ups
            ),
            plugins=tuple(plugin for plugin in scenario.plugins if plugin.path != folder),
            rivals=tuple(rival for rival in scenario.rivals if not _is_part_of(rival.path, folder, scenario)),
            fixture=fixture,
            image=_image_without_skill(scenario, folder),
            # A copied fixture may hold the skill too, at its own place or under its own name.
            withheld=scenario.withheld | {folder.resolve(), *_same_named_skills(scenario, gone)},
        )
        return [structs.replace(trial, scenario=_with_compared_checks(without, scenario), variant=WITHOUT)]


class AtRevision(Variants):
    def __init__(self, revision: str) -> None:
        self._revision = revision
        self._scratch = TempFolder("against-")
        self._copies: dict[Path, Path | None] = {}
        self._scenarios: dict[str, Scenario | None] = {}
        self._registry = Registry()

    def close(self) -> None:
        self._scratch.close()

    def beside(self, trial: Trial) -> list[Trial]:
        if trial.scenario.id not in self._scenarios:
            self._scenarios[trial.scenario.id] = self._as_it_was(trial.scenario)
        old = self._scenarios[trial.scenario.id]
        return [structs.replace(trial, scenario=old, variant=AGAINST)] if old else []

    def _as_it_was(self, scenario: Scenario) -> Scenario | None:
        folder, scratch = installed_folder(scenario), self._scratch.path
        if folder is None or why_not_compared(scenario, AGAINST):
            return None
        if folder not in self._copies:
            self._copies[folder] = folder_against(self._revision, folder, scratch)
        copy = self._copies[folder]
        old = relocated(scenario, folder, copy) if copy else None
        if old is None or (old.skill and not is_skill(old.skill.path)):
            return None
        old = structs.replace(old, skill_set=tuple(skill for skill in old.skill_set if is_skill(skill.path)))
        # It may then have had test files that it no longer has.
        [old] = with_tests_withheld([old], Project(scratch), self._registry)
        return _with_compared_checks(old, scenario)


def _image_without_skill(scenario: Scenario, folder: Path) -> Image | None:
    """A Dockerfile may copy the skill in. One skill's folder may hold the test's input too, which must stay."""
    own = [skill.path / part for skill in scenario.tested_skills for part in OWN_PARTS]
    gone, image = [folder] if scenario.skill_set else own, scenario.image
    return image and structs.replace(image, without=(*image.without, *gone))


def _asks_if_fired(check: Check, scenario: Scenario) -> bool:
    if isinstance(check, ToolNotUsed):
        return check.name == "Skill"
    if isinstance(check, ToolUsed | ToolOrder):
        calls = check.calls if isinstance(check, ToolOrder) else [check]
        return any(
            _needs_skill(call.name or "", regex, scenario)
            for call in calls
            for regex in (call.input_matches, *(call.input or {}).values())
        )
    if isinstance(check, AnyOf):
        return any(_asks_if_fired(part, scenario) for part in check.checks)
    return isinstance(check, SkillUsed | SkillNotUsed)


def _needs_skill(tool: str, pattern: str | None, scenario: Scenario) -> bool:
    """Say whether the check needs the skill itself, so that it cannot hold without it."""
    if tool not in ("Bash", "Read") or not pattern:
        return tool == "Skill"
    text = pattern.replace("\\.", ".").replace("\\b", " ")
    files = (item for tested in tested_skills(scenario) for item in skill_files(tested).items())
    own = ["SKILL.md", *(name for name, is_script in files if is_script or name.startswith("references/"))]
    return any(names_file(text, name) for name in own if Path(name).suffix)


def _with_compared_checks(arm: Scenario, original: Scenario) -> Scenario:
    kept = compared_checks(original)
    scoring = tuple(original.scoring[index] for index in kept) if original.scoring else ()
    return structs.replace(arm, checks=tuple(original.checks[index] for index in kept), scoring=scoring)


def _prompt_without_skill(prompt: str, scenario: Scenario, stated: str | None = None) -> str | None:
    """Return a prompt that works without the skill, where `/name args` would be an unknown command."""
    command = SLASH_COMMAND.fullmatch(prompt.strip())
    own = [scenario.skill] if scenario.skill and not scenario.skill.plugin else scenario.skills
    if stated or not command:
        return stated or prompt
    of_plugin = any(command[1].startswith(f"{plugin.name}:") for plugin in scenario.plugins)
    if not of_plugin and not any(command[1] in skill.names for skill in own if skill not in scenario.rivals):
        return prompt
    return f"{re.sub('[-_]', ' ', command[1].rpartition(':')[2])}: {command[2]}" if command[2] else None


def _is_part_of(path: Path, folder: Path, scenario: Scenario) -> bool:
    """Say whether the path is part of the skill, and not a rival that is kept among its tests."""
    real = path.resolve()
    return real.is_relative_to(folder.resolve()) and scenario.withheld.isdisjoint((real, *real.parents))


def _same_named_skills(scenario: Scenario, names: set[str]) -> set[Path]:
    found = (file.parent for source, _ in scenario.fixture.copies for file in source.glob("**/SKILL.md"))
    return {folder.resolve() for folder in found if folder.name in names}
