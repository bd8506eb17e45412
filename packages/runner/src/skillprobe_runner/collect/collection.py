"""Load test files into scenarios, and find everything wrong with them before any agent starts."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_runner.collect.advice import advise
from skillprobe_runner.collect.discovery import Candidate, discover
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.identity import Survey, identified
from skillprobe_runner.collect.loading import Collection, load_file
from skillprobe_runner.collect.locations import chosen_skill
from skillprobe_runner.collect.withholding import with_tests_withheld
from skillprobe_runner.project import Project, Registry
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import Problem
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.settings import Settings


def collect(
    typed_paths: Sequence[str], project: Project, registry: Registry, settings: Settings | None = None
) -> Collection:
    """Without `settings`, those of the project's config apply."""
    problems: list[Problem] = []
    settings = settings or project.settings({})
    skill = chosen_skill(settings.skill, project.root) if settings.skill else None
    context = LoadContext(root=project.root, checks=registry.checks, skill=skill, settings=settings)
    formats = Formats(registry.loaders)
    load = functools.cache(lambda found: load_file(found, context, formats))
    scenarios = []
    for part in _tests_among({found: load(found) for found in discover(typed_paths, project, formats, problems)}):
        scenarios += part.scenarios
        problems += part.problems

    def load_as_written(files: list[Path]) -> list[Scenario]:
        """The project's tests as they are without --skill, with those that its config names."""
        plain = structs.replace(context, skill=None)
        every = {found.path: found for found in discover((), project, formats, [])}
        every = {file: Candidate(file, named=False) for file in files} | every
        loaded = {found: load_file(found, plain, formats) if skill else load(found) for found in every.values()}
        return [scenario for part in _tests_among(loaded) for scenario in part.scenarios]

    scenarios = identified(scenarios, project, Survey(project, formats, load_as_written))
    scenarios = with_tests_withheld(scenarios, project, registry)
    problems += [*_duplicates(scenarios, project), *_uncopyable(scenarios, project)]
    if not scenarios and not any(problem.severity == "error" for problem in problems):
        where = ", ".join(typed_paths or project.scenario_paths) or f"{project.root / 'scenarios'}"
        problems.append(Problem(message=f"no scenarios found in {where}. `skillprobe init` writes a first one."))
    problems += advise(scenarios)
    shown = [structs.replace(item, file=project.shown(Path(item.file))) if item.file else item for item in problems]
    return Collection(scenarios, sorted(dict.fromkeys(shown), key=lambda item: (item.file or "", item.line or 0)))


def _tests_among(loaded: dict[Candidate, Collection]) -> Iterator[Collection]:
    """A fixture may hold test files of its own, as data."""
    copied = {source for part in loaded.values() for item in part.scenarios for source, _ in item.fixture.copies}
    for found, part in loaded.items():
        own = {source for item in part.scenarios for source, _ in item.fixture.copies}
        if found.named or not copied or copied.intersection(found.path.parents) <= own:
            yield part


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
