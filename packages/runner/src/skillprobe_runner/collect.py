"""Load test files into scenarios, and find everything wrong with them before any agent starts."""

import functools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_runner.advice import advise
from skillprobe_runner.discovery import CASE_FILE, PROMPT_FILE, Candidate, discover, looks_like_a_test, search_folder
from skillprobe_runner.locations import chosen_skill, is_skill
from skillprobe_runner.markdown import read_markdown
from skillprobe_runner.project import CASSETTE_FOLDER, CONFIG_NAME, STATE_FOLDER, Project
from skillprobe_runner.registry import Registry
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema.documents import Document, read_document
from skillprobe_schema.extensions import LoadContext, Loader
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import Settings

_TEST_FOLDERS = ("scenarios", "tests", "evals")
_PROJECT_CLUTTER = (CASSETTE_FOLDER, STATE_FOLDER, CONFIG_NAME, ".venv", "venv", ".nox", ".tox")


class Collection(Struct):
    scenarios: list[Scenario]
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def collect(
    typed_paths: Sequence[str], project: Project, registry: Registry, settings: Settings | None = None
) -> Collection:
    """Without `settings`, those of the project's config apply."""
    problems: list[Problem] = []
    settings = settings or project.settings({})
    skill = chosen_skill(settings.skill) if settings.skill else None
    context = LoadContext(root=project.root, checks=registry.checks, skill=skill, scaffold=settings.scaffold)
    loaded = {found: _load(found, context, registry) for found in discover(typed_paths, project, problems)}
    # A fixture may hold test files of its own, as data.
    copied = {source for part in loaded.values() for item in part.scenarios for source, _ in item.fixture.copies}
    scenarios = []
    for found, part in loaded.items():
        own = {source for item in part.scenarios for source, _ in item.fixture.copies}
        if found.named or not copied or copied.intersection(found.path.parents) <= own:
            scenarios += part.scenarios
            problems += part.problems
    scenarios = with_tests_withheld(_told_apart(scenarios, project), project, registry)
    problems += [*_duplicates(scenarios, project), *_uncopyable(scenarios, project)]
    if not scenarios and not any(problem.severity == "error" for problem in problems):
        where = ", ".join(typed_paths or project.scenario_paths) or f"{project.root / 'scenarios'}"
        problems.append(Problem(message=f"no scenarios found in {where}. `skillprobe init` writes a first one."))
    problems += advise(scenarios)
    shown = [structs.replace(item, file=project.shown(Path(item.file))) if item.file else item for item in problems]
    return Collection(scenarios, sorted(dict.fromkeys(shown), key=lambda item: (item.file or "", item.line or 0)))


def _load(candidate: Candidate, context: LoadContext, registry: Registry) -> Collection:
    context = structs.replace(context, problems=[])
    try:
        document = _read(candidate.path)
    except InputError as error:
        return Collection([], error.problems if candidate.named or looks_like_a_test(candidate.path) else [])
    loader = _loader_of(document, registry) or (registry.loaders[-1] if candidate.named else None)
    if loader is None:
        return Collection([], list(_if_overlooked(document)))
    try:
        scenarios = loader.load(document, context)
    except InputError as error:
        return Collection([], [*document.problems, *context.problems, *error.problems])
    except OSError as error:
        return Collection(
            [], [Problem(file=str(candidate.path), message=f"a file that it needs is unreadable: {error}")]
        )
    is_flawed = any(problem.severity == "error" for problem in document.problems)
    return Collection([] if is_flawed else scenarios, document.problems + context.problems)


def _if_overlooked(document: Document) -> Iterator[Problem]:
    path = document.path
    is_case = path.name in (CASE_FILE, PROMPT_FILE) and path.parent.parent.name == "evals" and document.root.value
    if is_case or (path.parent.name == "evals" and looks_like_a_test(path)):
        message = "this looks like a test, but is in no known format, so it is not run"
        yield Problem(severity="warning", file=str(path), message=message)


def _read(path: Path) -> Document:
    return read_markdown(path)[0] if path.name == PROMPT_FILE else read_document(path)


def _is_foreign_test(path: Path, registry: Registry) -> bool:
    """Whether or not it loads."""
    try:
        return _loader_of(_read(path), registry) not in (None, registry.loaders[-1])
    except InputError:
        return looks_like_a_test(path)


def _loader_of(document: Document, registry: Registry) -> Loader | None:
    return next((loader for loader in registry.loaders if loader.recognises(document)), None)


def with_tests_withheld(scenarios: list[Scenario], project: Project, registry: Registry) -> list[Scenario]:
    """What is withheld depends on the skill's folder, not on which of its tests were selected."""
    own = frozenset(project.root / name for name in _PROJECT_CLUTTER)
    context = LoadContext(root=project.root, checks=registry.checks)

    @functools.cache
    def tests_in(folder: Path) -> frozenset[Path]:
        found: set[Path] = set()
        for candidate in search_folder(folder):
            for scenario in _load(Candidate(candidate.path, named=False), context, registry).scenarios:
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


def _told_apart(scenarios: list[Scenario], project: Project) -> list[Scenario]:
    """Another tool's files run unchanged, so a name that two files share is ours to mend."""
    uses = Counter(scenario.id for scenario in scenarios)
    return [
        structs.replace(item, name=name_with_source(item, project))
        if uses[item.id] > 1 and item.format != "skillprobe"
        else item
        for item in scenarios
    ]


def name_with_source(scenario: Scenario, project: Project) -> str:
    return f"{scenario.name} ({project.shown(scenario.source)})"


def _duplicates(scenarios: list[Scenario], project: Project) -> Iterator[Problem]:
    first_of: dict[str, Scenario] = {}
    for scenario in scenarios:
        first = first_of.setdefault(scenario.id, scenario)
        if first is not scenario:
            message = f"{project.shown(first.source)} also has a scenario `{first.name}` for `{first.subject}`"
            yield Problem(file=str(scenario.source), line=scenario.line, message=f"{message}. Rename one.")


def _uncopyable(scenarios: list[Scenario], project: Project) -> Iterator[Problem]:
    @functools.cache
    def flaw(source: Path, withheld: frozenset[Path], is_fixture: bool) -> str | None:
        bounds = (project.root, source.resolve())
        try:
            for name, real in walk(source, withheld):
                if is_fixture and not any(real.is_relative_to(bound) for bound in bounds):
                    return f"the link {source / name} leads out of the fixture and the project"
        except (SandboxError, OSError) as error:
            return str(error)
        return None

    for scenario in scenarios:
        flaws = [flaw(folder, scenario.withheld, False) for folder in scenario.folders]
        flaws += [flaw(source, scenario.withheld, True) for source, _ in scenario.fixture.copies]
        yield from (Problem(file=str(scenario.source), line=scenario.line, message=text) for text in flaws if text)
