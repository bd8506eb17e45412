"""The assertion that holds if one of several does. Grading runs its parts, each in its place among the others."""

from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Check


class AnyOf(Check, frozen=True):
    """At least one of these checks holds. It fails only if all fail. Otherwise it is an `error` if one of them is, or
    else skipped, as with a `judge` when judging is off.
    """

    type = "any_of"
    shorthand = "checks"
    checks: Annotated[tuple[Check, ...], Meta(min_length=1)]
    """Any checks, even another `any_of`. Plain ones go first, then those that ask a model, then commands. None runs
    once one has passed.
    """

    @property
    def runs_commands(self) -> bool:  # type: ignore[override]
        return any(check.runs_commands for check in self.checks)

    @property
    def asks_model(self) -> bool:  # type: ignore[override]
        return any(check.asks_model for check in self.checks)


def single_checks(checks: Iterable[Check]) -> Iterator[Check]:
    """These checks, with each `any_of` replaced by its parts."""
    for check in checks:
        yield from single_checks(check.checks) if isinstance(check, AnyOf) else [check]
