"""Load one test file, with the first loader that recognises it."""

from collections.abc import Iterator

from msgspec import Struct, structs

from skillprobe_runner.collect.discovery import Candidate
from skillprobe_runner.collect.formats import Formats
from skillprobe_runner.collect.scenario_loader import leans_on_shared_keys
from skillprobe_schema.crashes import CRASHES, describe_crash
from skillprobe_schema.documents import Document
from skillprobe_schema.extensions import LoadContext
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario


class Collection(Struct):
    scenarios: list[Scenario]
    problems: list[Problem]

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
    if loader is None:
        return Collection([], list(_warn_if_overlooked(document, formats)))
    try:
        scenarios = loader.load(document, context)
    except InputError as error:
        return Collection([], [*document.problems, *context.problems, *error.problems])
    if not (scenarios or document.problems or context.problems):
        return Collection([], [Problem(severity="warning", file=str(document.path), message="it holds no test")])
    is_flawed = any(problem.severity == "error" for problem in document.problems)
    return Collection([] if is_flawed else scenarios, document.problems + context.problems)


def _warn_if_overlooked(document: Document, formats: Formats) -> Iterator[Problem]:
    path, suites = document.path, formats.suite_folders
    is_case = path.name in formats.case_files and path.parent.parent.name in suites and document.root.value
    if is_case or (path.parent.name in suites and formats.looks_like_a_test(path)):
        message = "this looks like a test, but is in no known format, so it is not run"
        yield Problem(severity="warning", file=str(path), message=message)
