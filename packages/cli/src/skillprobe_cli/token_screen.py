"""Take the token out of what `claude setup-token` draws."""

import re

_ESCAPE = rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]"
_PREFIX = re.compile((rb"(?:\s|%s)*" % _ESCAPE).join([b"s", b"k", b"-", b"a", b"n", b"t", b"-", b"[a-z]"]))
_MOVE_RIGHT = rb"\x1b\[\d*[CG]"
_TOKEN = re.compile(rb"sk-ant-[a-z]+\d*-[\w-]{16,}")


class TokenScreen:
    """Shows everything up to the token, and nothing from there on.

    How a token ends can only be told afterwards, but every one starts alike. That start is no secret, so no output
    need be held back in case a read has split it.
    """

    def __init__(self) -> None:
        self._output = b""
        self._start: int | None = None

    def visible_part(self, output: bytes) -> bytes:
        shown = len(self._output)
        self._output += output
        if self._start is None and (found := _PREFIX.search(self._output)):
            self._start = found.start()
        return self._output[shown : self._start]

    def offers_retry(self) -> bool:
        """Say whether the program refused a code, after which it waits for a key for ever."""
        return _plain(self._output).split()[-3:] == [b"Enter", b"to", b"retry"]

    def token(self) -> str | None:
        """Return the last whole token: a terminal UI may draw it more than once."""
        if self._start is None:
            return None
        lines = [line.strip() for line in _plain(self._output[self._start :]).split(b"\n")]
        starts = [(row, line.index(b"sk-ant-")) for row, line in enumerate(lines) if b"sk-ant-" in line]
        drawn = (_TOKEN.match(_unwrapped(lines[row][column:], lines[row + 1 :])) for row, column in reversed(starts))
        return next((found[0].decode() for found in drawn if found), None)


def _plain(drawn: bytes) -> bytes:
    return re.sub(_ESCAPE, b"", re.sub(_MOVE_RIGHT, b" ", drawn))


def _unwrapped(first: bytes, following: list[bytes]) -> bytes:
    """A wrapped token goes on while its lines are full, and the next holds nothing else."""
    pieces = [first]
    for line in following:
        if len(pieces[-1]) < len(first) or line.startswith(b"sk-ant-") or not re.fullmatch(rb"[\w-]+", line):
            break
        pieces.append(line)
    return b"".join(pieces)
