"""Give each scenario an id of its own that does not depend on which files were selected for the run.

Skills of one name go by their paths, and other tools' cases of one name by their files. Whether a name is shared is
therefore settled against the whole project, whose other tests are loaded only when that can matter.
"""

import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_runner.collect.checkouts import is_checkout, named_as_called
from skillprobe_runner.collect.survey import Survey
from skillprobe_runner.project import Project, name_with_source
from skillprobe_schema.scenario import Scenario


class _Subject(Struct, frozen=True):
    name: str
    folder: Path
    """Its real path."""

    def is_namesake_of(self, other: "_Subject") -> bool:
        """A plugin and a skill in it are one subject, if they have one name."""
        return self.name == other.name and not self._covers(other) and not other._covers(self)

    def _covers(self, other: "_Subject") -> bool:
        is_inside = other.folder.is_relative_to(self.folder)
        return is_inside and (other.folder == self.folder or not os.path.isfile(self.folder / "SKILL.md"))


def identified(scenarios: Sequence[Scenario], project: Project, survey: Survey) -> list[Scenario]:
    selected = [named_as_called(scenario, project.root) for scenario in scenarios]
    labels = _Labels(project, survey, selected)
    labelled = [_apart_from_rivals(labels.applied(scenario)) for scenario in selected]
    if all(scenario.format == "skillprobe" for scenario in labelled):
        return labelled
    # Other tools' files must run unchanged, so a name that two of them share is no error.
    holders: dict[tuple[_Subject | None, str], set[Path]] = {}
    for scenario in (*selected, *survey.scenarios):
        holders.setdefault((labels.subject_of(scenario), scenario.name), set()).add(labels.real(scenario.source))
    return [
        structs.replace(item, name=name_with_source(item.name, project.shown(item.source)))
        if item.format != "skillprobe" and len(holders[labels.subject_of(plain), plain.name]) > 1
        else item
        for plain, item in zip(selected, labelled, strict=True)
    ]


def _apart_from_rivals(scenario: Scenario) -> Scenario:
    """A plugin's skill may have a rival of its own name, whose use must not count as its own."""
    skill = scenario.skill
    if skill and skill.plugin and any(rival.name == skill.name and rival != skill for rival in scenario.rivals):
        return structs.replace(scenario, skill=skill.by_listed_name(), label=scenario.subject)
    return scenario


class _Labels:
    def __init__(self, project: Project, survey: Survey, selected: Sequence[Scenario]) -> None:
        self._project, self._survey = project, survey
        self.real = functools.cache(Path.resolve)
        self._selected = self._subjects(selected)
        self._namesakes = functools.cache(self._find_namesakes)

    def applied(self, scenario: Scenario) -> Scenario:
        subject = self.subject_of(scenario)
        if subject is None:
            return scenario
        namesakes, by_path = self._namesakes(subject), path_label(subject.name, subject.folder, self._project)
        label = by_path if namesakes else subject.name
        aliases = [subject.name, by_path, *self._other_names(scenario)]
        # With --skill, the same file may test the namesake too. What is stored under the bare name is then not ours.
        if namesakes and any(self.subject_of(item) in namesakes for item in self._also_made_by(scenario)):
            aliases = []
        others = tuple(name for name in dict.fromkeys(aliases) if name != label)
        return structs.replace(scenario, label=label if label != scenario.subject_name else None, aliases=others)

    def subject_of(self, scenario: Scenario) -> _Subject | None:
        tested = scenario.skill or next(iter(scenario.plugins), None)
        return _Subject(scenario.subject, self.real(tested.path)) if tested else None

    def _find_namesakes(self, subject: _Subject) -> set[_Subject]:
        present = {_Subject(subject.name, folder) for folder in self._survey.skills_called(subject.name)}
        if present == {subject}:
            return set()
        if subject in self._tested:
            # A skill that has the name by its folder keeps it from one that is only installed under it.
            others = self._tested & present if subject in present else self._tested
        elif subject in present:
            others = present
        else:
            others = self._tested | self._selected - present
        return {other for other in others if subject.is_namesake_of(other)}

    @functools.cached_property
    def _tested(self) -> set[_Subject]:
        return self._subjects(self._survey.scenarios)

    def _also_made_by(self, scenario: Scenario) -> Iterable[Scenario]:
        return (item for item in self._survey.scenarios if (item.name, item.source) == (scenario.name, scenario.source))

    def _subjects(self, scenarios: Sequence[Scenario]) -> set[_Subject]:
        return {subject for scenario in scenarios if (subject := self.subject_of(scenario))}

    def _other_names(self, scenario: Scenario) -> Iterable[str]:
        """Release 0.1.0 went by folders' names, and took a plugin for the subject if it missed the plugin's skill."""
        skill, plugin = scenario.skill, next(iter(scenario.plugins), None)
        if skill and is_checkout(skill.path, self._project.root):
            yield skill.path.name
        if plugin and (not skill or (skill.plugin and skill.path.parent != plugin.path / "skills")):
            yield from (plugin.name, plugin.path.name)


def path_label(name: str, folder: Path, project: Project) -> str:
    """What a skill or plugin goes by when another has its name."""
    path = project.shown(folder)
    path = path if "/" in path else "./" if path == "." else f"./{path}"
    return path if path.endswith(f"/{name}") else f"{path} as {name}"
