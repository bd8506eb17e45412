"""A check's argument that names a file or folder of the project's, such as hidden tests."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from msgspec import Meta, Struct, structs


class ProjectFile(str):
    """A check's argument that names a file or folder. Its text is the path as typed, the same in every checkout.

    A result that is stored holds only while the contents are the same.
    """

    path: Path
    """Where it was found when the scenario loaded."""

    @classmethod
    def at(cls, typed: str, path: Path) -> Self:
        found = cls(typed)
        found.path = path
        return found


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
