"""Frontmatter as release 0.1.0 read it, right or wrong. Version 1 digests cover these values, so this never changes."""

import functools
import re
from pathlib import Path
from typing import Any

from skillprobe_schema.documents import parse_yaml_document
from skillprobe_schema.problems import InputError

_FENCED = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_SIMPLE_PAIR = re.compile(r"^([\w-]+):[ \t]+(?![|>\"'])(.*\S)[ \t]*$", re.MULTILINE)


@functools.lru_cache(maxsize=256)
def version_1_fields(skill_md: str) -> dict[str, Any]:
    found = _FENCED.match(re.sub(r"\r\n?", "\n", skill_md))
    for source in (found[1], _SIMPLE_PAIR.sub(_quoted, found[1])) if found else ():
        try:
            fields = parse_yaml_document(source, Path("SKILL.md")).root.plain()
        except InputError:
            continue
        return fields if isinstance(fields, dict) else {}
    return {}


def _quoted(pair: re.Match[str]) -> str:
    if not re.search(r": |:$|^[@`*&!%\[{]", pair[2]):
        return pair[0]
    escaped = pair[2].replace("'", "''")
    return f"{pair[1]}: '{escaped}'"
