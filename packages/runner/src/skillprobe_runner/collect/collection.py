"""Load test files into scenarios, and find everything wrong with them before any agent starts."""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_runner.collect.advice import advise
from skillprobe_runner.collect.discovery import DEFAULT_FOLDER, Candidate, Search
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.identity import identified
from skillprobe_runner.collect.install_advice import advise_on_installing
from skillprobe_runner.collect.inventory import Inventory
from skillprobe_runner.collect.loading import Collection, load_file
from skillprobe_runner.collect.locations import chosen_skill
from skillprobe_runner.collect.overlooked import FoundFiles
from skillprobe_runner.collect.search_context import SearchContext
from skillprobe_runner.collect.survey import Survey
from skillprobe_runner.collect.withholding import with_outputs_withheld, with_tests_withheld
from skillprobe_runner.project import Project, Registry
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema.problems import Problem
from skillprobe_schema.scenario import Dependency, Scenario
from skillprobe_schema.settings import Settings
from skillprobe_schema.skills import reading_plugins_once

NONE_FOUND = "no scenarios found"


@reading_plugins_once()
def collect(
    typed_paths: Sequence[str], project: Project, registry: Registry, settings: Settings | None = None
) -> Collection:
    """Without `settings`, those of the project's config apply."""
    settings = settings or project.settings({})
    skill = chosen_skill(settings.skill, project.root) if settings.skill else None
    context = SearchContext(root=project.root, checks=registry.checks, skill=skill, settings=settings)
    formats = Formats(registry.loaders)
    load, search = functools.cache(lambda found: load_file(found, context, formats)), Search(formats)
    loaded = {found: load(found) for found in search.candidates(typed_paths, project)}
    tests = FoundFiles(loaded, project, context, formats).collection(
        search.passed_over, covers_project=search.covers_project
    )
    problems = search.problems + tests.problems

    def load_as_written(files: list[Path]) -> list[Scenario]:
        """The project's tests as they are without --skill, with those that its config names."""
        plain = structs.replace(context, skill=None)
        every = {found.path: found for found in Search(formats).configured(project)}
        every = {file: Candidate(file, named=False) for file in files} | every
        loaded = {found: load_file(found, plain, formats) if skill else load(found) for found in every.values()}
        return _without_twins(FoundFiles(loaded, project, plain, formats).collection(()).scenarios)

    survey = Survey(project, formats, load_as_written)
    scenarios = identified(_without_twins(tests.scenarios), project, survey)
    if settings.withhold:
        scenarios = [structs.replace(item, withhold=(*settings.withhold, *item.withhold)) for item in scenarios]
    scenarios = with_outputs_withheld(scenarios, settings, registry)
    scenarios = [_depending_on_links(item, project) for item in with_tests_withheld(scenarios, project, registry)]
    problems += [*_duplicates(scenarios, project), *_uncopyable(scenarios, project)]
    if not scenarios and not any(problem.severity == "error" for problem in problems):
        where = ", ".join(typed_paths or project.scenario_paths) or project.root / (
            "" if search.is_project_wide else DEFAULT_FOLDER
        )
        problems.append(Problem(message=f"{NONE_FOUND} in {where}. `skillprobe init` writes a first one."))
    problems += [*advise(scenarios), *advise_on_installing(scenarios, project)]
    shown = [structs.replace(item, file=project.shown(Path(item.file))) if item.file else item for item in problems]
    problems = sorted(dict.fromkeys(shown), key=lambda item: (item.file or "", item.line or 0))
    faulty = {project.root / item.file for item in problems if item.file and item.severity == "error"}
    inventory = Inventory(project, survey, scenarios, search.places if typed_paths else (), faulty)
    return Collection(scenarios, problems, search.is_project_wide, inventory)


def _without_twins(scenarios: list[Scenario]) -> list[Scenario]:
    """A file that is linked into two skills, and names its own, is still one test."""
    uses, first = Counter(scenario.id for scenario in scenarios), dict[object, Path]()

    def is_first(item: Scenario) -> bool:
        same = (item.id, item.source.resolve(), *(folder.resolve() for folder in item.folders))
        return first.setdefault(same, item.source) == item.source

    return [item for item in scenarios if uses[item.id] == 1 or is_first(item)]


def _depending_on_links(scenario: Scenario, project: Project) -> Scenario:
    linked = [Dependency(folder, project.shown(folder), is_linked=True) for folder in scenario.linked]
    return structs.replace(scenario, depends_on=(*scenario.depends_on, *linked)) if linked else scenario


def _duplicates(scenarios: list[Scenario], project: Project) -> Iterator[Problem]:
    first_of: dict[str, Scenario] = {}
    for scenario in scenarios:
        first = first_of.setdefault(scenario.id, scenario)
        if first is not scenario:
            where = f"line {first.line}" if first.source == scenario.source else project.shown(first.source)
            message = f"{where} also has a scenario `{first.name}` for `{first.subject}`"
            yield Problem(file=str(scenario.source), line=scenario.line, message=f"{message}. Rename one.")


def _uncopyable(scenarios: list[Scenario], project: Project) -> Iterator[Problem]:
    @functools.cache
    def flaw(source: Path, withheld: frozenset[Path], is_fixture: bool) -> str | None:
        bounds = (project.root, source.resolve())
        try:
            for name, real in walk(source, withheld, strict=is_fixture):
                if is_fixture and not any(real.is_relative_to(bound) for bound in bounds):
                    return f"the link {source / name} leads out of the fixture and the project"
        except (SandboxError, OSError) as error:
            return str(error)
        return None

    for scenario in scenarios:
        flaws = [flaw(folder, scenario.withheld, False) for folder in scenario.folders]
        flaws += [flaw(source, scenario.withheld, True) for source, _ in scenario.fixture.copies]
        yield from (Problem(file=str(scenario.source), line=scenario.line, message=text) for text in flaws if text)
