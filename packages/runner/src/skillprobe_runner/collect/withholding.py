"""Decide which files are kept out of a trial, so that the agent cannot read the tests that it is held to."""

import functools
import os
from pathlib import Path

from msgspec import structs

from skillprobe_runner.collect.discovery import Candidate, search_folder
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.loading import load_file
from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Project, Registry
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario

_TEST_FOLDERS = ("scenarios", "tests")
_PROJECT_CLUTTER = (CASSETTE_FOLDER, STATE_FOLDER, CONFIG_NAME, ".venv", "venv", ".nox", ".tox")


def with_tests_withheld(scenarios: list[Scenario], project: Project, registry: Registry) -> list[Scenario]:
    """What is withheld depends on the skill's folder, not on which of its tests were selected."""
    own = frozenset(project.root / name for name in _PROJECT_CLUTTER)
    context = LoadContext(root=project.root, checks=registry.checks)
    formats = Formats(registry.loaders)
    test_folders = {*_TEST_FOLDERS, *formats.suite_folders}

    @functools.cache
    def tests_in(folder: Path) -> frozenset[Path]:
        found: set[Path] = set()
        for candidate in search_folder(folder, formats):
            for scenario in load_file(Candidate(candidate.path, named=False), context, formats).scenarios:
                found |= {scenario.source, *scenario.withheld}
                # Beside SKILL.md, what a fixture copies may be one of the skill's own files.
                if not is_skill(folder):
                    found |= {source for source, _ in scenario.fixture.copies}
            if formats.looks_like_a_test(candidate.path) and folder.name in test_folders:
                found.add(candidate.path)
        return frozenset(path.resolve() for path in found if path.is_relative_to(folder) and path != folder)

    @functools.cache
    def foreign_tests_of(folder: Path) -> frozenset[Path]:
        """Other tools keep graders, inputs and results beside their tests, so a suite's whole folder goes."""
        files = [candidate.path for name in test_folders for candidate in search_folder(folder / name, formats)]
        found = {path for path in (*files, *folder.glob("*.json")) if _is_foreign_test(path, formats)}
        found |= {path.parent for path in found if path.name in formats.case_files}
        found |= {
            up for path in found for up in path.parents if up.name in formats.suite_folders and folder in up.parents
        }
        return frozenset(path.resolve() for path in found)

    @functools.cache
    def withheld(folders: tuple[Path, ...], source_folder: str) -> frozenset[Path]:
        found, test_folder = set(own), Path(source_folder).resolve()
        for folder in (folder.resolve() for folder in folders):
            found |= {folder / ".git", folder / STATE_FOLDER, *foreign_tests_of(folder)}
            places = [folder / name for name in test_folders] + [test_folder] * test_folder.is_relative_to(folder)
            found = found.union(*map(tests_in, places))
        return frozenset(found)

    def complete(scenario: Scenario) -> Scenario:
        found = withheld(scenario.folders, os.path.dirname(scenario.source))
        return structs.replace(scenario, withheld=found | scenario.withheld if scenario.withheld else found)

    return [complete(scenario) for scenario in scenarios]


def _is_foreign_test(path: Path, formats: Formats) -> bool:
    """Say whether the file is another tool's test, even one that does not load."""
    try:
        return formats.loader_of(formats.read(path)) not in (None, formats.own_loader)
    except InputError:
        return formats.looks_like_a_test(path)


def fixture_exclusions(source: Path, scenario: Scenario) -> frozenset[Path]:
    """A fixture folder that holds the scenario itself must not bring the answers along."""
    return frozenset({scenario.source.resolve(), *(path for path in scenario.withheld if path != source.resolve())})
