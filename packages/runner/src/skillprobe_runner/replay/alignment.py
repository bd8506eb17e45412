"""Find which line of one text stands for which line of another. This pairs lines, and excuses no difference."""

import re
from collections import Counter, deque
from collections.abc import Callable, Sequence

_WORD_WITH_A_DIGIT = re.compile(r"\b[^\W\d]*\d\w*")
_PLAIN_WORD = re.compile(r"\b[^\W\d]{3,}\b")
_RECORD = re.compile(r"\{[^{}]*\}")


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


def changed_lines(recorded: str, today: str) -> list[tuple[str, str | None]]:
    """Each recorded line that reads differently today, with today's: None if it is gone, or cannot be told."""
    today = _with_records_in_order(recorded, today)
    old, new = recorded.split("\n"), today.split("\n")
    pairs = [(line, None if at is None else new[at]) for line, at in zip(old, pair_lines(old, new), strict=True)]
    changed = [(line, now) for line, now in pairs if now != line]
    if not _is_shuffled(recorded, today):
        return changed
    # Its place no longer says which item a value belongs to, so only the words on its own line can.
    shapes = Counter(map(shape, old))
    return [
        (line, now if shapes[shape(line)] == 1 and shape(now or "") == shape(line) else None) for line, now in changed
    ]


def _with_records_in_order(recorded: str, today: str) -> str:
    """Today's text with each `{...}` moved to where the one of its shape was, as in a list that is sorted by id."""
    old, new = _RECORD.findall(recorded), _RECORD.findall(today)
    if Counter(map(shape, old)) != Counter(map(shape, new)):
        return today
    in_order = iter(new[at] for at in pair_lines(old, new) if at is not None)
    return _RECORD.sub(lambda found: next(in_order), today)


def _is_shuffled(recorded: str, today: str) -> bool:
    old, new = (Counter(_PLAIN_WORD.findall(text)) for text in (recorded, today))
    then, now = ([word for word in words if old[word] == new[word] == 1] for words in (old, new))
    return then != now
