"""A measured share, with how sure it is."""

import math
from fractions import Fraction

from msgspec import Struct

Z_95 = 1.959963984540054


class Rate(Struct, frozen=True):
    """A measured share, with how sure it is."""

    hits: int
    """How many held."""
    total: int
    """How many were measured."""
    value: float | None
    """`hits` over `total`. Like the interval, it is None when nothing was measured."""
    low: float | None
    """The lower end of Wilson's 95% interval."""
    high: float | None
    """The upper end of that interval."""


def rate(hits: int, total: int) -> Rate:
    if not total:
        return Rate(0, 0, None, None, None)
    share, z2 = hits / total, Z_95**2
    centre = (share + z2 / (2 * total)) / (1 + z2 / total)
    spread = Z_95 * math.sqrt(share * (1 - share) / total + z2 / (4 * total**2)) / (1 + z2 / total)
    return Rate(hits, total, share, round(max(centre - spread, 0), 6), round(min(centre + spread, 1), 6))


def exact(number: float) -> Fraction:
    """The number as it was typed: 0.7 of 10 is 7, whatever floating point makes of it."""
    return Fraction(str(number))
