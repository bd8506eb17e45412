"""How many trials each step may take."""

from skillprobe_improve.cases import Case, Split
from skillprobe_improve.guards import MOST_PAIRS

MOST_REWRITES = 8
MOST_FINALISTS = 3
"""How many rewrites may be tried on the guards."""
FINAL_REPEATS = 3
BATCH = 6
"""A rewrite's trials between two looks at how it is doing."""


def search_repeats(cases: int) -> int:
    return 2 if cases < 12 else 1


def search_trials(split: Split) -> list[Case]:
    """At most: the original, and every rewrite to its end."""
    return split.searched * search_repeats(len(split.searched)) * (1 + MOST_REWRITES)


def final_trials(split: Split, repeats: int) -> list[Case]:
    return split.sealed * 2 * repeats


def kept_back(split: Split, repeats: int) -> list[Case]:
    """The final test, a trial of each guard, and one close look at a case of the dearest kind."""
    dearest = max([*split.sealed, *split.guards], key=lambda case: case.kind == "scenario")
    return [*final_trials(split, repeats), *split.guards, *[dearest] * 2 * MOST_PAIRS]
