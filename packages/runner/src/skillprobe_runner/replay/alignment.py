"""Find which line of one text stands for which line of another. This pairs lines, and excuses no difference."""

import re
from collections import deque
from collections.abc import Callable, Sequence

_WORD_WITH_A_DIGIT = re.compile(r"\b[^\W\d]*\d\w*")


def shape(line: str) -> str:
    return " ".join(_WORD_WITH_A_DIGIT.sub("0", line).split())


def common_start(one: str, other: str) -> str:
    end = next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(other))
    return one[:end]


def pair_lines(lines: Sequence[str], others: Sequence[str]) -> list[int | None]:
    """For each line, its place in `others`: the same line, else one of the same shape, else the next left over."""
    partners: list[int | None] = [None] * len(lines)
    likenesses: tuple[Callable[[str], str], ...] = (str, shape, lambda line: "")
    for likeness in likenesses:
        taken = set(partners)
        free: dict[str, deque[int]] = {}
        for position in (position for position in range(len(others)) if position not in taken):
            free.setdefault(likeness(others[position]), deque()).append(position)
        for index, line in enumerate(lines):
            if partners[index] is None and (alike := free.get(likeness(line))):
                partners[index] = alike.popleft()
    return partners
