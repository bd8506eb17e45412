"""Find a regex in a text that comes in pieces, with the result that a search of the whole would give."""

import functools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from skillprobe_schema import Unmeasured
from skillprobe_schema.files import MAX_WHOLE
from skillprobe_schema.patterns import compile_typed, run_bounded

if TYPE_CHECKING:
    import regex

_MAX_LINE = 100_000
# Lookarounds, atomic groups and possessive repeats: more text can undo what they have matched.
_NEEDS_WHOLE = re.compile(r"\(\?(?:<?[=!]|>)|[*+?}]\+")


class Hit(NamedTuple):
    number: int
    """Of the line on which the match starts."""
    line: str | None
    """That line, if it is at hand whole. A part of it could end inside a secret."""


def can_stream(pattern: str) -> bool:
    return not _NEEDS_WHOLE.search(re.sub(r"\\.", "_", pattern))


def first_hit(pattern: str, pieces: Iterable[str]) -> Hit | None:
    """Several pieces need a pattern that `can_stream`. Only the text in which a match may have begun is held."""
    window, start, lines_before, is_cut = "", 0, 0, False
    for piece in pieces:
        if window:
            search = functools.partial(_before_the_end(pattern).search, pos=start, partial=True)
            found = run_bounded(search, window, pattern)
            if found and not found.partial:
                return _hit(window + piece, found.start(), lines_before, is_cut=is_cut, is_last=False)
            start = found.start() if found else len(window)
            # From the start of its line if that is near, and at least one character for `^` and `\b` to look at.
            line_break = window.rfind("\n", max(start - _MAX_LINE, 0), start)
            kept = line_break if line_break >= 0 else start - 1 if start > _MAX_LINE else 0
            lines_before += window.count("\n", 0, kept)
            window, start, is_cut = window[kept:], start - kept, is_cut or kept > 0
            if len(window) > MAX_WHOLE:
                limit = f"the size limit of {MAX_WHOLE:,} characters"
                raise Unmeasured("unsupported", f"one match of `{pattern}` could be longer than {limit}")
        window += piece
    found = run_bounded(functools.partial(compile_typed(pattern).search, pos=start), window, pattern)
    return _hit(window, found.start(), lines_before, is_cut=is_cut, is_last=True) if found else None


def _hit(window: str, at: int, lines_before: int, *, is_cut: bool, is_last: bool) -> Hit:
    begin, end = window.rfind("\n", 0, at) + 1, window.find("\n", at)
    is_whole = (begin > 0 or not is_cut) and (end >= 0 or is_last)
    end = len(window) if end < 0 else end
    line = window[begin:end] if is_whole and end - begin <= _MAX_LINE else None
    return Hit(lines_before + window.count("\n", 0, at) + 1, line)


@functools.lru_cache(maxsize=64)
def _before_the_end(pattern: str) -> "regex.Pattern[str]":
    """The pattern, made to give only a partial match wherever its result depends on where the window ends."""
    import regex

    compiled = compile_typed(pattern)
    source = re.sub(r"\(\?a:\\[bB]\)", r"(?:\\Z|\g<0>)", compiled.pattern)
    return regex.compile(rf"(?:{source})[\s\S]", compiled.flags)
