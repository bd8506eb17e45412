"""Decide which files are kept out of a trial, so that the agent cannot read the tests that it is held to."""

import functools
import os
from pathlib import Path

from msgspec import structs

from skillprobe_runner.collect.discovery import CASE_FILE, PROMPT_FILE, Candidate, looks_like_a_test, search_folder
from skillprobe_runner.collect.loading import load_file, loader_of, read_test_file
from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Project, Registry
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario

_TEST_FOLDERS = ("scenarios", "tests", "evals")
_PROJECT_CLUTTER = (CASSETTE_FOLDER, STATE_FOLDER, CONFIG_NAME, ".venv", "venv", ".nox", ".tox")


def with_tests_withheld(scenarios: list[Scenario], project: Project, registry: Registry) -> list[Scenario]:
    """What is withheld depends on the skill's folder, not on which of its tests were selected."""
    own = frozenset(project.root / name for name in _PROJECT_CLUTTER)
    context = LoadContext(root=project.root, checks=registry.checks)

    @functools.cache
    def tests_in(folder: Path) -> frozenset[Path]:
        found: set[Path] = set()
        for candidate in search_folder(folder):
            for scenario in load_file(Candidate(candidate.path, named=False), context, registry).scenarios:
                found |= {scenario.source, *scenario.withheld}
                # Beside SKILL.md, what a fixture copies may be one of the skill's own files.
                if not is_skill(folder):
                    found |= {source for source, _ in scenario.fixture.copies}
            if looks_like_a_test(candidate.path) and folder.name in _TEST_FOLDERS:
                found.add(candidate.path)
        return frozenset(path.resolve() for path in found if path.is_relative_to(folder) and path != folder)

    @functools.cache
    def foreign_tests_of(folder: Path) -> frozenset[Path]:
        """Other tools keep graders, inputs and results beside their tests, so the whole of an `evals` goes."""
        files = [candidate.path for name in _TEST_FOLDERS for candidate in search_folder(folder / name)]
        found = {path for path in (*files, *folder.glob("*.json")) if _is_foreign_test(path, registry)}
        found |= {path.parent for path in found if path.name in (CASE_FILE, PROMPT_FILE)}
        found |= {up for path in found for up in path.parents if up.name == "evals" and folder in up.parents}
        return frozenset(path.resolve() for path in found)

    @functools.cache
    def withheld(folders: tuple[Path, ...], source_folder: str) -> frozenset[Path]:
        found, test_folder = set(own), Path(source_folder).resolve()
        for folder in (folder.resolve() for folder in folders):
            found |= {folder / ".git", folder / STATE_FOLDER, *foreign_tests_of(folder)}
            places = [folder / name for name in _TEST_FOLDERS] + [test_folder] * test_folder.is_relative_to(folder)
            found = found.union(*map(tests_in, places))
        return frozenset(found)

    def complete(scenario: Scenario) -> Scenario:
        found = withheld(scenario.folders, os.path.dirname(scenario.source))
        return structs.replace(scenario, withheld=found | scenario.withheld if scenario.withheld else found)

    return [complete(scenario) for scenario in scenarios]


def _is_foreign_test(path: Path, registry: Registry) -> bool:
    """Whether or not it loads."""
    try:
        return loader_of(read_test_file(path), registry) not in (None, registry.loaders[-1])
    except InputError:
        return looks_like_a_test(path)


def fixture_exclusions(source: Path, scenario: Scenario) -> frozenset[Path]:
    """A fixture folder that holds the scenario itself must not bring the answers along."""
    return frozenset({scenario.source.resolve(), *(path for path in scenario.withheld if path != source.resolve())})
