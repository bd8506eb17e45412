"""Carry changed values forward: where a recorded reply quotes a value that is another today, put in today's.

A long value is known for a quotation by itself, and a short one by the words beside it. A bare small number may just
as well be the model's own, so it is carried only where little else could be meant.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from skillprobe_runner.replay.alignment import changed_lines, common_start, shape

_WORD = re.compile(r"[^\W_]+")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_DIGITS = re.compile(r"\d+")
_NAMES_A_PROCESS = re.compile(r"(?:\b(?:kill|killpg|wait|ps|renice|lsof)\b[^;&|\n]*(?:[\s(,='\"]|-- -)|/proc/)\Z")
_BEFORE_AN_ARGUMENT = re.compile(r"(?:\A|(?<!\s-\w)\s|[/=#'\"])\Z")
_AFTER_AN_ARGUMENT = re.compile(r"\Z|[\s/'\";),]")
_COMMAND_FIELDS = ("command", "cmd")
_LONG_NUMBER, _LONG_WORD = 4, 8
_ABBREVIATIONS = (7, 8, 10, 12)
_FEW_CHANGES = 3
_CONTEXT = 200


class UnsafeReplyError(Exception):
    """The reply acts on a recorded value, and it cannot be told what that is today."""

    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.value = value


class _Sighting(Struct, frozen=True):
    """A value in a line that the model was told, and what stands there today: None if that line is gone."""

    source: int
    line: str
    start: int
    end: int
    today: str | None
    is_in_quiet_source: bool = False

    @property
    def value(self) -> str:
        return self.line[self.start : self.end]

    @property
    def is_only_number(self) -> bool:
        return len(_DIGITS.findall(self.line)) == 1

    @property
    def is_whole_field(self) -> bool:
        return not self.line[self.start - 1 : self.start].strip() and not self.line[self.end : self.end + 1].strip()


class _Use(NamedTuple):
    """A value's place in a reply."""

    before: str
    value: str
    after: str
    is_command: bool

    def context_shared_with(self, sighting: _Sighting) -> int | None:
        """How many letters and digits around it are those around the sighting. None if it is part of another word."""
        left = _shared(self.before[::-1], sighting.line[: sighting.start][::-1])
        right = _shared(self.after, sighting.line[sighting.end :])
        is_embedded = (self.before[-1:].isalnum() and not left) or (self.after[:1].isalnum() and not right)
        return None if is_embedded else left + right

    def span_shared_with(self, sighting: _Sighting) -> str:
        """The value, with as much as is spelt the same on either side of it up to a space."""
        left = common_start(self.before[::-1], sighting.line[: sighting.start][::-1])
        right = common_start(self.after, sighting.line[sighting.end :])
        span = re.split(r"\s", left)[0][::-1] + self.value + re.split(r"\s", right)[0]
        return re.sub(r"^\W+|\W+$", "", span.rpartition("}}")[2])


class Carrier:
    def __init__(self, is_given: Callable[[str], bool]) -> None:
        """`is_given` says whether a text stands in the trial's own inputs, and so is as true today as it was."""
        self._is_given = is_given
        self._changed: dict[str, list[_Sighting]] = {}
        self._told: list[str] = []
        self._said: list[str] = []

    def learn(self, recorded: str, today: str) -> None:
        """Note one thing that the model was told, whether or not it differs."""
        self._told.append(recorded)
        changed = changed_lines(recorded, today) if recorded != today else []
        found = [(line, *change) for line, now in changed for change in _changes(line, now)]
        for line, start, end, value in found:
            sighting = _Sighting(len(self._told), line, start, end, value, len(found) <= _FEW_CHANGES)
            self._changed.setdefault(sighting.value, []).append(sighting)

    def in_prose(self, text: str) -> str:
        return self._rewrite(text, acts=False)

    def in_tool_input(self, value: Any, field: str = "command") -> Any:
        """Raises `UnsafeReplyError`."""
        if isinstance(value, dict):
            return {key: self.in_tool_input(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self.in_tool_input(item, field) for item in value]
        if type(value) is int and field.lower().endswith(("id", "port")):
            today = self._rewrite(str(value), acts=True, is_command=True)
            return int(today) if today.isdecimal() else today
        if isinstance(value, str):
            return self._rewrite(value, acts=True, is_command=field in _COMMAND_FIELDS or value.strip().isdecimal())
        return value

    def _rewrite(self, text: str, *, acts: bool, is_command: bool = False) -> str:
        def replace(found: re.Match[str]) -> str:
            before, after = text[max(found.start() - _CONTEXT, 0) : found.start()], text[found.end() :][:_CONTEXT]
            try:
                return self._today(_Use(before, found[0], after, is_command))
            except UnsafeReplyError:
                if acts:
                    raise
                return found[0]

        values = sorted((value for value in self._changed if value in text), key=len, reverse=True)
        rewritten = re.sub("|".join(map(_as_whole_token, values)), replace, text) if values else text
        self._said.append(rewritten)
        return rewritten

    def _today(self, use: _Use) -> str:
        shared = {item: use.context_shared_with(item) for item in self._sightings(use.value)}
        fitting = {item: context for item, context in shared.items() if context is not None}
        if not fitting:
            return use.value
        is_argument = use.is_command and use.value.isdecimal() and _AFTER_AN_ARGUMENT.match(use.after)
        if is_argument and _NAMES_A_PROCESS.search(use.before):
            return _agreed(_best(fitting, lambda item: (item.is_only_number, item.is_whole_field)), use)
        best = _best(fitting, lambda item: (fitting[item], item.source))
        if all(item.today == use.value for item in best):
            return use.value
        span, context = use.span_shared_with(best[0]), fitting[best[0]]
        size = len("".join(_WORD.findall(span)))
        if size >= _LONG_NUMBER and (self._is_given(span) or any(span in said for said in self._said)):
            return use.value
        if _is_quotation(use, best[0], size, context):
            return _agreed(best, use)
        stands_alone = any(item.is_only_number and item.is_in_quiet_source and item.today for item in best)
        if (
            is_argument
            and stands_alone
            and "\n" not in use.before + use.after
            and _BEFORE_AN_ARGUMENT.search(use.before)
        ):
            is_clear = len({item.today for item in fitting}) == 1
            return (
                use.value
                if len(use.value) == 1 and (not is_clear or use.value in "01")
                else _agreed(list(fitting), use)
            )
        return use.value

    def _sightings(self, value: str) -> Iterator[_Sighting]:
        """Every place in which the model was told this value, those where it still stands included."""
        changed = self._changed[value]
        yield from changed
        known = {(item.source, item.line, item.start) for item in changed}
        for source, text in enumerate(self._told, 1):
            for line in (line for line in text.split("\n") if value in line) if value in text else ():
                for found in re.finditer(_as_whole_token(value), line):
                    if (source, line, found.start()) not in known and not self._is_inside_a_change(source, line, found):
                        yield _Sighting(source, line, found.start(), found.end(), value)

    def _is_inside_a_change(self, source: int, line: str, found: re.Match[str]) -> bool:
        word = next(word for word in _WORD.finditer(line) if word.end() > found.start())
        return word[0] != found[0] and any(item.source == source for item in self._changed.get(word[0], ()))


def _is_quotation(use: _Use, sighting: _Sighting, size: int, context: int) -> bool:
    has_digit = bool(_DIGITS.search(use.value))
    if sighting.today is None:
        # Of a line that is gone, only what looks like a handle: the rest may be words that the model knew anyway.
        return has_digit and len(use.value) >= (_LONG_NUMBER if use.value.isdecimal() else _LONG_WORD)
    if has_digit:
        return len(use.value) + context >= _LONG_NUMBER
    return size >= _LONG_WORD or (
        context > 0 and bool(re.match(r"\W*\d", use.after) or re.search(r"\d\W*$", use.before))
    )


def _best(sightings: dict[_Sighting, int], rank: Callable[[_Sighting], tuple[int, int]]) -> list[_Sighting]:
    top = max(map(rank, sightings))
    return [item for item in sightings if rank(item) == top]


def _agreed(sightings: list[_Sighting], use: _Use) -> str:
    today = sightings[0].today
    if today is None or any(item.today != today for item in sightings):
        raise UnsafeReplyError(use.value)
    return today


def _shared(text: str, other: str) -> int:
    count = 0
    for one, two in zip(_TOKEN.finditer(text), _TOKEN.finditer(other), strict=False):
        if one[0].lower() != two[0].lower():
            break
        count += len(one[0])
    return count


def _as_whole_token(value: str) -> str:
    start, end = (r"\d" if character.isdigit() else r"[^\W\d_]" for character in (value[0], value[-1]))
    return rf"(?<!{start}){re.escape(value)}(?!{end})"


def _changes(line: str, now: str | None) -> Iterator[tuple[int, int, str | None]]:
    """The smallest parts of a line that read differently today, each with what it has become."""
    fields, todays = list(re.finditer(r"\S+", line)), (now or "").split()
    same = sum(shape(field[0]) == shape(today) for field, today in zip(fields, todays, strict=False))
    if len(fields) == len(todays) and (2 * same >= len(fields) or len(fields) == 1):
        for field, today in zip(fields, todays, strict=True):
            yield from ((field.start() + a, field.start() + b, new) for a, b, new in _in_field(field[0], today))
    else:
        kept = set(_WORD.findall(now or ""))
        yield from ((word.start(), word.end(), None) for word in _WORD.finditer(line) if word[0] not in kept)


def _in_field(field: str, today: str) -> Iterator[tuple[int, int, str]]:
    old, new = list(_WORD.finditer(field)), list(_WORD.finditer(today))
    if field == today or not old or not new:
        return
    if _WORD.split(field) == _WORD.split(today):
        for word, other in zip(old, new, strict=True):
            yield from ((word.start() + a, word.start() + b, value) for a, b, value in _in_word(word[0], other[0]))
        return
    while min(len(old), len(new)) > 1 and field[: old[1].start()] == today[: new[1].start()]:
        old, new = old[1:], new[1:]
    while min(len(old), len(new)) > 1 and field[old[-2].end() :] == today[new[-2].end() :]:
        old, new = old[:-1], new[:-1]
    # A random token may start or end with a dash or an underscore.
    (start, end), (first, last) = (_widened(text, words) for text, words in ((field, old), (today, new)))
    yield start, end, today[first:last]


def _widened(text: str, words: list[re.Match[str]]) -> tuple[int, int]:
    start, end = words[0].start(), words[-1].end()
    opening, closing = text[:start].rstrip("-_"), text[end:].lstrip("-_")
    return start if opening[-1:].isalnum() else len(opening), end if closing[:1].isalnum() else len(text) - len(closing)


def _in_word(word: str, today: str) -> Iterator[tuple[int, int, str]]:
    if word == today:
        return
    if _DIGITS.split(word) == _DIGITS.split(today):
        pairs = zip(_DIGITS.finditer(word), _DIGITS.findall(today), strict=True)
        yield from ((number.start(), number.end(), new) for number, new in pairs if number[0] != new)
        return
    yield 0, len(word), today
    if len(word) == len(today):  # As a commit is named by the start of its hash.
        yield from ((0, length, today[:length]) for length in _ABBREVIATIONS if length < len(word))
