"""The files of a finished trial, as checks see them. The same view serves a live folder and a stored run."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from skillprobe_schema import paths

_MAX_LINK_HOPS = 40


class FileEntry(Struct, frozen=True, array_like=True, gc=False):
    kind: Literal["file", "folder", "link", "other"]
    content: str | None = None
    """A file's digest, or the `ws:` or `home:` path that a link points to (None if it points elsewhere)."""


class Files:
    """The workdir and HOME of a finished trial, by `ws:` and `home:` paths."""

    def __init__(self, entries: Mapping[str, FileEntry], read: Callable[[str], bytes], own: Sequence[str] = ()) -> None:
        """`own` lists the agent's folders, which hold its transcript and the skill: wildcards do not enter them."""
        self.entries = {"ws:": FileEntry("folder"), "home:": FileEntry("folder"), **entries}
        self._read = read
        self.own = own
        self._spellings = {unicodedata.normalize("NFC", path): path for path in entries if not path.isascii()}

    def find(self, pattern: str) -> list[str]:
        """The files, folders and links that a path or glob names, sorted."""
        pattern = paths.normalize(pattern)
        if not paths.is_glob(pattern):
            return [pattern] if self._resolve(pattern, follow_last=False) else []
        hidden = [prefix for prefix in self.own if not paths.covers(prefix, pattern)]
        fixed = [path for path in paths.lineage(pattern) if not paths.is_glob(path)][-1]
        return sorted(
            path
            for path in self._paths_under(fixed)
            if paths.matches(pattern, path) and not any(paths.covers(prefix, path) for prefix in hidden)
        )

    def find_files(self, pattern: str) -> list[str]:
        """Those matches that can be read: files, and links to files inside the trial."""
        return [path for path in self.find(pattern) if self._file(path)]

    def read(self, path: str) -> str:
        return self.read_bytes(path).decode("utf-8-sig", "replace")

    def read_bytes(self, path: str) -> bytes:
        real = self._file(path if path in self.entries else paths.normalize(path))
        if real is None:
            raise FileNotFoundError(path)
        return self._read(real)

    def target(self, path: str) -> str | None:
        """Where a path ends up once links are followed, or None if that is nowhere inside the trial."""
        return self._resolve(path, follow_last=True)

    def _file(self, path: str) -> str | None:
        real = self.target(path)
        return real if real and self.entries[real].kind == "file" else None

    def _paths_under(self, folder: str) -> list[str]:
        real = self.target(folder)
        if real is None:
            return []
        old, new = (path if path in ("ws:", "home:") else f"{path}/" for path in (real, folder))
        return [new + path[len(old) :] for path in self.entries if path.startswith(old) and path != old]

    def _resolve(self, path: str, *, follow_last: bool, hops: int = 0) -> str | None:
        root, segments = paths.split(path)
        here = f"{root}:"
        for index, segment in enumerate(segments):
            here = here + segment if here in ("ws:", "home:") else f"{here}/{segment}"
            if here not in self.entries:
                here = self._spellings.get(unicodedata.normalize("NFC", here), here)
            entry = self.entries.get(here)
            if entry is None:
                return None
            if entry.kind == "link" and (follow_last or index + 1 < len(segments)):
                if entry.content is None or hops >= _MAX_LINK_HOPS:
                    return None
                linked = self._resolve(entry.content, follow_last=True, hops=hops + 1)
                if linked is None:
                    return None
                here = linked
        return here


# As the first release named it.
Entry = FileEntry
