"""Find what a scenario's `depends_on` names."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillprobe_schema import paths
from skillprobe_schema.decoding import Decoder
from skillprobe_schema.scenario import Dependency


def find_dependencies(
    entries: Sequence[str], bases: tuple[Path, Path], decoder: Decoder, line: int
) -> tuple[Dependency, ...]:
    """`bases` are the scenario's folder and the project's root. What an entry names under either of them counts."""
    found: list[Dependency] = []
    for typed in entries:
        tried = list(dict.fromkeys(as_dependency(typed, base, bases[1]) for base in bases))
        try:
            hits = [item for item in tried if (paths.expand(item.path, item.glob) if item.glob else item.path.exists())]
        except (OSError, ValueError) as error:
            decoder.error(line, f"`depends_on`: cannot look for `{typed}`: {error}")
            continue
        if not hits:
            places = " and ".join(str(item.path / item.glob) for item in tried)
            decoder.error(line, f"`depends_on`: `{typed}` names no file or folder. Tried {places}.")
        found += hits
    return tuple(dict.fromkeys(found))


def as_dependency(typed: str, base: Path, root: Path) -> Dependency:
    parts = Path(os.path.expanduser(typed.replace("\\", "/"))).parts
    # What is there letter for letter, such as `app/[id]`, is no glob.
    wild = next(
        (at for at, part in enumerate(parts) if paths.is_glob(part) and not base.joinpath(*parts[: at + 1]).exists()),
        len(parts),
    )
    path = Path(os.path.normpath(base.joinpath(*parts[:wild])))
    return Dependency(path, Path(os.path.relpath(path, root)).as_posix(), "/".join(parts[wild:]))
