"""Apply the `withhold` key, whose globs keep more of a skill's files out of a trial or, after a `!`, let some in."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_schema import paths


def adjusted(withheld: frozenset[Path], patterns: Sequence[str], folders: Sequence[Path]) -> frozenset[Path]:
    """The patterns apply in order, each within every one of the folders."""
    found = set(withheld)
    for pattern in patterns:
        for path in named_by(pattern, folders):
            if pattern.startswith("!"):
                _let_in(path, found, named=pattern.endswith(path.name))
            elif not any((folder / "SKILL.md").resolve().is_relative_to(path) for folder in folders):
                found.add(path)
    return frozenset(found)


def named_by(pattern: str, folders: Sequence[Path]) -> Iterator[Path]:
    """The real paths that a pattern matches."""
    glob = pattern.removeprefix("!").replace("\\", "/").removeprefix("./").strip("/").removesuffix("/**")
    for folder in folders if glob and "\0" not in glob else ():
        matches = [folder / glob] if os.path.lexists(folder / glob) else paths.expand(folder, glob)
        yield from (Path(os.path.realpath(match)) for match in matches)


def _let_in(path: Path, withheld: set[Path], *, named: bool) -> None:
    """A withheld folder above it gives way to its other entries. A known test is let in only if it is named."""
    if path in withheld and path.is_file() and not named:
        return
    for folder in reversed(path.parents):
        if folder in withheld:
            withheld.remove(folder)
            withheld.update(folder.iterdir())
    withheld.discard(path)
