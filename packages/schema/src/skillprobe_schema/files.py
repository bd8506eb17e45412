"""The files of a finished trial, as checks see them. The same view serves a live folder and a stored run."""

import contextlib
import copy
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, BinaryIO, Literal, NamedTuple

from msgspec import Struct

from skillprobe_schema import contents, paths, plain_text
from skillprobe_schema.problems import Unmeasured

MAX_WHOLE = 50_000_000
"""The bytes of the largest file that is held in memory."""
MAX_STREAMED = 1_000_000_000
"""The bytes of the largest file that is read at all."""

_MAX_LINK_HOPS = 40
_ROOTS = ("ws:", "home:")


class FileEntry(Struct, frozen=True, array_like=True, gc=False, omit_defaults=True):
    kind: Literal["file", "folder", "link", "other"]
    content: str | None = None
    """A file's digest (None if it is too large), or the path that a link points to (None if that is elsewhere)."""
    to_file: bool = False
    """Whether a link that points elsewhere is known to end at a file, so that nothing lies under it."""


class Survey(NamedTuple):
    """What a path or glob names, and why there may be more."""

    found: list[str]
    gaps: list[Unmeasured]

    def whole(self) -> list[str]:
        if self.gaps:
            raise self.gaps[0]
        return self.found


class LinkLeaves(Unmeasured):
    def __init__(self, link: str) -> None:
        super().__init__("unsupported", f"{link} is a link that leaves the workspace, and checks do not follow it")


class Files:
    """The workdir and HOME of a finished trial, by `ws:` and `home:` paths.

    What cannot be looked at raises `Unmeasured`, with the cause. A check that lets it through is an `error`.
    """

    def __init__(
        self,
        entries: Mapping[str, FileEntry],
        read: Callable[[str], bytes | BinaryIO],
        own: Sequence[str] = (),
    ) -> None:
        """`own` lists the agent's folders, which hold its transcript and the skill: wildcards do not enter them.

        `read` gives a file's bytes, or opens it.
        """
        self.entries = {"ws:": FileEntry("folder"), "home:": FileEntry("folder"), **entries}
        self._read = read
        self.own = own
        self._checkpoint: Callable[[], None] = lambda: None
        self._last_document: list[Any] = [None, ""]
        """Its bytes and its text, since several checks in a row tend to read the same one."""
        self._spellings = {unicodedata.normalize("NFC", path): path for path in entries if not path.isascii()}

    def find(self, pattern: str) -> list[str]:
        """The files, folders and links that a path or glob names, sorted."""
        return self.survey(pattern).whole()

    def find_files(self, pattern: str) -> list[str]:
        """Those matches that can be read: files, and links to files inside the trial."""
        return self.survey(pattern, only_files=True).whole()

    def survey(self, pattern: str, *, only_files: bool = False) -> Survey:
        """As `find` or `find_files`, for a check that one match can settle: what they would raise is in `gaps`."""
        pattern, survey = paths.normalize(pattern), Survey([], [])
        with _noted_in(survey):
            if paths.is_glob(pattern):
                self._expand(pattern, survey)
            elif self._resolve(pattern, follow_last=False):
                survey.found.append(pattern)
        if only_files:
            named, survey = survey.found, Survey([], survey.gaps)
            for path in named:
                with _noted_in(survey):
                    survey.found.extend([path] if self._file(path) else [])
        survey.found.sort()
        return survey

    def read(self, path: str, encoding: str | None = None) -> str:
        """The text of a file of up to 50 MB, which is UTF-8 unless `encoding` says otherwise, or of a document."""
        return "".join(self._text(path, encoding, MAX_WHOLE))

    def stream(self, path: str, encoding: str | None = None) -> Iterator[str]:
        """The same text piece by piece, of a file of up to 1 GB."""
        return self._text(path, encoding, MAX_STREAMED)

    def read_bytes(self, path: str) -> bytes:
        """The bytes of a file of up to 50 MB."""
        with self._open(path, MAX_WHOLE) as file:
            return file.read()

    def target(self, path: str) -> str | None:
        """Where a path ends up once links are followed, or None if that is nowhere inside the trial."""
        try:
            return self.follow(path)
        except LinkLeaves:
            return None

    def follow(self, path: str) -> str | None:
        """As `target`, but None means that nothing is there: a link that leaves the trial raises."""
        return self._resolve(path, follow_last=True)

    def _text(self, path: str, encoding: str | None, limit: int) -> Iterator[str]:
        """Every check gets a file's text from here."""
        with self._open(path, limit) as file:
            document = self._document(path, file)
            for piece in plain_text.decode(path, file, encoding) if document is None else [document]:
                yield piece
                self._checkpoint()

    def _document(self, path: str, file: BinaryIO) -> str | None:
        """The text of a PDF, Word, Excel or PowerPoint file. None for any other."""
        start = file.read(1024)
        file.seek(0)
        if not contents.may_be_document(start, path) or not contents.is_document(data := self.read_bytes(path), path):
            return None
        if self._last_document[0] != data:
            try:
                self._last_document[:] = data, contents.document_text(data, path, self._checkpoint)
            except contents.UnreadableError as error:
                raise Unmeasured("unsupported", f"{path} {error}") from None
        text: str = self._last_document[1]
        if not text and contents.kind_of(data) == "pdf":
            raise plain_text.NoText(f"{path} has no text: its pages are pictures, or blank")
        return text

    @contextlib.contextmanager
    def _open(self, path: str, limit: int) -> Iterator[BinaryIO]:
        self._checkpoint()
        real = self._file(path if path.startswith(_ROOTS) and self.target(path) else paths.normalize(path))
        if real is None:
            raise FileNotFoundError(path)
        source = self._read(real)
        with io.BytesIO(source) if isinstance(source, bytes) else source as file:
            size = file.seek(0, io.SEEK_END)
            if size > limit:
                message = f"{path} has {size / 1e6:,.1f} MB, over this check's size limit of {limit / 1e6:,.0f} MB"
                raise Unmeasured("unsupported", message)
            file.seek(0)
            yield file

    def _file(self, path: str) -> str | None:
        real = self.follow(path)
        return real if real and self.entries[real].kind == "file" else None

    def _expand(self, pattern: str, survey: Survey) -> None:
        hidden = [prefix for prefix in self.own if not paths.covers(prefix, pattern)]
        folders = [[path for path in paths.lineage(pattern) if not paths.is_glob(path)][-1]]
        matched: set[str] = set()
        followed: set[str] = set()
        # Each link to a folder is entered once, and adds only what no other name has matched.
        for folder in folders:
            self._checkpoint()
            with _noted_in(survey):
                for path, real in self._paths_under(folder):
                    if any(paths.covers(prefix, path) for prefix in hidden):
                        continue
                    if real not in matched and paths.matches(pattern, path):
                        matched.add(real)
                        survey.found.append(path)
                    if self.entries[real].kind == "link" and real not in followed and _reaches_under(pattern, path):
                        followed.add(real)
                        folders.append(path)

    def _paths_under(self, folder: str) -> list[tuple[str, str]]:
        """Each as it is reached through `folder`, and where it really is."""
        real = self._resolve(folder, follow_last=True, as_folder=True)
        if real is None or self.entries[real].kind != "folder":
            return []
        old, new = (path if path in _ROOTS else f"{path}/" for path in (real, folder))
        return [(new + path[len(old) :], path) for path in self.entries if path.startswith(old) and path != old]

    def _resolve(self, path: str, *, follow_last: bool, as_folder: bool = False, hops: int = 0) -> str | None:
        root, segments = paths.split(path)
        here = f"{root}:"
        for index, segment in enumerate(segments):
            here = here + segment if here in _ROOTS else f"{here}/{segment}"
            if here not in self.entries:
                here = self._spellings.get(unicodedata.normalize("NFC", here), here)
            entry, goes_on = self.entries.get(here), index + 1 < len(segments)
            if entry is None:
                return None
            if entry.kind == "link" and (follow_last or goes_on):
                if entry.content is None and not (entry.to_file and (goes_on or as_folder)):
                    raise LinkLeaves(here)
                if entry.content is None or hops >= _MAX_LINK_HOPS:
                    return None
                linked = self._resolve(entry.content, follow_last=True, as_folder=goes_on or as_folder, hops=hops + 1)
                if linked is None:
                    return None
                here = linked
        return here


def heeding(files: Files, checkpoint: Callable[[], None]) -> Files:
    """The same files, with `checkpoint` called between reads. It raises to end them."""
    view = copy.copy(files)
    view._checkpoint = checkpoint
    return view


@contextlib.contextmanager
def _noted_in(survey: Survey) -> Iterator[None]:
    try:
        yield
    except LinkLeaves as gap:
        survey.gaps.append(gap)


def _reaches_under(pattern: str, path: str) -> bool:
    """Say whether the glob could match something under `path`."""
    if re.search(r"\{[^}]*/", pattern):  # Its segments cannot be told apart.
        return True
    above = paths.lineage(pattern)[1 : None if pattern.endswith("**") else -1]
    return any(paths.matches(prefix, path) for prefix in above)


# As the first release named it.
Entry = FileEntry
