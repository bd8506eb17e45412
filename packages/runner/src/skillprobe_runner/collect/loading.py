"""Load one test file, with the first loader that recognises it."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, structs

from skillprobe_runner.collect.discovery import CASE_FILE, PROMPT_FILE, Candidate, looks_like_a_test
from skillprobe_runner.project import Registry
from skillprobe_schema.documents import Document, parse_yaml_document, read_document, read_text
from skillprobe_schema.extensions import LoadContext, Loader
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import FRONTMATTER


class Collection(Struct):
    scenarios: list[Scenario]
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]


def load_file(candidate: Candidate, context: LoadContext, registry: Registry) -> Collection:
    context = structs.replace(context, problems=[])
    try:
        document = read_test_file(candidate.path)
    except InputError as error:
        return Collection([], error.problems if candidate.named or looks_like_a_test(candidate.path) else [])
    loader = loader_of(document, registry) or (registry.loaders[-1] if candidate.named else None)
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


def read_test_file(path: Path) -> Document:
    return read_markdown(path)[0] if path.name == PROMPT_FILE else read_document(path)


def loader_of(document: Document, registry: Registry) -> Loader | None:
    return next((loader for loader in registry.loaders if loader.recognises(document)), None)


def read_markdown(path: Path) -> tuple[Document, str]:
    """The frontmatter, which may be absent, and the body."""
    text = read_text(path)
    opening = len(text) - len(text.lstrip())
    found = FRONTMATTER.match(text, opening)
    if not found and text.startswith("---", opening):
        raise InputError(Problem(file=str(path), line=1, message="the frontmatter is never closed by a `---` line"))
    if not found:
        return parse_yaml_document("", path), text.strip()
    lines_before = "\n" * text.count("\n", 0, found.start(1))
    return parse_yaml_document(lines_before + found[1], path), text[found.end() :].strip()
