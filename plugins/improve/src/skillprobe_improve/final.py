"""The final test: the original and the winner on the sealed cases, paired and afresh."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

from skillprobe_improve.cases import Case, Texts
from skillprobe_improve.journal import Measurement
from skillprobe_improve.lab import OUTAGES, Lab, Request
from skillprobe_improve.paired import Gain, gain


class Pairs(Struct):
    """One case's trials. Those at the same place were run together."""

    case: Case
    before: list[Measurement] = []
    after: list[Measurement] = []

    @property
    def measured(self) -> list[tuple[bool, bool]]:
        pairs = ((old.passed, new.passed) for old, new in zip(self.before, self.after, strict=True))
        return [(old, new) for old, new in pairs if old is not None and new is not None]

    def difference_if(self, *, errors_favour_rewrite: bool) -> Fraction:
        total = 0
        for old, new in zip(self.before, self.after, strict=True):
            # What stops both sides, such as a missing program, hides nothing of either. An outage may hide a gain.
            if old.passed is None and new.passed is None:
                total += errors_favour_rewrite and new.reason in OUTAGES
            else:
                total += errors_favour_rewrite if new.passed is None else new.passed
                total -= not errors_favour_rewrite if old.passed is None else old.passed
        return Fraction(total, len(self.before))


def requests_for(sealed: Sequence[Case], original: Texts, winner: Texts, repeat: int) -> list[Request]:
    """Each pair side by side, and taking turns to go first, so that a change in the model's day touches both alike."""
    sides = [original, winner]
    return [
        Request(case, texts, f"final-{repeat}")
        for index, case in enumerate(sealed)
        for texts in (sides if (index + repeat) % 2 else sides[::-1])
    ]


def run_pairs(lab: Lab, sealed: Sequence[Case], original: Texts, winner: Texts, repeats: int) -> list[Pairs]:
    """It may stop early for a loss, which cannot make a false win. It never stops early for a win, which could."""
    table = {case: Pairs(case) for case in sealed}
    for repeat in range(1, repeats + 1):
        lab.backend.say(f"Final test on the {len(sealed)} sealed cases: round {repeat} of {repeats}")
        requests = requests_for(sealed, original, winner, repeat)
        for request, result in zip(requests, lab.measure(requests), strict=True):
            (table[request.case].before if request.texts is original else table[request.case].after).append(result)
        if sum(pairs.difference_if(errors_favour_rewrite=True) for pairs in table.values()) <= 0:
            break
    return list(table.values())


def outcome(table: Sequence[Pairs], risk: Fraction) -> Gain | None:
    """None if the verdict depends on how the errors would have gone: they may hide one side's failures.

    A pair with an error is left out of the mean, and the interval takes in every way that it could have gone.
    """
    kept = filter(None, (pairs.measured for pairs in table))
    differences = [Fraction(sum(new - old for old, new in pairs), len(pairs)) for pairs in kept]
    if not differences:
        return None
    found = gain(differences, risk)
    if all(len(pairs.measured) == len(pairs.before) for pairs in table):
        return found
    worst, best = (gain([row.difference_if(errors_favour_rewrite=way) for row in table], risk) for way in (False, True))
    widened = Gain(found.mean, min(found.low, worst.low), max(found.high, best.high))
    return widened if widened.is_win == best.is_win else None
