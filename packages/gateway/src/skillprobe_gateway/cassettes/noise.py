"""Decide whether two texts would read the same to the model, once known noise is set aside.

Each rule is as narrow as it can be. A date counts as noise only if each run printed its own day, so a script
that starts to print the wrong date is noticed.
"""

import difflib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from skillprobe_gateway.cassettes.durations import AGES, UNIT, has_only_aged, without_measured
from skillprobe_schema.patterns import compile_typed, run_bounded

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)}|January|February|March|April|June|July|August|(?:Septem|Octo|Novem|Decem)ber)"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day),? )?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: [AP]M)?"
_ZONE = r"(?:Z| ?[+-]\d\d(?::?\d\d)?\b| (?:UTC|GMT|[A-Z]{1,3}[SDE]T)\b)?"
_MOMENTS = re.compile(
    rf"(?<!\d)(?P<numeric>20\d\d(?P<dash>[-/]?)\d\d(?P=dash)\d\d)(?:[T _-]?(?:{_CLOCK}|\d\d-?\d\d-?\d\d){_ZONE})?(?!\d)"
    rf"|\b{_WEEKDAY}(?P<worded>{_MONTH} +\d\d?|\d\d? {_MONTH})\b(?:,? (?P<year>\d{{4}}))?"
    rf"(?:,? {_CLOCK}{_ZONE}(?: (?P<late_year>\d{{4}}))?{_ZONE})?"
    r"|(?<![\d:])(?P<clock>\d\d:\d\d:\d\d)(?:[.,]\d+)?(?![\d:])"
    r"|(?<![\d.])(?P<epoch>\d{10})(?:\d{3}|\d{6}|\d{9}|\.\d+)?(?!\d)",
    re.ASCII,
)
_VALUES = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\btmp\.?\w{8,10}\b|\b\d{4}[-/]\d\d[-/]\d\d|\b\d\d:\d\d:\d\d\b"
    rf"|(?<![\w.])\d+(?:\.\d+)? ?{UNIT}|\b\d+ \w+ ago\b|\b\d{{8,}}"
)
# In `ls -l`, the owner, the date and a folder's size depend on the machine. The name and a file's size do not.
_LISTING_DATE = rf"{_MONTH} +\d\d? +(?:\d\d:\d\d|\d{{4}})"
_LISTINGS = (
    (re.compile(rf"^d[-rwxsStT]{{9}}[.+@]? +\d+ +\S+ +\S+ +\S+ +{_LISTING_DATE}", re.MULTILINE), "d"),
    (re.compile(rf"^([-l][-rwxsS]{{3}})[-rwxsStT]{{6}}[.+@]? +\d+ +\S+ +\S+ +(\S+) +{_LISTING_DATE}", re.M), r"\1 \2"),
)
_LISTING_TOTAL = re.compile(r"^total [\d.]+[KMG]?(?=\n[-dl][-rwx])", re.MULTILINE)
_LINE_NUMBER = re.compile(r"^(?:\S+?:)?(?:\s*\d+[\t:→])?")
_MAX_DIFF_LINES = 24
_NEAR = timedelta(hours=1)
_NEAR_MIDNIGHT = timedelta(minutes=10)


class Noise:
    def __init__(self, runs: Sequence[datetime], ignore: Sequence[str]) -> None:
        """`runs` holds when the recording was made and when it is replayed, each in its own time zone."""
        self._ignore = ignore
        self._recorded_at, self._replayed_at = runs

    def difference(
        self, then: str, now: str, with_todays_ids: Callable[[str], str], skill_lines: Callable[[], frozenset[str]]
    ) -> str | None:
        """None if the two read the same, else a short diff."""
        if then == now:
            return None
        then, now = self.without_ignored(then), self.without_ignored(now)
        timeless = self._without_moments(_without_listings(with_todays_ids(then)), _without_listings(now))
        old, new = (without_measured(text).split("\n") for text in self._without_ages(*timeless))
        if old == new:
            # What looks like noise is none when it is quoted from the skill: someone edited that line.
            pairs = zip(then.split("\n"), now.split("\n"), strict=False)
            edited = [(a, b) for a, b in pairs if a != b and _was_edited(a, b, skill_lines())]
            if not edited:
                return None
            old, new = [pair[0] for pair in edited], [pair[1] for pair in edited]
        lines = list(difflib.unified_diff(old, new, "recorded", "now", lineterm="", n=1))
        return "\n".join([*(line[:300] for line in lines[:_MAX_DIFF_LINES]), *["..."] * (len(lines) > _MAX_DIFF_LINES)])

    def without_ignored(self, text: str) -> str:
        for pattern in self._ignore:
            compiled = compile_typed(pattern)
            text = run_bounded(lambda text, c=compiled, **limits: c.sub("", text, **limits), text, pattern)
        return text

    def _without_moments(self, then: str, now: str) -> list[str]:
        pairs = zip(_MOMENTS.finditer(then), _MOMENTS.finditer(now), strict=False)
        noisy = [self._are_both_now(old, new) for old, new in pairs]
        return [_mask(_MOMENTS, text, iter(noisy)) for text in (then, now)]

    def _are_both_now(self, old: re.Match[str], new: re.Match[str]) -> bool:
        """Both by the local clock, or both by UTC: one of each would let a date slip by a day."""
        local = (self._recorded_at, self._replayed_at)
        readings = (local, [run.astimezone(UTC) for run in local])
        return any(_is_near(old, recorded) and _is_near(new, replayed) for recorded, replayed in readings)

    def _without_ages(self, then: str, now: str) -> list[str]:
        between = (self._replayed_at - self._recorded_at).total_seconds()
        pairs = zip(AGES.finditer(then), AGES.finditer(now), strict=False)
        noisy = [has_only_aged(old, new, between) for old, new in pairs]
        return [_mask(AGES, text, iter(noisy)) for text in (then, now)]


def _mask(pattern: re.Pattern[str], text: str, noisy: Iterator[bool]) -> str:
    return pattern.sub(lambda found: "<now>" if next(noisy, False) else found[0], text)


def _without_listings(text: str) -> str:
    text = _LISTING_TOTAL.sub("total", text)
    for pattern, replacement in _LISTINGS:
        text = pattern.sub(replacement, text)
    return text


def _is_near(found: re.Match[str], run: datetime) -> bool:
    if found["epoch"]:
        return abs(int(found["epoch"]) - run.timestamp()) <= _NEAR.total_seconds()
    if found["clock"]:
        hours, minutes, _ = map(int, found["clock"].split(":"))
        gap = (hours - run.hour) * 60 + minutes - run.minute
        return min(gap % 1440, -gap % 1440) <= 30
    days = {(run + shift).date() for shift in (-_NEAR_MIDNIGHT, _NEAR_MIDNIGHT)}
    if found["numeric"]:
        return any(f"{day:%Y%m%d}" == re.sub(r"\D", "", found["numeric"]) for day in days)
    day_of_month, month = sorted(found["worded"].split())
    year = found["year"] or found["late_year"]
    return any(
        (day.day, _MONTHS[day.month - 1], day.year) == (int(day_of_month), month[:3], int(year or day.year))
        for day in days
    )


def _was_edited(then: str, now: str, skill_lines: frozenset[str]) -> bool:
    """Whether today's line, or a value in it, stands in the skill's files, where the recorded one does not."""
    if _quotes(now, skill_lines) and not _quotes(then, skill_lines):
        return True
    written = _values_in(skill_lines)
    pairs = zip(_VALUES.findall(then), _VALUES.findall(now), strict=False)
    return any(new in written and old not in written for old, new in pairs)


@functools.lru_cache(maxsize=8)
def _values_in(lines: frozenset[str]) -> frozenset[str]:
    return frozenset(value for line in lines for value in _VALUES.findall(line))


def _quotes(line: str, skill_lines: frozenset[str]) -> bool:
    return line.strip() in skill_lines or _LINE_NUMBER.sub("", line, count=1).strip() in skill_lines
