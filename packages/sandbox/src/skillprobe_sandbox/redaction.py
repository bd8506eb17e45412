"""Replace secrets with their names, in text and in files."""

import base64
import contextlib
import errno
import json
import mmap
import os
import re
import stat
import sys
import urllib.parse
from collections.abc import Iterator, Mapping
from pathlib import Path

from skillprobe_sandbox.fragments import Fragments
from skillprobe_sandbox.permissions import granted, scan

_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_DUMMY_TOKEN = re.compile(rb"skillprobe-dummy-[0-9a-f]+")

MIN_SECRET_LENGTH = 6
"""A shorter value, such as `1` or `true`, is too common to be replaced wherever it occurs."""


class Redactor:
    """Hides each secret as typed, and as JSON, Python, a URL or base64 would spell it."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._labels = {
            spelling.encode("utf-8", "surrogateescape"): f"[redacted:{name}]".encode()
            for name, secret in secrets.items()
            for spelling in _spellings(secret)
            if len(secret) >= MIN_SECRET_LENGTH and len(spelling) >= MIN_SECRET_LENGTH
        }
        longest_first = sorted(self._labels, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, longest_first)) or b"(?!)")

    def text(self, text: str) -> str:
        """The result is always valid Unicode: a byte that a file name could not decode becomes U+FFFD."""
        data = _LONE_SURROGATE.sub("\ufffd", text).encode("utf-8", "surrogateescape")
        return self.data(data).decode("utf-8", "replace")

    def data(self, data: bytes) -> bytes:
        if not any(spelling in data for spelling in self._labels):
            return data
        return self._pattern.sub(lambda found: self._labels[found[0]], data)

    def _wholes(self, data: bytes) -> Iterator[re.Match[bytes]]:
        return self._pattern.finditer(data) if any(spelling in data for spelling in self._labels) else iter(())

    def folder(self, root: Path) -> None:
        """Rewrite every file under `root` that holds a secret. Links are not followed."""
        with contextlib.ExitStack() as restore:
            for entry in scan(root, restore, stat.S_IRWXU) if self._labels else ():
                if entry.is_file(follow_symlinks=False) and entry.stat().st_size:
                    self._rewrite(Path(entry.path))

    def _rewrite(self, path: Path) -> None:
        with granted(path, stat.S_IRUSR):
            if not self._holds_secret(path):
                return
            clean = self.data(path.read_bytes())
        mode = path.stat().st_mode
        # A new file, so that a hard link to one outside the folder is not written through.
        path.unlink()
        path.write_bytes(clean)
        path.chmod(mode)

    def _holds_secret(self, path: Path) -> bool:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as view:
            parts = _written_parts(file.fileno(), len(view))
            return any(view.find(spelling, *part) >= 0 for part in parts for spelling in self._labels)


class OutputRedactor(Redactor):
    """For what is shown or sent on: it also hides what a cut has left of a secret, and the trials' dummy tokens.

    A recording needs `Redactor`, since a replay puts the values back, and a part of one could not be.
    """

    def __init__(self, secrets: Mapping[str, str]) -> None:
        super().__init__(secrets)
        self.has_secrets = bool(self._labels)
        self._fragments = [(Fragments(spelling), label) for spelling, label in self._labels.items()]

    def data(self, data: bytes) -> bytes:
        found = [(start, -end, label) for finder, label in self._fragments for start, end in finder.spans(data)]
        found += [(whole.start(), -whole.end(), b"") for whole in self._wholes(data)]
        kept, done = [], 0
        # Secrets may overlap. Of those that start together, the longest gives its name.
        for start, negated_end, label in sorted(found):
            if start >= done:
                kept += [data[done:start], self._labels.get(data[start:-negated_end], label)]
            done = max(done, -negated_end)
        return _DUMMY_TOKEN.sub(b"[redacted:dummy token]", b"".join([*kept, data[done:]]))


def _written_parts(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    """The start and end of each. To search the holes of a sparse file could take hours."""
    if sys.platform == "win32":
        yield 0, size
        return
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
            end = os.lseek(descriptor, start, os.SEEK_HOLE)
        except OSError as error:
            if error.errno == errno.ENXIO:  # Only a hole is left.
                return
            start, end = end, size
        yield start, end


def _spellings(secret: str) -> Iterator[str]:
    raw = secret.encode("utf-8", "surrogateescape")
    yield from (secret, secret.strip(), json.dumps(secret)[1:-1], urllib.parse.quote(raw, safe=""))
    # Exceptions and lists show a text as `repr` spells it, which depends on the quotes around the secret.
    yield from (repr(secret)[1:-1], repr(f'"{secret}')[2:-1], json.dumps(secret, ensure_ascii=False)[1:-1])
    # The lines of a key file may be shown apart, or numbered.
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= 16)
    for offset, skipped in enumerate((0, 2, 3)):
        # Only the characters that do not depend on the bytes before and after the secret.
        yield base64.b64encode(bytes(offset) + raw).decode()[skipped : (offset + len(raw)) * 4 // 3]
