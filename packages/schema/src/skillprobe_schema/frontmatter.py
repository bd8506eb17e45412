"""Read a SKILL.md as Claude Code does. The rules come from experiments, which `test_reading_skills.py` repeats."""

import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillprobe_schema.problems import InputError

_FENCED = re.compile(r"---\s*\n(.*?)---[ \t]*\n?", re.DOTALL)
"""Three dashes end it wherever they stand, even inside a value."""
_SIMPLE_PAIR = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S.*)$", re.MULTILINE)
_YAML_SIGNS = re.compile(r"[][{}*&#!|>%@`]|: ")
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_UNPRINTABLE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


class SkillText(Struct, frozen=True):
    """What a SKILL.md says."""

    fields: dict[str, Any]
    body: str
    flaw: str | None = None
    """Why the frontmatter gives no description."""

    @property
    def description(self) -> str:
        value = self.fields.get("description")
        if isinstance(value, bool):
            return str(value).lower()
        return "" if value is None or isinstance(value, list | dict) else " ".join(str(value).split())

    @property
    def name(self) -> str | None:
        """The name that the frontmatter gives, if any."""
        value = self.fields.get("name")
        return ",".join(map(str, value)) or None if isinstance(value, list) else str(value) if value else None

    @property
    def model_may_invoke(self) -> bool:
        return not _is_on(self.fields.get("disable-model-invocation"))

    @property
    def user_may_invoke(self) -> bool:
        """Any value that is not a yes forbids it, an empty one too."""
        return _is_on(self.fields.get("user-invocable", True))

    @property
    def paths(self) -> list[str]:
        """Globs, one of which a file must match before the skill is offered. Empty if it is always offered."""
        value = self.fields.get("paths")
        texts = [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
        globs = [glob.strip() for text in texts for glob in re.split(r",(?![^{]*\})", text) if glob.strip()]
        return [] if set(globs) <= {"**"} else globs


def parse_skill(text: str) -> SkillText:
    text = text.replace("\r\n", "\n")
    found = _FENCED.match(text)
    if not found:
        return SkillText({}, text, _why_no_frontmatter(text))
    body, ends_early = text[found.end() :], bool(found[1].rpartition("\n")[2])
    cut_off = ". A `---` ends the frontmatter even in the middle of a line" * ends_early
    try:
        fields = _parse_fields(_UNPRINTABLE.sub(" ", found[1]))
    except InputError as error:
        problem = error.problems[0]
        line = (problem.line or 0) + text.count("\n", 0, found.start(1))
        return SkillText({}, body, f"its frontmatter is {problem.message} (line {line}){cut_off}")
    if SkillText(fields, body).description:
        return SkillText(fields, body)
    if isinstance(fields.get("description"), list | dict):
        return SkillText(fields, body, "its `description` is read as a list or a mapping. Put it in quotes")
    return SkillText(fields, body, f"its frontmatter has no `description`{cut_off}")


def _is_on(value: object) -> bool:
    return value == 1 or (isinstance(value, str) and value.strip().lower() in ("true", "yes", "on", "1"))


def _why_no_frontmatter(text: str) -> str:
    if "\0" in text:
        return "it is not saved as UTF-8"
    if re.match(r"---\s*\n", text):
        return "its frontmatter is never closed by a `---` line"
    if text.startswith("---"):
        return "its first line must be just `---`, ended by a line feed"
    if re.search(r"^[ \t\ufeff]*---\s*\n[\w-]+:", text, re.MULTILINE):
        return "something, perhaps a blank line, comes before the `---` that opens its frontmatter"
    return "it has no frontmatter"


def _parse_fields(source: str) -> dict[str, Any]:
    try:
        fields = _read_yaml(source)
    except InputError:
        # An unquoted colon and the like are forgiven, by reading each simple line's value as text.
        fields = _read_yaml(_LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), _SIMPLE_PAIR.sub(_quoted, source)))
    return fields if isinstance(fields, dict) else {}


def _read_yaml(source: str) -> object:
    from skillprobe_schema.documents import parse_yaml_document

    return parse_yaml_document(source, Path("SKILL.md"), lenient=True).root.plain()


def _quoted(pair: re.Match[str]) -> str:
    key, value = pair.groups()
    is_quoted = value[0] in "\"'" and value.endswith(value[0])
    if is_quoted or not _YAML_SIGNS.search(value) or _is_list(value):
        return pair[0]
    escaped = value.replace("'", "''")
    return f"{key}: '{escaped}'"


def _is_list(value: str) -> bool:
    try:
        return value.startswith("[") and value.endswith("]") and isinstance(_read_yaml(value), list)
    except InputError:
        return False
