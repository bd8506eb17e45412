"""Regular expressions as JavaScript reads them, run with a time limit."""

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from skillprobe_schema.problems import Unmeasured

if TYPE_CHECKING:
    import regex

T = TypeVar("T")

TIMEOUT_SECONDS = 5
# The engine unrolls counted repeats when it compiles, so `(a{9999}){9999}` would exhaust memory.
MAX_UNROLLED_SIZE = 100_000

# The rare flags are left out, so that `/api/id` and `/x/y` are paths.
_LITERAL = re.compile(r"/(.+)/([gimsu]*)", re.DOTALL)
_ESCAPE = r"\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|[upP]\{[^}]*\}|k<\w+>|c[A-Za-z]|[1-9][0-9]?|.)"
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?[ims]*(?:-[ims]+)?[:)]|\{{[0-9]+(?:,[0-9]*)?\}}|.",
    re.DOTALL,
)
_CLASS_TOKEN = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_BREAKS = r"\n\r\u2028\u2029"
_WORD = "A-Za-z0-9_"
_SPACE = rf"\t\v\f\ufeff\p{{Zs}}{_BREAKS}"
_CLASSES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\w": _WORD,
    r"\W": r"\x00-/:-@\[-^`{-\U0010ffff",
    r"\s": _SPACE,
    r"\S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e\u2060-\u2fff"
    r"\u3001-\ufefe\uff00-\U0010ffff",
}
# JavaScript reads `\A` as a letter and other engines as an anchor, so either reading would mislead someone.
_FOREIGN_ESCAPE = re.compile(r"\\(?![bBdDsSwWfnrtvux])[A-Za-z]")
_ATOMS = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\s": f"[{_SPACE}]",
    r"\S": f"[^{_SPACE}]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "[^]": r"[\s\S]",
    "[]": "(?!)",
    "{": r"\{",
}


def search(pattern: str, text: str) -> str | None:
    """The first match of a typed pattern, or None. Raises `Unmeasured` past the time limit."""
    found = run_bounded(compile_typed(pattern).search, text, pattern)
    return found[0] if found else None


def run_bounded(operation: Callable[..., T], text: str, pattern: str) -> T:
    try:
        return operation(text, timeout=TIMEOUT_SECONDS, concurrent=True)
    except TimeoutError:
        message = f"the pattern `{pattern}` ran past the limit of {TIMEOUT_SECONDS} s. Avoid nested repeats."
        raise Unmeasured("check_crashed", message) from None


def compile_typed(pattern: str) -> "regex.Pattern[str]":
    """Compile a pattern from a scenario, where `/text/i` carries flags but `/usr/bin/` is just a path."""
    literal = _LITERAL.fullmatch(pattern)
    if literal and len(set(literal[2])) == len(literal[2]) and not re.search(r"(?<!\\)/", literal[1]):
        body, flags = literal.groups()
        if flags or body.startswith("^") or body.endswith("$"):
            return compile_js(body, flags)
    return compile_js(pattern)


def advise(pattern: str) -> str | None:
    if re.fullmatch(r"/(?!\^)[^/]*[\\|*+(\[][^/]*(?<!\$)/", pattern):
        return f"the slashes of `{pattern}` are matched as text. Drop them if they only mark a regex."
    if "\b" in pattern:
        return r"inside double quotes `\b` is a backspace, not a word boundary. Use single quotes."
    return None


@functools.lru_cache(maxsize=1024)
def compile_js(pattern: str, flags: str = "") -> "regex.Pattern[str]":
    """Compile as `new RegExp(pattern, flags)` would. Raises ValueError for a pattern that is not valid."""
    import regex

    try:
        return regex.compile(_translate(pattern, set(flags)), regex.V0 | (regex.IGNORECASE if "i" in flags else 0))
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"`{pattern[:200]}` is not a valid regex: {getattr(error, 'msg', error)}") from None


def _translate(pattern: str, flags: set[str]) -> str:
    pieces = []
    outer: list[tuple[set[str], int]] = []
    size = last_size = 0
    for token in _TOKEN.findall(pattern):
        if token[0] == "(":
            if not token.endswith(")"):
                outer.append((flags, size))
            added, _, removed = token[2:-1].partition("-")
            flags = (flags | set(added)) - set(removed)
        elif token == ")" and outer:
            flags, start = outer.pop()
            last_size = size - start
        elif token[0] == "{" and len(token) > 1:
            size += last_size * max(int(token[1:-1].partition(",")[0]) - 1, 0)
        else:
            size, last_size = size + 1, 1
        if size > MAX_UNROLLED_SIZE:
            raise ValueError(f"with its repeats written out it is over the limit of {MAX_UNROLLED_SIZE:,} items")
        pieces.append(_translate_token(token, flags))
    return "".join(pieces)


def _translate_token(token: str, flags: set[str]) -> str:
    if token in _ATOMS:
        return _ATOMS[token]
    if token == ".":
        return r"[\s\S]" if "s" in flags else f"[^{_BREAKS}]"
    if token == "^":
        return f"(?<![^{_BREAKS}])" if "m" in flags else r"\A"
    if token == "$":
        return f"(?![^{_BREAKS}])" if "m" in flags else r"\Z"
    if token[0] == "[" and len(token) > 1:
        return _translate_class(_CLASS_TOKEN.findall(token[1:-1]))
    if reference := re.fullmatch(r"\\(?:k<(\w+)>|([1-9][0-9]?))", token):
        # A group that took no part matches the empty text.
        group = reference[1] or reference[2]
        return rf"(?({group})\g<{group}>)"
    return token if token == "[" else _translate_escape(token)


def _translate_class(members: list[str]) -> str:
    pieces = []
    for before, member, after in zip(["", *members], members, [*members[1:], ""], strict=False):
        is_plain_hyphen = member == "-" and (before in _CLASSES or after in _CLASSES)
        pieces.append(r"\-" if is_plain_hyphen else _CLASSES.get(member) or _translate_escape(member))
    return f"[{''.join(pieces)}]"


def _translate_escape(token: str) -> str:
    if token == "[":
        return r"\["
    if token.startswith(r"\u{"):
        return f"\\U{int(token[3:-1], 16):08x}"
    if token.startswith(r"\u") and len(token) == 12:
        return bytes.fromhex(token.replace(r"\u", "")).decode("utf-16-be")
    if _FOREIGN_ESCAPE.fullmatch(token):
        raise ValueError(rf"JavaScript has no `{token}`. Write `^` and `$` for the ends, and `\\` for a backslash.")
    if token.startswith(r"\c") and len(token) == 3:
        return f"\\x{ord(token[2]) % 32:02x}"
    return token
