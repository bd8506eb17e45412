"""Is a rewrite better? An exact test over cases, and the interval that goes with it.

The case is the unit of evidence. Repeats only sharpen each case's difference: counted as evidence themselves, they
would make a win of any rewrite that happens to suit the few cases at hand.
"""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

FALSE_WINS = Fraction(1, 20)


class Gain(Struct, frozen=True):
    mean: float
    low: float
    high: float

    @property
    def is_win(self) -> bool:
        return self.low > 0


def allowed_risk(earlier_uses: int) -> Fraction:
    """The chance of a false win. It halves with each use of the same cases, so that trying again is no way to win."""
    return FALSE_WINS / (1 << earlier_uses)


def fewest_gains(risk: Fraction) -> int:
    """How many cases must get better, with none worse, before chance is ruled out."""
    return next(number for number in itertools.count(1) if Fraction(1, 2**number) <= risk)


def gain(differences: Sequence[Fraction], risk: Fraction) -> Gain:
    """The mean of the cases' differences. Each bound is wrong with a chance of `risk`.

    If the texts are equally good, each difference could as well have had the other sign. The interval is that sign-flip
    test turned round (Hartigan's typical values), so its lower bound is above zero just when the test finds a gain.
    """
    mean = float(sum(differences) / len(differences))
    rank = math.floor(risk * 2 ** len(differences))
    if not rank:
        return Gain(mean, -1.0, 1.0)
    means = _subset_means(differences)
    low, high = _at_rank(sorted(means.items()), rank), _at_rank(sorted(means.items(), reverse=True), rank)
    # Cases that all agree would give an interval of no width, though this share of others could have gone unseen.
    # Widening by it never moves a lower bound across zero.
    unseen = 1 - float(risk) ** (1 / len(differences))
    low = min(low, mean - unseen * (mean if mean > 0 else 1 + mean))
    high = max(high, mean + unseen * (-mean if mean < 0 else 1 - mean))
    return Gain(mean, low, high)


def _subset_means(differences: Sequence[Fraction]) -> Counter[float]:
    """How many of the non-empty subsets have each mean, counted by size and sum rather than one by one."""
    scale = math.lcm(*(item.denominator for item in differences))
    subsets = Counter({(0, 0): 1})
    for value in (int(item * scale) for item in differences):
        for (size, total), ways in list(subsets.items()):
            subsets[size + 1, total + value] += ways
    means: Counter[float] = Counter()
    for (size, total), ways in subsets.items():
        if size:
            means[total / (size * scale)] += ways
    return means


def _at_rank(counted: Sequence[tuple[float, int]], rank: int) -> float:
    passed = itertools.accumulate(ways for _, ways in counted)
    return next(value for (value, _), number in zip(counted, passed, strict=True) if number >= rank)
