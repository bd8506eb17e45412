"""What `input_matches` sees of a tool call's input. Checks, answers and stubs all ask here."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from skillprobe_schema import search
from skillprobe_schema.storage import compact_json

# The model's own account of a command, which runs nothing.
_REMARK = "description"


def input_fits(pattern: str | None, given: Mapping[str, Any], tool: str) -> bool:
    return pattern is None or any(search(pattern, text) is not None for text in _views(pattern, given, tool))


def value_fits(pattern: str, value: Any) -> bool:
    texts = [value] if isinstance(value, str) else [compact_json(value), *_strings(value)]
    return any(search(pattern, text) is not None for text in texts)


def _views(pattern: str, given: Mapping[str, Any], tool: str) -> Iterator[str]:
    spelt = {key for key in given if re.search(rf'"{re.escape(key)}\\?"|{re.escape(key)}\\?":', pattern)}
    if tool == "Bash" and _REMARK in given and _REMARK not in spelt:
        was_last = list(given)[-1] == _REMARK
        given = {key: value for key, value in given.items() if key != _REMARK}
        if was_last and "(?!" not in pattern:  # A regex may mark the end of the command with `",`.
            yield f"{compact_json(given)[:-1]},"
    yield compact_json(given)
    # "Without this key" is about the JSON, and would be true of every string by itself.
    if not (spelt and re.search(r"\(\?<?!", pattern)):
        yield from _strings(given)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
