"""Measure noise: learn from the controls which parts of a text vary, and find where another text departs from them.

Nothing here knows what a date or a process id looks like. A part is free only if the controls disagree on it, and a
number that varies must still lie near their values.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal

from skillprobe_runner.replay.alignment import pair_lines, shape

Place = tuple[object, ...]
"""A line, then ever smaller parts of it."""
Departures = dict[Place, bool]
"""For each place, whether the departure is slight, so that it takes more runs to rule out chance."""

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_SPLITTERS = (re.compile(r"\S+"), re.compile(r"[^\W_]+(?:\.\d[^\W_]*)*|\S"))
_USUAL_SPREADS, _POSSIBLE_SPREADS = 5, 100
_ID_LENGTH = 8


def departures(controls: Sequence[str], text: str) -> Departures:
    if text in controls:
        return {}
    samples, lines = [control.split("\n") for control in controls], text.split("\n")
    pairings, partners = [pair_lines(samples[0], sample) for sample in samples], pair_lines(samples[0], lines)
    found: Departures = {}
    for index, (own, *theirs) in enumerate(zip(partners, *pairings, strict=True)):
        values = [sample[position] for sample, position in zip(samples, theirs, strict=True) if position is not None]
        if len(values) < len(samples):
            continue  # Not every control has this line.
        if own is None:
            found[index, "missing"] = False
        elif differing := dict(_in_value(values, lines[own], (index,))):
            found |= differing
        elif set(theirs) == {index} and own != index:
            found[index, "order"] = True
    further = [lines[position] for position in set(range(len(lines))) - set(partners)]
    if len({len(sample) for sample in samples}) == 1:
        found |= {("further",): False} if further else {}
    else:
        counts = [Counter(map(shape, sample)) for sample in samples]
        is_new_kind = any(len({count[shape(line)] for count in counts}) == 1 for line in further)
        found |= {("further",): True} if is_new_kind else {}
    return found


def without_noise(controls: Sequence[str], text: str) -> str:
    """The text with the first control's line in place of each that differs from it only by noise."""
    base, lines = controls[0].split("\n"), text.split("\n")
    departed = {place[0] for place in departures(controls, text)}
    for index, position in enumerate(pair_lines(base, lines)):
        if position is not None and index not in departed:
            lines[position] = base[index]
    return text if lines == base else "\n".join(lines)


def is_shared(place: Place, others: Departures) -> bool:
    """Whether another run departs at this place too, at a part of it, or at the whole that it is a part of."""
    return any(place[: len(other)] == other[: len(place)] for other in others)


def _in_value(controls: Sequence[str], value: str, place: Place, depth: int = 0) -> Iterator[tuple[Place, bool]]:
    """Compare a line by its fields, a field by its words, and a word by its numbers."""
    if value in controls:
        return
    if depth == len(_SPLITTERS):
        yield from _in_word(controls, value, place)
        return
    split, parts = [_SPLITTERS[depth].findall(control) for control in controls], _SPLITTERS[depth].findall(value)
    is_steady = len(set(controls)) == 1
    if {len(own) for own in split} == {len(parts)} and not (is_steady and split[0] == parts):
        is_shuffled = sorted(map(shape, split[0])) == sorted(map(shape, parts))
        for index, (part, *theirs) in enumerate(zip(parts, *split, strict=True)):
            is_moved = is_shuffled and (sorted(split[0]) == sorted(parts) or shape(part) != shape(theirs[0]))
            inner = _in_value(theirs, part, (*place, index), depth + 1)
            yield from ((spot, is_slight or is_moved) for spot, is_slight in inner)
    elif len({len(own) for own in split}) == 1:
        yield place, not is_steady
    elif not (_keeps_opening(split, parts) and _keeps_opening([own[::-1] for own in split], parts[::-1])):
        yield place, True


def _keeps_opening(controls: Sequence[Sequence[str]], parts: Sequence[str]) -> bool:
    """Where the controls differ in length, only the parts that they all start with are fixed."""
    for index, theirs in enumerate(zip(*controls, strict=False)):
        if len(set(theirs)) > 1:
            break
        if parts[index : index + 1] != [theirs[0]]:
            return False
    return True


def _in_word(controls: Sequence[str], word: str, place: Place) -> Iterator[tuple[Place, bool]]:
    frames, lengths = {_NUMBER.sub("0", control) for control in controls}, set(map(len, controls))
    if frames == {_NUMBER.sub("0", word)}:
        for index, (number, *theirs) in enumerate(zip(*map(_NUMBER.findall, (word, *controls)), strict=True)):
            yield from _in_number([Decimal(item) for item in theirs], number, (*place, index), number in theirs)
    elif len(frames) == 1:
        yield place, len(set(controls)) > 1
    elif len(lengths) == 1 and len(word) not in lengths and min(lengths) >= _ID_LENGTH:
        yield place, True


def _in_number(controls: Sequence[Decimal], typed: str, place: Place, is_seen: bool) -> Iterator[tuple[Place, bool]]:
    low, high, number = min(controls), max(controls), Decimal(typed)
    gap, step = max(low - number, number - high, Decimal(0)), Decimal(10) ** -len(typed.partition(".")[2])
    if low == high and not is_seen:
        # A measurement that is rounded may stay on one value for a while, and then move by a step or two.
        yield place, 0 < gap <= 2 * step
    elif gap > _USUAL_SPREADS * (high - low):
        yield place, gap <= _POSSIBLE_SPREADS * (high - low)
