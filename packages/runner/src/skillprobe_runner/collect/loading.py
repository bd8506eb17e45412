"""Load one test file, with the first loader that recognises it."""

from typing import TYPE_CHECKING

from msgspec import Struct, structs

from skillprobe_runner.collect.discovery import Candidate
from skillprobe_runner.collect.foreign_defaults import with_defaults
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.lookalikes import has_foreign_keys, is_record
from skillprobe_runner.collect.scenario_loader import leans_on_shared_keys
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario

if TYPE_CHECKING:
    from skillprobe_runner.collect.inventory import Inventory


class Collection(Struct):
    scenarios: list[Scenario]
    problems: list[Problem]
    is_project_wide: bool = False
    """Whether the tests were come across, since nothing said where they are."""
    inventory: "Inventory | None" = None

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def load_file(candidate: Candidate, context: LoadContext, formats: Formats) -> Collection:
    try:
        return _load(candidate, structs.replace(context, problems=[]), formats)
    except InputError as error:
        return Collection([], error.problems)
    except OSError as error:
        message = f"a file that it needs is unreadable: {error}"
    except CRASHES as error:
        message = f"it could not be loaded: {describe_crash(error)}"
    return Collection([], [Problem(file=str(candidate.path), message=message)])


def _load(candidate: Candidate, context: LoadContext, formats: Formats) -> Collection:
    try:
        document = formats.read(candidate.path)
    except InputError as error:
        return Collection([], error.problems if candidate.named or formats.looks_like_a_test(candidate.path) else [])
    loader = formats.loader_of(document) or (formats.own_loader if candidate.named else None)
    if not (loader and document.path.name in loader.case_files) and leans_on_shared_keys(document, context.root):
        loader = formats.own_loader
    is_in_doubt = loader is not None and not candidate.named
    if loader is None or (is_in_doubt and is_record(document.root)):
        return Collection([], [])
    try:
        scenarios = loader.load(document, context)
        if loader is not formats.own_loader:
            scenarios = with_defaults(scenarios, document, context)
    except InputError as error:
        return Collection([], [*document.problems, *context.problems, *error.problems])
    if is_in_doubt and loader is formats.own_loader and not scenarios and has_foreign_keys(document.root):
        return Collection([], [])
    if not (scenarios or document.problems or context.problems):
        return Collection([], [Problem(severity="warning", file=str(document.path), message="it holds no test")])
    is_flawed = any(problem.severity == "error" for problem in document.problems)
    return Collection([] if is_flawed else scenarios, document.problems + context.problems)
