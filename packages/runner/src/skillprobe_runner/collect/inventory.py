"""The skills of a project, with the tests that each has."""

import functools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from skillprobe_runner.collect.checkouts import skill_at
from skillprobe_runner.collect.identity import path_label
from skillprobe_runner.collect.locations import is_skill, nearest_skill
from skillprobe_runner.collect.samples import is_sample_skill, is_sample_test
from skillprobe_runner.collect.survey import ProjectFiles, Survey
from skillprobe_runner.project import Project
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill


class Inventory:
    """Nothing is looked at until it is asked for."""

    def __init__(
        self, project: Project, survey: Survey, collected: Sequence[Scenario], places: Sequence[Path], faulty: set[Path]
    ) -> None:
        """`places` are the files and folders that the PATHs matched. A `faulty` file counts as one test."""
        self._project, self._survey, self._collected, self._places = project, survey, collected, places
        self._faulty = faulty

    @functools.cached_property
    def skills(self) -> list[Skill]:
        """Those under the PATHs. With no PATH, or a folder that holds only tests, all of the project's."""
        root = self._project.root
        folders = [skill for place in self._places for skill in self._skills_for(place.resolve())]
        unique = dict.fromkeys(folders if self._places else self._skills_under(root))
        return [skill_at(folder, root) for folder in sorted(unique)]

    @functools.cached_property
    def untested(self) -> list[Skill]:
        """A test counts wherever in the project it lies, and a plugin's test counts for each of its skills."""
        covered = {path for item in self._collected for path in _subjects(item)}
        return [skill for skill in self.skills if skill.path not in covered and not self.tests_of(skill)]

    def tests_of(self, skill: Skill) -> int:
        return self._counts[skill.path.resolve()]

    def label(self, skill: Skill) -> str:
        is_shared = len(self._survey.skills_called(skill.name)) > 1
        return path_label(skill.name, skill.path, self._project) if is_shared else skill.name

    @functools.cached_property
    def _counts(self) -> Counter[Path]:
        sources = {item.source.resolve() for item in self._collected}
        others = [item for item in self._survey.scenarios if item.source.resolve() not in sources]
        others = [item for item in others if not is_sample_test(item.source, self._project.root)]
        counts = Counter(path for item in (*self._collected, *others) for path in _subjects(item))
        owners = (nearest_skill(file, self._project.root) for file in self._faulty if file.resolve() not in sources)
        return counts + Counter(skill.path.resolve() for skill in owners if skill)

    def _skills_for(self, place: Path) -> list[Path]:
        if not place.is_dir():
            return []
        is_within_a_skill = any(map(is_skill, place.parents))
        return self._skills_under(place) or ([] if is_within_a_skill else self._skills_under(self._project.root))

    def _skills_under(self, top: Path) -> list[Path]:
        files = self._survey if top == self._project.root else ProjectFiles(Project(top))
        data = {source.resolve() for item in self._collected for source, _ in item.fixture.copies} - {top, *top.parents}
        found = (folder for folder in files.skills if not is_sample_skill(folder, top))
        return [folder.resolve() for folder in found if data.isdisjoint(folder.parents)]


def _subjects(scenario: Scenario) -> list[Path]:
    return [skill.path.resolve() for skill in scenario.tested_skills]
