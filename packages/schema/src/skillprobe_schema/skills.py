"""A skill folder, and what its SKILL.md declares. Whether an agent accepts the file is for that agent to say."""

import functools
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillprobe_schema.problems import InputError

FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
SLASH_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
"""A whole prompt that invokes a skill or command: its name, and any arguments."""
_NAME_LINE = re.compile(r"^name:.*$", re.MULTILINE)
_SIMPLE_PAIR = re.compile(r"^([\w-]+):[ \t]+(?![|>\"'])(.*\S)[ \t]*$", re.MULTILINE)


class SkillText(Struct, frozen=True):
    fields: dict[str, Any]
    body: str
    flaw: str | None = None
    """Why the frontmatter gives no description."""

    @property
    def description(self) -> str:
        return " ".join(str(self.fields.get("description") or "").split())


class Skill(Struct, frozen=True):
    """A skill's folder, and how it is installed."""

    path: Path
    name: str
    """The folder name that it is installed under, which is its identity."""
    plugin: str | None = None
    """The plugin that brings it along, if it is not installed by itself."""
    renamed: bool = False
    """Whether the installed copy's frontmatter gives `name` too."""
    extras: tuple[Path, ...] = ()
    """Folders from elsewhere that are installed inside it."""

    @property
    def source(self) -> str:
        """Its SKILL.md, as installed."""
        text = (self.path / "SKILL.md").read_text(encoding="utf-8-sig", errors="replace")
        return _NAME_LINE.sub(lambda _: f"name: {self.name}", text, count=1) if self.renamed else text

    @property
    def text(self) -> SkillText:
        status = (self.path / "SKILL.md").stat()
        return _read_skill(self, status.st_mtime_ns, status.st_size)

    @property
    def names(self) -> set[str]:
        """Every name by which it can be invoked."""
        own = {self.name, str(self.text.fields.get("name") or self.name)}
        return own | {f"{self.plugin}:{name}" for name in own if self.plugin}


class Plugin(Struct, frozen=True):
    """A Claude Code plugin's folder, which may bring several skills."""

    path: Path
    name: str

    @property
    def skills(self) -> list[Skill]:
        files = sorted(self.path.glob("skills/*/SKILL.md")) or sorted(self.path.glob("SKILL.md"))
        return [Skill(file.parent, file.parent.name, self.name) for file in files]


@functools.lru_cache(maxsize=256)
def _read_skill(skill: Skill, *_version: int) -> SkillText:
    return parse_skill(skill.source)


def parse_skill(text: str) -> SkillText:
    found = FRONTMATTER.match(text)
    if not found:
        return SkillText({}, text, _why_no_frontmatter(text))
    body = text[found.end() :]
    try:
        fields = _parse_fields(found[1])
    except InputError as error:
        problem = error.problems[0]
        return SkillText({}, body, f"its frontmatter is {problem.message} (line {(problem.line or 0) + 1})")
    return SkillText(fields, body, None if fields.get("description") else "its frontmatter has no `description`")


def _why_no_frontmatter(text: str) -> str:
    if "\0" in text:
        return "it is not saved as UTF-8"
    if text.startswith("---"):
        return "its frontmatter is never closed by a `---` line"
    if re.search(r"^\s*---\s*\n[\w-]+:", text, re.MULTILINE):
        return "something, perhaps a blank line, comes before the `---` that opens its frontmatter"
    return "it has no frontmatter"


def _parse_fields(source: str) -> dict[str, Any]:
    from skillprobe_schema.documents import parse_yaml_document

    try:
        document = parse_yaml_document(source, Path("SKILL.md"))
    except InputError:
        # Agents forgive an unquoted colon and the like, by reading each simple line's value as text.
        quoted = _SIMPLE_PAIR.sub(_quote_value, source)
        document = parse_yaml_document(quoted, Path("SKILL.md"))
    fields = document.root.plain()
    return fields if isinstance(fields, dict) else {}


def _quote_value(pair: re.Match[str]) -> str:
    if not re.search(r": |:$|^[@`*&!%\[{]", pair[2]):
        return pair[0]
    escaped = pair[2].replace("'", "''")
    return f"{pair[1]}: '{escaped}'"
