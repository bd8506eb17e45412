"""The files under a path as a trial gets them: links followed, and each with its digest and its executable bit."""

import functools
import hashlib
import stat
from pathlib import Path

from msgspec import Struct

from skillprobe_runner.collect import fixture_exclusions
from skillprobe_sandbox.copying import walk
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest

_MAX_TEXT_BYTES = 20_000_000


class File(Struct, frozen=True):
    path: Path
    """Where it really is."""
    digest: str
    """Of its bytes."""
    executable: bool

    @property
    def mark(self) -> str:
        return self.digest + "+x" * self.executable

    @property
    def text_digest(self) -> str:
        """The same for a text file whichever line endings git checked it out with."""
        return _text_digest(self.path, self.digest)


def files_under(source: Path, exclude: frozenset[Path] = frozenset()) -> dict[str, File]:
    """By relative name, which is empty if `source` is itself a file."""
    files = {}
    for name, real in walk(source, exclude):
        try:
            status = real.stat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(status.st_mode):
            mark = _file_digest(real, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
            files[name] = File(real, mark, bool(status.st_mode & stat.S_IXUSR))
    return files


def empty_folders(source: Path, exclude: frozenset[Path]) -> list[str]:
    entries = dict(walk(source, exclude))
    filled = {name.rpartition("/")[0] for name in entries if name}
    return [name for name, real in entries.items() if name not in filled and real.is_dir()]


def copied_files(scenario: Scenario) -> dict[str, File]:
    """Those that the fixture copies in, by their `ws:` or `home:` paths."""
    return {
        fixture_name(to, name): file
        for source, to in scenario.fixture.copies
        for name, file in files_under(source, fixture_exclusions(source, scenario)).items()
    }


def fixture_name(copied_to: str, relative_name: str) -> str:
    return f"{copied_to}/{relative_name}".replace(":/", ":", 1).removesuffix("/")


def spelled_files(scenario: Scenario) -> dict[str, str]:
    """The digests of the fixture's files that are spelled out in the scenario."""
    return {name: digest(text.encode()) for name, text in scenario.fixture.files.items()}


@functools.lru_cache(maxsize=100_000)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@functools.lru_cache(maxsize=100_000)
def _text_digest(path: Path, of_bytes: str) -> str:
    if path.stat().st_size > _MAX_TEXT_BYTES:
        return of_bytes
    data = path.read_bytes()
    return of_bytes if b"\0" in data else digest(data.replace(b"\r\n", b"\n"))  # As git tells text from binary.
