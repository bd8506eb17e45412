"""A check's argument that names a file or folder of the project's, such as hidden tests."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs


class ProjectFile(str):
    """The path as it was typed, which is the same in every checkout."""

    path: Path
    """Where it was found when the scenario loaded."""


ProjectPath = Annotated[str, Meta(min_length=1, extra={"locate": True})]
"""The decoder makes a `ProjectFile` of a field of this type."""


def located(typed: str) -> Path:
    return typed.path if isinstance(typed, ProjectFile) else Path(typed)


def project_files(value: object) -> Iterator[ProjectFile]:
    """All that a check, or a tuple of checks, names."""
    if isinstance(value, ProjectFile):
        yield value
    elif isinstance(value, Struct | tuple):
        for item in structs.astuple(value) if isinstance(value, Struct) else value:
            yield from project_files(item)
