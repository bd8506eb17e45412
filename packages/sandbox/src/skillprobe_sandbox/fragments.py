"""Find what is left of a secret after a text was cut, wrapped or previewed.

Agents, tools, endpoints and plugins all shorten texts before we see them, so redacting first is not enough.
"""

import re
from collections.abc import Iterator

SHORTEST = 6

_COMMON_START = re.compile(rb"[a-z+]+://|(/[A-Za-z][a-z0-9._-]*)+/|Bearer |sk-(ant-([a-z]+\d\d-)?|proj-)|github_pat_")
"""How many values start, secret or not."""
_OPAQUE = re.compile(rb"[\w+=-]{12}")
_WORDS = re.compile(rb"[A-Z]?[a-z -]+")
_ELLIPSES = (b"...", "…".encode())


class Fragments:
    """A long piece of the secret counts anywhere. A short one counts if it is its start or end, and was cut off."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._common = common.end() if (common := _COMMON_START.match(secret)) else 0
        last = len(secret) - SHORTEST
        # Every piece that counts holds one of these whole, so a text is searched at the speed of `find`.
        self._seeds = [(at, secret[at : at + SHORTEST]) for at in {*range(0, last, SHORTEST), last}]

    def spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        for offset, seed in self._seeds:
            at = data.find(seed)
            while at >= 0:
                shift = at - offset
                first, end = self._grown(data, shift, offset)
                if self._counts(data, shift, first, end):
                    yield shift + first, shift + end
                at = data.find(seed, shift + end - SHORTEST + 1)

    def _grown(self, data: bytes, shift: int, offset: int) -> tuple[int, int]:
        """The part of the secret around `offset` that the data holds, `shift` bytes further on."""
        secret, first, end = self._secret, offset, offset + SHORTEST
        while first and shift + first and data[shift + first - 1] == secret[first - 1]:
            first -= 1
        while end < len(secret) and shift + end < len(data) and data[shift + end] == secret[end]:
            end += 1
        return first, end

    def _counts(self, data: bytes, shift: int, first: int, end: int) -> bool:
        secret = self._secret
        if _OPAQUE.search(secret, max(first, self._common), end):
            return True
        before, after = data[max(shift + first - 3, 0) : shift + first], data[shift + end : shift + end + 3]
        is_start, is_end = first == 0, end == len(secret)
        if (is_start and _is_marked(after)) or (is_end and _is_marked(before)):
            return end > self._common or not after
        is_wrapped = (is_start and not after[:1].isalnum()) or (is_end and not before[-1:].isalnum())
        return is_wrapped and end > self._common and not _WORDS.fullmatch(secret, first, end)


def _is_marked(beside: bytes) -> bool:
    """Whether the text plainly was cut there."""
    return not beside or beside in _ELLIPSES
