"""The two ways in which work stops short of a verdict: bad input, and a trial that could not be measured."""

import difflib
import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

ErrorReason = Literal[
    "auth",
    "rate_limit",
    "provider",
    "timeout",
    "crash",
    "skill_not_loaded",
    "model_changed",
    "judge",
    "check_crashed",
    "unsupported",
    "budget",
    "cassette_missing",
    "cassette_stale",
    "drifted",
    "inconclusive",
    "interrupted",
]
FailReason = Literal["checks", "max_turns", "diverged"]
Reason = ErrorReason | FailReason | Literal["unverified"]
"""Why a trial failed, or could not be measured."""

_NEGATION = re.compile(r"not|never|unused|(do|does|did|is|was)n.?t", re.IGNORECASE)


class Problem(Struct, frozen=True, kw_only=True):
    """Something wrong with what the user typed or saved."""

    severity: Literal["error", "warning"] = "error"
    file: str | None = None
    line: int | None = None
    message: str

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)

    @property
    def located(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message

    def __str__(self) -> str:
        return ": ".join(part for part in (self.place, self.severity, self.message) if part)


class InputError(Exception):
    """Bad usage or input. The command prints the problems and exits 2."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(message=item) if isinstance(item, str) else item for item in problems]
        super().__init__("\n".join(map(str, self.problems)))


class Fault(Struct, frozen=True):
    """Why a trial ended without being decided by its checks."""

    reason: Reason
    """The kind of cause."""
    message: str
    """The cause in words."""


class Unmeasured(Exception):  # noqa: N818 - reads as the verdict it gives
    """Raise this where the answer cannot be known. The trial becomes an `error`, never a pass or a failure."""

    def __init__(self, reason: ErrorReason, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(reason, message)


def nearest(typed: str, valid: Iterable[str]) -> str | None:
    """Return the valid name that `typed` is probably a misspelling of."""
    names = {name.lower(): name for name in valid}
    # `skill_used` and `skill_not_used` look alike, but mean opposite things.
    opposites = [(name.replace("_not_", "_"), name) for name in names if "_not_" in name]
    misleading = {plain if _NEGATION.search(typed) else negated for plain, negated in opposites if plain in names}
    matches = difflib.get_close_matches(typed.lower(), names.keys() - misleading, n=1)
    return names[matches[0]] if matches else None


def suggest(typed: str, valid: Iterable[str]) -> str:
    """Return a sentence that offers the nearest valid name, or all of them when none is near."""
    names = list(valid)
    meant = nearest(typed, names)
    return f"Did you mean `{meant}`?" if meant else f"Use one of: {', '.join(sorted(set(names)))}."
