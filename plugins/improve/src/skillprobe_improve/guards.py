"""Did the rewrite break a case that passed? One failure raises the question, and fresh pairs of trials answer it."""

from collections.abc import Sequence

from msgspec import Struct

from skillprobe_improve.cases import Case, Texts
from skillprobe_improve.journal import Measurement
from skillprobe_improve.lab import OUTAGES, Lab, Request

MOST_PAIRS = 7
_LEAD = 5
"""By this many passes the original must lead. Two equal texts get there less than once in 150 times."""


class GuardFindings(Struct):
    broken: list[Case] = []
    doubtful: list[Case] = []
    """Errors hide whether these broke."""
    unchecked: list[Case] = []
    """These cannot be measured with the original either."""


def is_suspect(before: Sequence[Measurement], after: Sequence[Measurement]) -> bool:
    """Whether the trials at hand call for a closer look. With none of the original, it is taken to pass."""
    was = sum(item.passed is not False for item in before) / len(before) if before else 1
    now = sum(item.passed is True for item in after) / len(after)
    return now <= 0.5 and now < was


def examine(lab: Lab, suspects: Sequence[Case], original: Texts, rewrite: Texts) -> GuardFindings:
    """Stops at the first case that broke, since one is enough."""
    found = GuardFindings()
    for case in suspects:
        if not found.broken and case.sees(original) != case.sees(rewrite):
            lab.backend.say(f"Checking whether the rewrite breaks: {case.name}")
            _examine_one(lab, case, original, rewrite, found)
    return found


def _examine_one(lab: Lab, case: Case, original: Texts, rewrite: Texts, found: GuardFindings) -> None:
    surely = at_most = 0
    can_be_measured = False
    for number in range(1, MOST_PAIRS + 1):
        before, after = lab.measure([Request(case, texts, f"guard-{number}") for texts in (original, rewrite)])
        can_be_measured |= before.passed is not None
        surely += (before.passed is True) - (after.passed is not False)
        at_most += (before.passed is True or before.reason in OUTAGES) - (after.passed is True)
        if surely >= _LEAD:
            return found.broken.append(case)
        if at_most + MOST_PAIRS - number < _LEAD or (number > 1 and at_most <= 0):
            return None if can_be_measured else found.unchecked.append(case)
    return found.doubtful.append(case)
