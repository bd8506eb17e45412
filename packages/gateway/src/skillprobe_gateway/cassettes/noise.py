"""Decide whether two texts would read the same to the model, once known noise is set aside.

Each rule is as narrow as it can be. A date counts as noise only if each run printed its own day, so a script
that starts to print the wrong date is noticed.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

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
_UNIT = r"(?:[mnuµ]s|s|secs?|seconds?|milliseconds?)\b"
_DURATIONS = re.compile(
    rf"(?<![\w.])(?:\d+h ?)?(?:\d+m ?)?\d+\.\d+ ?{_UNIT}|(?<![\w.])\d+ ?[mnuµ]s\b"
    rf"|\b(?i:took|elapsed|duration|time|(?:done|finished|completed|passed|built|ran) in):? +\d+ ?{_UNIT}"
    r"|\b(?i:(?:duration|elapsed)(?:_?(?:[mnu]?s|secs?|seconds|time))?)\"?[:=>] ?\d+(?:\.\d+)?"
    r"|\b\d+ (?:second|minute|hour|day|week|month|year)s?(?:, \d+ months?)? ago\b"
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
        old, new = (_DURATIONS.sub("<duration>", text).split("\n") for text in timeless)
        if old == new:
            # What looks like noise is none when it is quoted from the skill: someone edited that line.
            pairs = zip(then.split("\n"), now.split("\n"), strict=False)
            edited = [
                (a, b) for a, b in pairs if a != b and _quotes(b, skill_lines()) and not _quotes(a, skill_lines())
            ]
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
        noisy = [_is_near(old, self._recorded_at) and _is_near(new, self._replayed_at) for old, new in pairs]
        return [_mask_moments(text, iter(noisy)) for text in (then, now)]


def _mask_moments(text: str, noisy: Iterator[bool]) -> str:
    return _MOMENTS.sub(lambda found: "<now>" if next(noisy, False) else found[0], text)


def _without_listings(text: str) -> str:
    text = _LISTING_TOTAL.sub("total", text)
    for pattern, replacement in _LISTINGS:
        text = pattern.sub(replacement, text)
    return text


def _is_near(found: re.Match[str], run: datetime) -> bool:
    if found["epoch"]:
        return abs(int(found["epoch"]) - run.timestamp()) <= _NEAR.total_seconds()
    readings = (run, run.astimezone(UTC))
    if found["clock"]:
        hours, minutes, _ = map(int, found["clock"].split(":"))
        gaps = ((hours - reading.hour) * 60 + minutes - reading.minute for reading in readings)
        return any(min(gap % 1440, -gap % 1440) <= 30 for gap in gaps)
    days = {(reading + shift).date() for reading in readings for shift in (-_NEAR, _NEAR)}
    if found["numeric"]:
        return any(f"{day:%Y%m%d}" == re.sub(r"\D", "", found["numeric"]) for day in days)
    day_of_month, month = sorted(found["worded"].split())
    year = found["year"] or found["late_year"]
    return any(
        (day.day, _MONTHS[day.month - 1], day.year) == (int(day_of_month), month[:3], int(year or day.year))
        for day in days
    )


def _quotes(line: str, skill_lines: frozenset[str]) -> bool:
    return line.strip() in skill_lines or _LINE_NUMBER.sub("", line, count=1).strip() in skill_lines
