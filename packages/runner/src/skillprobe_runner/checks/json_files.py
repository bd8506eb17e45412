"""Assertions on JSON files."""

import json
from typing import NoReturn

from msgspec import UNSET, UnsetType

from skillprobe_runner.checks.reading import Encoding, Reading
from skillprobe_schema import Check, Context, PathPattern, Unmeasured, Verdict


class JsonValid(Check, frozen=True):
    """Some file matches the path, and each one is strict JSON."""

    type = "json_valid"
    shorthand = "path"
    path: PathPattern
    encoding: Encoding | UnsetType = UNSET

    def evaluate(self, context: Context) -> Verdict:
        expected, reading = f"{self.path} is valid JSON", Reading(context.files, self.path)
        for path, flaw in reading.each(lambda path: json_flaw(context.files.read(path, self.encoding or None))):
            if flaw:
                return reading.settled(passed=False, expected=expected, found=f"{path}: {flaw}")
        return reading.after_all(passed=True, expected=expected)


def json_flaw(text: str) -> str | None:
    try:
        # Nothing is kept of what is parsed, which takes ten times the room of its text.
        json.loads(text, parse_int=bool, parse_float=bool, parse_constant=_refuse, object_pairs_hook=bool)
    except ValueError as error:
        return str(error)
    except RecursionError:
        raise Unmeasured("unsupported", "the JSON is nested too deeply to be read") from None
    return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")
