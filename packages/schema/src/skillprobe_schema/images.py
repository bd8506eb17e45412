"""A container image as a scenario names it, and the files that one is built from."""

import functools
import hashlib
import json
import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from skillprobe_schema.storage import digest

_COPY = re.compile(r"^[ \t]*(?:COPY|ADD)\s+((?:--\S+\s+)*)(.+)$", re.IGNORECASE | re.MULTILINE)
_BIND_MOUNT = re.compile(r"--mount=(?!\S*(?:from=|type=(?!bind)))")
# Every run changes these, and the last holds the answers.
_NEVER_COPIED = (".git", ".skillprobe", "__pycache__", "cassettes")


def _valid_reference(typed: str) -> str:
    name = typed.strip()
    if not re.fullmatch(r"[A-Za-z0-9][\w.:/@+-]*", name, re.ASCII) or ":/" in name or name.endswith("Dockerfile"):
        raise ValueError(
            f"`{name}` is not an image's name, such as `debian:12`. A scenario builds one with `{{dockerfile: PATH}}`"
        )
    return name


ImageReference = Annotated[str, Meta(extra={"validate": _valid_reference})]


class Image(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The image that a trial runs in. It has a `reference` or a `dockerfile`."""

    reference: str | None = None
    dockerfile: Path | None = None
    context: Path | None = None
    """The folder that the Dockerfile copies from. By default its own."""
    without: tuple[Path, ...] = ()
    """Folders of the context that the build finds empty."""
    swapped: tuple[tuple[Path, Path], ...] = ()
    """Folders of the context, each with another that the build finds in its place."""
    as_built: bool = False
    """Whether commands run as the image's USER, its WORKDIR with its files is the workdir, and a server outlives the
    command that started it. It beats `--image`."""
    workdir: str | None = None
    """With `as_built`, in place of the image's WORKDIR."""
    user: str | None = None
    """With `as_built`, in place of the image's USER."""

    def sources(self) -> list[Path]:
        """The Dockerfile, and the files and folders of the context that it names."""
        if self.dockerfile is None:
            return []
        patterns = {".dockerignore", ".containerignore", *_copied(self.dockerfile.read_text("utf-8-sig", "replace"))}
        found = {self._folder} if "" in patterns else {path for name in patterns for path in self._folder.glob(name)}
        return [self.dockerfile, *sorted(found)]

    def contents(self) -> dict[str, Path]:
        """Every file, folder and link that a build is given, by its path in the context."""
        sources = self.sources()[1:]
        found = {path: path for source in sources for path in self._walk(source)}
        for old, new in self.swapped:
            placed = {old / path.relative_to(new): path for path in self._walk(new)}
            found = {place: path for place, path in found.items() if not place.is_relative_to(old)}
            found |= {place: path for place, path in placed.items() if any(map(place.is_relative_to, sources))}
        return {at.relative_to(self._folder).as_posix(): path for at, path in found.items() if at != self._folder}

    def digest(self) -> str:
        """A digest of all that defines it, which is the same on every machine."""
        built_from = self.dockerfile and _mark(self.dockerfile.resolve())
        contents = sorted((name, _mark(path)) for name, path in self.contents().items())
        return digest([self.reference, built_from, contents, self.as_built, self.workdir, self.user])

    @property
    def _folder(self) -> Path:
        return self.context or (self.dockerfile or Path()).parent

    def _walk(self, path: Path) -> Iterator[Path]:
        is_folder = path.is_dir() and not path.is_symlink()
        if is_folder or not any(path.is_relative_to(folder) for folder in self.without):
            yield path
        if is_folder and not any(path.is_relative_to(folder) for folder in self.without):
            for child in sorted(path.iterdir()):
                yield from () if child.name in _NEVER_COPIED else self._walk(child)


def _copied(dockerfile: str) -> Iterator[str]:
    """Globs for what a build reads of its context. An empty one stands for all of it."""
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"(?m)^[ \t]*#.*\n", "", dockerfile))
    if _BIND_MOUNT.search(text):
        yield ""
    for flags, arguments in _COPY.findall(text):
        try:
            words = [str(word) for word in json.loads(arguments)]
        except (ValueError, TypeError):
            words = arguments.split()
        for word in () if "--from=" in flags else words[:-1]:
            if "://" not in word and not word.startswith("<<"):
                yield "" if re.search(r"""[$"'\\]|\*\*""", word) else posixpath.normpath(f"/{word}").lstrip("/")


def _mark(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return "folder"
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_ctime_ns) + "x" * bool(status.st_mode & 0o100)


@functools.lru_cache(maxsize=4096)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
