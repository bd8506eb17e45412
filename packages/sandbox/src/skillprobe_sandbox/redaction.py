"""Replace secrets with their names, in text and in files."""

import base64
import contextlib
import json
import mmap
import re
import stat
import urllib.parse
from collections.abc import Iterator, Mapping
from pathlib import Path

from skillprobe_sandbox.permissions import granted, scan

_LONE_SURROGATE = re.compile("[\ud800-\udc7f\udd00-\udfff]")

MIN_SECRET_LENGTH = 6
"""A shorter value, such as `1` or `true`, is too common to be replaced wherever it occurs."""


class Redactor:
    """Hides each secret as typed, and as JSON, a URL or base64 would spell it."""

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
            return any(view.find(spelling) >= 0 for spelling in self._labels)


def _spellings(secret: str) -> Iterator[str]:
    raw = secret.encode("utf-8", "surrogateescape")
    yield from (secret, secret.strip(), json.dumps(secret)[1:-1], urllib.parse.quote(raw, safe=""))
    # The lines of a key file may be shown apart, or numbered.
    yield from (line.strip() for line in secret.splitlines() if len(line.strip()) >= 16)
    for offset, skipped in enumerate((0, 2, 3)):
        # Only the characters that do not depend on the bytes before and after the secret.
        yield base64.b64encode(bytes(offset) + raw).decode()[skipped : (offset + len(raw)) * 4 // 3]
