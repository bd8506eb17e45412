"""Decide which files are kept out of a trial, so that the agent cannot read the tests that it is held to."""

import functools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import structs

from skillprobe_runner.checks import hidden_files
from skillprobe_runner.collect.adjustments import adjusted
from skillprobe_runner.collect.defaults import DEFAULTS_NAMES, TEST_FOLDERS
from skillprobe_runner.collect.discovery import Candidate, search_folder
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.loading import load_file
from skillprobe_runner.collect.locations import is_skill
from skillprobe_runner.collect.search_context import SearchContext
from skillprobe_runner.collect.survey import ProjectFiles
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Project, Registry
from skillprobe_sandbox.linking import lay_out
from skillprobe_schema.problems import InputError
from skillprobe_schema.project_files import project_files
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import Settings

_EVAL_FOLDERS = ("eval", "evals", "evals-*")
_LOCAL_SETTINGS = (".env*", ".npmrc", ".netrc", ".pypirc", ".claude/settings.local.json")
_PROJECT_CLUTTER = (CASSETTE_FOLDER, STATE_FOLDER, CONFIG_NAME, ".venv", "venv", ".nox", ".tox")


def with_tests_withheld(scenarios: list[Scenario], project: Project, registry: Registry) -> list[Scenario]:
    """What is withheld depends on the skill's folder, not on which of its tests were selected."""
    tests, linked_folders = _TestFinder(project, registry), functools.cache(_linked_folders)
    skills_in, eval_folders = functools.cache(_skills_in), functools.cache(_eval_folders)

    @functools.cache
    def settled(
        folders: tuple[Path, ...], source_folder: str, known: frozenset[Path], patterns: tuple[str, ...], implied: bool
    ) -> dict[str, Any]:
        inner = tuple(sorted({*folders, *(skill for folder in folders for skill in skills_in(folder))}))
        found, by_name = tests.within(inner, source_folder) | known, eval_folders(inner)
        by_name |= _secrets(folder for folder in folders if implied or _holds_the_project(folder, project.root))
        if linked := linked_folders(_outermost(folders), found | by_name, project.root):
            found, by_name = found | tests.within(linked, source_folder), by_name | _eval_folders(linked)
        every = adjusted(found | by_name, patterns, folders)
        return {"withheld": every, "withheld_unread": (by_name - found) & every, "linked": linked}

    def complete(item: Scenario) -> Scenario:
        known, implied = item.withheld - item.withheld_unread, item.plugin_role == "implied"
        fields = settled(item.folders, os.path.dirname(item.source), known, item.withhold, implied)
        if hidden := hidden_files(item.checks):
            fields = fields | {"withheld": fields["withheld"] | hidden}
        named = (file.path for file in project_files(item.checks))
        return structs.replace(item, **fields, made_from=tuple(dict.fromkeys((*item.made_from, *named))))

    return [complete(scenario) for scenario in scenarios]


def with_outputs_withheld(scenarios: list[Scenario], settings: Settings, registry: Registry) -> list[Scenario]:
    """Where a run writes its reports and artifacts, the last run's lie: the checks, and work that passed them."""
    values, outputs = settings.values(), set[Path]()
    for name, option in registry.options.items():
        if option.is_path and option.scope in ("output", "storage") and (value := values.get(name)):
            outputs |= {Path(os.path.realpath(path)) for path in ([value] if isinstance(value, str) else value)}

    def complete(item: Scenario) -> Scenario:
        folders = {folder.resolve() for folder in item.folders}
        inside = {path for path in outputs if not folders.isdisjoint(path.parents)}
        apart = {path for path in inside if not any(folder.is_relative_to(path) for folder in folders)}
        return structs.replace(item, withheld=item.withheld | apart)

    return [complete(scenario) for scenario in scenarios] if outputs else scenarios


class _TestFinder:
    """Finds the files that a loader knows to be tests, or that a test needs."""

    def __init__(self, project: Project, registry: Registry) -> None:
        self._clutter = frozenset((*(project.root / name for name in _PROJECT_CLUTTER), *project.plugins))
        self._context = SearchContext(root=project.root, checks=registry.checks)
        self._formats = Formats(registry.loaders)
        self._test_folders = {*TEST_FOLDERS, *self._formats.suite_folders}
        self._tests_in = functools.cache(self._load_tests_in)
        self._foreign_tests_of = functools.cache(self._find_foreign_tests)
        self.within = functools.cache(self._find_within)

    def _find_within(self, folders: tuple[Path, ...], source_folder: str) -> frozenset[Path]:
        found, test_folder = set(self._clutter), Path(source_folder).resolve()
        for folder in (folder.resolve() for folder in folders):
            found |= {folder / ".git", folder / STATE_FOLDER, *self._foreign_tests_of(folder)}
            places = [folder / name for name in self._test_folders] + [test_folder] * test_folder.is_relative_to(folder)
            found = found.union(*map(self._tests_in, places))
        return frozenset(found)

    def _load_tests_in(self, folder: Path) -> frozenset[Path]:
        found, shared = set[Path](), set[Path]()
        for candidate in search_folder(folder, self._formats):
            for scenario in load_file(Candidate(candidate.path, named=False), self._context, self._formats).scenarios:
                found |= {scenario.source, *scenario.withheld, *hidden_files(scenario.checks)}
                shared |= {path for path in scenario.withheld if path.name in DEFAULTS_NAMES}
                # Beside SKILL.md, what a fixture copies may be one of the skill's own files.
                if not is_skill(folder):
                    found |= {source for source, _ in scenario.fixture.copies}
            if self._formats.looks_like_a_test(candidate.path) and folder.name in self._test_folders:
                found.add(candidate.path)
        if folder.name in self._test_folders and not is_skill(folder):
            found |= {folder / name for name in DEFAULTS_NAMES if self._formats.looks_like_a_test(folder / name)}
        inside = (path.resolve() for path in found if path.is_relative_to(folder) and path != folder)
        return frozenset((*inside, *shared))

    def _find_foreign_tests(self, folder: Path) -> frozenset[Path]:
        """Other tools keep graders, inputs and results beside their tests, so a suite's whole folder goes."""
        formats = self._formats
        files = [item.path for name in self._test_folders for item in search_folder(folder / name, formats)]
        found = {path for path in (*files, *folder.glob("*.json")) if _is_foreign_test(path, formats)}
        found |= {path.parent for path in found if path.name in formats.case_files}
        found |= {
            up for path in found for up in path.parents if up.name in formats.suite_folders and folder in up.parents
        }
        return frozenset(path.resolve() for path in found)


def _skills_in(folder: Path) -> list[Path]:
    """A plugin's folder may hold skills that it does not load, with their tests."""
    anywhere = [] if is_skill(folder) else ProjectFiles(Project(folder)).skills
    return [*anywhere, *(file.parent for file in folder.glob("skills/*/SKILL.md"))]


def _eval_folders(folders: tuple[Path, ...]) -> frozenset[Path]:
    """With the outputs and grades that skill-creator leaves beside a skill. A skill may itself have such a name."""
    named = (path for folder in folders for name in _EVAL_FOLDERS for path in folder.glob(name))
    found = {path.resolve() for path in named if os.path.isdir(path)}
    beside = (folder.resolve().with_name(f"{folder.name}-workspace") for folder in folders if folder.resolve().name)
    found |= {folder for folder in beside if any(folder.glob("iteration-*"))}
    return frozenset(found - {folder.resolve() for folder in folders} if found else ())


def _holds_the_project(folder: Path, root: Path) -> bool:
    return root.resolve().is_relative_to(folder.resolve()) or os.path.lexists(folder / ".git")


def _secrets(folders: Iterable[Path]) -> frozenset[Path]:
    """A plugin's folder may be the whole checkout, with its maintainer's keys. Its users get none of those."""
    plugins = [folder.resolve() for folder in folders if not is_skill(folder)]
    files = (file for folder in plugins for pattern in _LOCAL_SETTINGS for file in folder.glob(pattern))
    return frozenset(file for file in files if file.suffix not in (".example", ".sample"))


def _linked_folders(folders: tuple[Path, ...], left_out: frozenset[Path], root: Path) -> tuple[Path, ...]:
    """Those of the project's that hold a linked script, unless one holds the skill too."""
    try:
        scripts = [script for folder in folders for script in lay_out(folder, left_out).outside_scripts]
    except OSError:  # Collecting reports what cannot be read.
        return ()
    near = {script.parent for script in scripts if script.is_relative_to(root.resolve()) and ".git" not in script.parts}
    return tuple(sorted(near - {up for folder in folders for up in folder.resolve().parents}))


def _outermost(folders: tuple[Path, ...]) -> tuple[Path, ...]:
    every = set(folders)
    return tuple(folder for folder in dict.fromkeys(folders) if every.isdisjoint(folder.parents))


def _is_foreign_test(path: Path, formats: Formats) -> bool:
    """Say whether the file is another tool's test, even one that does not load."""
    try:
        return formats.loader_of(formats.read(path)) not in (None, formats.own_loader)
    except InputError:
        return formats.looks_like_a_test(path)


def fixture_exclusions(source: Path, scenario: Scenario) -> frozenset[Path]:
    """A fixture folder that holds the scenario itself must not bring the answers along."""
    return frozenset({scenario.source.resolve(), *(path for path in scenario.withheld if path != source.resolve())})
