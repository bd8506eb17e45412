"""docs/report.md: the fields of the JSON report and of a stored trial, from their docstrings."""

import re
from collections.abc import Iterator
from inspect import get_annotations

from msgspec import inspect

from skillprobe_runner.store import StoredTrial
from skillprobe_schema import Report

from .fields import meaning, struct_info, structs_in, type_in_words
from .markdown import described, page, table

INTRODUCTION = """`skillprobe run --json` and `skillprobe report --json` print one [Report](#report), in ASCII, and
nothing else on stdout. `skillprobe schema report` prints its JSON Schema. Fields may be added within a version, so
ignore those that you do not know.

Secrets are [redacted](isolation.md). The response and the texts in a tool's input are cut to 100,000 characters, and
messages, tool results and diffs to 4,000. The [StoredTrial](#storedtrial) of a [stored run](config.md#stored-runs)
keeps them whole."""


def _reached(*roots: type) -> list[inspect.StructType]:
    """Return the structs that each root holds, the nearest first."""
    found: dict[type, inspect.StructType] = {}
    for root in roots:
        waiting = [struct_info(root)]
        for kind in waiting:
            if kind.cls not in found:
                found[kind.cls] = kind
                waiting += [struct for field in kind.fields for struct in structs_in(field.type)]
    return list(found.values())


def _section(kind: inspect.StructType, headings: dict[type, str]) -> Iterator[str]:
    # A class's own fields go before those that it inherits, so that a trial starts with its verdict.
    order = [name for base in kind.cls.__mro__ for name in get_annotations(base)]
    rows = [
        (f"`{field.encode_name}`", type_in_words(field.type, headings), _as_json(meaning(kind, field)))
        for field in sorted(kind.fields, key=lambda field: order.index(field.name))
    ]
    yield f"## {headings[kind.cls]}"
    yield _as_json(described(kind.cls.__doc__, f"the class {kind.cls.__name__}", "a docstring"))
    yield table(("Field", "Value", "Meaning"), rows)


def _as_json(text: str) -> str:
    return re.sub(r"(\. |^)?\bNone\b", lambda found: "null" if found[1] is None else f"{found[1]}Null", text)


def render() -> str:
    kinds = _reached(Report, StoredTrial)
    headings = {kind.cls: kind.cls.__name__ for kind in kinds}
    sections = [part for kind in kinds for part in _section(kind, headings)]
    return page("The JSON report", "the docstrings of the fields", [INTRODUCTION, *sections])
