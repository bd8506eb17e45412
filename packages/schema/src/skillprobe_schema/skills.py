"""Skills and plugins, and how they are installed. Whether an agent accepts one is for that agent to say."""

import contextlib
import functools
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from skillprobe_schema import frontmatter

SkillText = frontmatter.SkillText
parse_skill = frontmatter.parse_skill

PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
"""Frontmatter in its usual form, between two lines of dashes."""
SLASH_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
"""A whole prompt that invokes a skill or command: its name, and any arguments."""
_NAME_LINE = re.compile(r"^name:.*$", re.MULTILINE)


class Skill(Struct, frozen=True):
    """A skill's folder, and how it is installed."""

    path: Path
    name: str
    """The folder name that it is installed under, by which a trial knows it."""
    plugin: str | None = None
    """The plugin that brings it along, if it is not installed by itself."""
    renamed: bool = False
    """Whether the installed copy's frontmatter gives `name` too."""
    extras: tuple[Path, ...] = ()
    """Folders from elsewhere that are installed inside it."""
    called: str | None = None
    """Its name within its plugin, where that is not `name`."""

    @property
    def source(self) -> str:
        """Its SKILL.md, as installed."""
        text = (self.path / "SKILL.md").read_bytes().decode("utf-8-sig", "replace").replace("\r\n", "\n")
        return _NAME_LINE.sub(lambda _: f"name: {self.name}", text, count=1) if self.renamed else text

    @property
    def text(self) -> SkillText:
        status = (self.path / "SKILL.md").stat()
        return _read_skill(self, status.st_mtime_ns, status.st_size)

    @property
    def listed_name(self) -> str:
        """The name under which Claude Code offers it."""
        return f"{self.plugin}:{self.called or self.name}" if self.plugin else self.name

    @property
    def names(self) -> set[str]:
        """Every name by which it can be invoked."""
        own = {self.name, self.called or self.name, self.text.name or self.name}
        return own | {f"{self.plugin}:{name}" for name in own if self.plugin and name != self.listed_name}

    def by_listed_name(self) -> "Skill":
        """A plugin's skill, known with its plugin's prefix, so that a trial can tell it from another of its name."""
        return structs.replace(self, name=self.listed_name, called=self.called or self.name)


class Plugin(Struct, frozen=True):
    """A Claude Code plugin's folder, which may bring several skills."""

    path: Path
    name: str
    installed_as: str | None = None
    """The folder name that it is installed under, where that is not its own."""
    entry: str | None = None
    """As JSON, the parts that its entry in a marketplace declares."""
    only_listed: bool = False
    """Whether it brings only the skills that are declared, since other plugins share its `skills/` folder."""

    @property
    def folder_name(self) -> str:
        return self.installed_as or self.path.name

    @property
    def manifest(self) -> dict[str, Any]:
        """Its own manifest, with what its marketplace entry adds. Empty if it has neither."""
        merged = _read_manifest(self.path)
        for key, added in json.loads(self.entry or "{}").items():
            own = merged.get(key)
            are_tables = key == "commands" and isinstance(own, dict) and isinstance(added, dict)
            if own is None or are_tables:
                merged[key] = {**own, **added} if own else added
            else:
                merged[key] = _as_list(own) + [item for item in _as_list(added) if item not in _as_list(own)]
        return merged

    @property
    def written_manifest(self) -> str | None:
        """What the installed copy needs as its manifest, if the agent would not make this plugin of the folder."""
        own = _read_manifest(self.path)
        if not self.entry and (own.get("name") or self.folder_name) == self.name:
            return None
        return json.dumps(self.manifest | {"name": self.name})

    @property
    def skills(self) -> list[Skill]:
        """Those in `skills/` and wherever the manifest points. With neither, the folder may itself be a skill."""
        known = _brought.get({})
        if self not in known:
            known[self] = self._find_skills()
        return list(known[self])

    def _find_skills(self) -> list[Skill]:
        found: dict[str, Skill] = {}
        for place in self._skill_places():
            for skill in self._skills_at(place):
                found.setdefault(skill.listed_name, skill)
        return list({skill.path: skill for skill in reversed(found.values())}.values())[::-1]

    def skills_beside(self, others: Sequence[Skill]) -> list[Skill]:
        """Those of its skills that are not among `others`. One that has a namesake there goes by its listed name."""
        taken, present = {skill.name for skill in others}, {(skill.path, skill.plugin) for skill in others}
        added = (skill for skill in self.skills if (skill.path, skill.plugin) not in present)
        return [skill.by_listed_name() if skill.name in taken else skill for skill in added]

    def _skill_places(self) -> list[Path]:
        """The manifest's `skills` add to `skills/`. With neither, the plugin's own folder may be the skill."""
        declared, usual = self.manifest.get("skills"), self.path / "skills"
        if declared is None and not usual.is_dir():
            return [self.path] if os.path.isfile(self.path / "SKILL.md") else []
        places = [Path(os.path.normpath(self.path / item)) for item in _as_list(declared) if isinstance(item, str)]
        return [usual] * (not self.only_listed) + [place for place in places if place.is_relative_to(self.path)]

    def _skills_at(self, place: Path) -> Iterator[Skill]:
        """A folder that is itself a skill goes by its frontmatter's name, and one among several by its own."""
        if not os.path.isfile(place / "SKILL.md"):
            folders = sorted(file.parent for file in place.glob("*/SKILL.md") if os.path.isfile(file))
            yield from (self._skill(folder, folder.name, folder.name) for folder in folders)
            return
        declared = (Skill(place, place.name).text.name or "").strip().removeprefix(f"{self.name}:")
        if place == self.path and self.installed_as:
            yield self._skill(place, plain_name(declared or self.installed_as), declared or self.installed_as)
        else:
            yield self._skill(place, place.name, declared or place.name)

    def _skill(self, folder: Path, name: str, called: str) -> Skill:
        return Skill(folder, name, self.name, called=None if plain_name(called) == name else plain_name(called))


_brought: ContextVar[dict[Plugin, list[Skill]]] = ContextVar("brought")


@contextlib.contextmanager
def reading_plugins_once() -> Iterator[None]:
    """For work that changes no file, and asks for a plugin's skills at each of hundreds of scenarios."""
    token = _brought.set({})
    try:
        yield
    finally:
        _brought.reset(token)


def plain_name(name: str) -> str:
    """The name as Claude Code spells that of a plugin's skill. It is also safe as a folder's."""
    return re.sub(r"[^A-Za-z0-9_-]", "-", name)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _read_manifest(folder: Path) -> dict[str, Any]:
    """One that is broken has been reported when the plugin was found."""
    try:
        manifest = json.loads((folder / PLUGIN_MANIFEST).read_bytes().decode("utf-8-sig", "replace"))
    except (OSError, ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


@functools.lru_cache(maxsize=1024)
def _read_skill(skill: Skill, *_version: int) -> SkillText:
    return parse_skill(skill.source)
