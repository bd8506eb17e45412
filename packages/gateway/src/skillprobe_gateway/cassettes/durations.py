"""Tell a duration that was measured, and so differs in each run, from one that somebody chose."""

import re

UNIT = r"(?:[mnuµ]s|s|secs?|seconds?|milliseconds?)\b"
_FRACTION = rf"(?:\d+h ?)?(?:\d+m ?)?\d+\.\d+ ?{UNIT}"
_SMALL = r"\d+ ?(?:[mnuµ]s|milliseconds?)\b"
_MEASURED = re.compile(
    # A setting comes first, so that none of the other rules gets to see its value.
    r"(?P<setting>(?i:(?:time[-_ ]?out|wait|sleep|delay|interval|limit|deadline|every|retry|backoff|ttl|budget"
    rf"|threshold)s?\"?(?:[:=]| is| of| for| to| in| after)? {{0,9}}[\"(]?)(?:{_FRACTION}|\d+ ?{UNIT}))"
    rf"|(?<![\w.]){_FRACTION}|(?:\bin |[(\[]|\) ){_SMALL}"
    r"|\b(?i:took|elapsed|duration|time|latency|(?:done|finished|completed|passed|built|ran) in)"
    rf"(?:[:=] *| +)\d+ ?{UNIT}"
    r"|\b(?i:(?:duration|elapsed)(?:_?(?:[mnu]?s|secs?|seconds|time))?)\"?[:=>] ?\d+(?:\.\d+)?"
)
_DAY = 86_400
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": _DAY, "week": 7 * _DAY}
_SECONDS |= {"month": 2_629_800, "year": 31_557_600}
AGES = re.compile(rf"\b(\d{{1,9}}) ({'|'.join(_SECONDS)})s?(?:, (\d\d?) months?)? ago\b")
_JUST_NOW = 90


def without_measured(text: str) -> str:
    return _MEASURED.sub(lambda found: found["setting"] or "<duration>", text)


def has_only_aged(then: re.Match[str], now: re.Match[str], seconds_between: float) -> bool:
    """Whether two such as `3 days ago` name the same moment, or each a moment of its own run."""
    ages = [int(found[1]) * _SECONDS[found[2]] + int(found[3] or 0) * _SECONDS["month"] for found in (then, now)]
    rounding = max(_SECONDS["month" if found[3] else found[2]] for found in (then, now))
    return max(ages) <= _JUST_NOW or abs(ages[1] - ages[0] - seconds_between) < rounding
