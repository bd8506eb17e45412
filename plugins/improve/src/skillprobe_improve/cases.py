"""The cases, and their one split into those that the search sees and those that are sealed."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skillprobe_improve.paired import allowed_risk, fewest_gains

Part = Literal["description", "body"]
Texts = dict[str, str]
"""One version of the skill: the text of each part that may change."""

Kind = Literal["fires", "quiet", "scenario", "rival"]
"""A query that should fire the skill, one that should not, a scenario, or a query that belongs to another skill."""

ADVISED_CASES = 20
_FULL_SEAL = 14
_MOST_SEALED = 40
_MOST_SEARCHED = 20


class Case(Struct, frozen=True):
    id: str
    name: str
    kind: Kind
    key: str
    """A digest of what it asks, by which it is known again under another name."""

    @property
    def part(self) -> Part:
        """The part that it measures."""
        return "body" if self.kind == "scenario" else "description"

    def sees(self, texts: Texts) -> tuple[str | None, ...]:
        """All that can bear on its result. A query ends before the model is shown the body."""
        return texts.get("description"), texts.get("body") if self.kind == "scenario" else None


class Exposure(Struct):
    """What earlier searches have done with one skill's cases, by their keys."""

    version: int = 1
    searched: set[str] = set()
    opened: dict[str, int] = {}
    """How many rewrites each has judged."""

    def uses_of(self, sealed: Sequence[Case]) -> int:
        return max((self.opened.get(case.key, 0) for case in sealed), default=0)


class Split(Struct, frozen=True):
    searched: list[Case]
    sealed: list[Case]
    guards: list[Case]
    """Further cases, which give no score but must not break."""
    earlier_uses: int = 0

    @property
    def gains_needed(self) -> int:
        return fewest_gains(allowed_risk(self.earlier_uses))

    @property
    def can_tell(self) -> bool:
        """A description fires too seldom or too often, so only one kind of query can be counted on to get better."""
        kinds = Counter(case.kind for case in self.sealed)
        return max(kinds["fires"], kinds["quiet"]) + kinds["scenario"] >= self.gains_needed

    @property
    def cases_needed(self) -> int:
        """If as many queries should fire as should not, where there are both."""
        fewest = cases_needed(self.earlier_uses)
        has_both = {"fires", "quiet"} <= {case.kind for case in (*self.searched, *self.sealed)}
        return max(fewest, 2 * (self.gains_needed + 1)) if has_both else fewest


def split(cases: Sequence[Case], guards: Sequence[Case], exposure: Exposure) -> Split:
    """Each kind is divided alike. The same cases give the same split, and new ones are sealed first."""
    places: dict[Case, float] = {}
    for kind in {case.kind for case in cases}:
        alike = [case for case in cases if case.kind == kind]
        alike.sort(key=lambda c: (c.key in exposure.searched, exposure.opened.get(c.key, 0), c.key, c.id))
        places |= {case: (index + 0.5) / len(alike) for index, case in enumerate(alike)}
    ordered, size = sorted(cases, key=lambda case: (places[case], case.kind)), sealed_size(len(cases))
    chosen = set(ordered[:size])
    gains = fewest_gains(allowed_risk(exposure.uses_of(ordered[:size])))
    for kind in {case.kind for case in cases}:  # Where it can be done, mending one kind is enough to win.
        alike = [case for case in ordered if case.kind == kind]
        chosen.update(alike[:gains] if min(len(alike) - 1, size) >= gains else ())
    sealed, rest = [case for case in ordered if case in chosen], [case for case in ordered if case not in chosen]
    return Split(rest[-_MOST_SEARCHED:], sealed, [*rest[:-_MOST_SEARCHED], *guards], exposure.uses_of(sealed))


def sealed_size(cases: int) -> int:
    """70% of a small set, since cases that already pass can show no gain. Half of a large one."""
    return min(max(min(cases * 7 // 10, _FULL_SEAL), cases // 2), _MOST_SEALED)


def cases_needed(earlier_uses: int) -> int:
    gains = min(fewest_gains(allowed_risk(earlier_uses)), _MOST_SEALED)
    return next(number for number in itertools.count(1) if sealed_size(number) >= gains)
