"""Make a plugin of a folder as Claude Code would, from its manifest, its entry in a marketplace, or its layout."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skillprobe_runner.collect.checkouts import UNNAMED_PLUGIN, is_checkout, skill_at
from skillprobe_schema.documents import parse_json_document, read_text
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.skills import PLUGIN_MANIFEST, Plugin, Skill, plain_name

MARKETPLACE = ".claude-plugin/marketplace.json"
_PARTS = ("skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")


def is_plugin(folder: Path) -> bool:
    has_part = any(os.path.exists(folder / part) for part in (PLUGIN_MANIFEST, "skills", "SKILL.md"))
    return has_part or any(_entries(folder))


def read_plugin(folder: Path, root: Path, bringing: Skill | None = None) -> Plugin:
    """Where a marketplace makes several plugins of one folder, `bringing` says which is meant.

    Raises `InputError` for a manifest that Claude Code would refuse.
    """
    offered = _offered(folder, root)
    fitting = [plugin for plugin in offered if bringing and _brings(plugin, bringing)] or offered * (len(offered) == 1)
    return fitting[0] if fitting else _plugin(folder, root, {}, shares_folder=False)


def enclosing_plugin(skill: Skill, root: Path) -> Plugin | None:
    """The plugin with which the skill's users get it, if any. Raises `InputError` as `read_plugin` does."""
    for folder in _within_repository(skill.path):
        if os.path.isfile(folder / PLUGIN_MANIFEST) or any(_entries(folder)) or _is_bare_plugin(folder, skill):
            plugins = _offered(folder, root) or [read_plugin(folder, root)]
            if found := next((plugin for plugin in plugins if _brings(plugin, skill)), None):
                return found
    return None


def sole_skill(plugins: Sequence[Plugin]) -> Skill | None:
    """The skill under test, for a test that names only plugins: their only one, or the only one in `skills/`."""
    brought = [(plugin, skill) for plugin in plugins for skill in plugin.skills]
    usual = [(plugin, skill) for plugin, skill in brought if skill.path.parent == plugin.path / "skills"]
    return next((found[0][1] for found in (brought, usual) if len(found) == 1), None)


def _brings(plugin: Plugin, skill: Skill) -> bool:
    return any(own.path.samefile(skill.path) for own in plugin.skills)


def _is_bare_plugin(folder: Path, skill: Skill) -> bool:
    """With no manifest, `skills/` alone does not make a plugin. Something that works only in a plugin does."""
    if skill.path.parent != folder / "skills" or folder.name.startswith("."):
        return False
    parts = ["hooks/hooks.json", *(("commands", "agents", ".mcp.json") if folder.parent.name == "plugins" else ())]
    return any(os.path.exists(folder / part) for part in parts) or "${CLAUDE_PLUGIN_ROOT}" in skill.text.body


def _offered(folder: Path, root: Path) -> list[Plugin]:
    return [_plugin(folder, root, entry, shares_folder=home == folder) for home, entry in _entries(folder)]


def _plugin(folder: Path, root: Path, entry: dict[str, Any], *, shares_folder: bool) -> Plugin:
    declared, at_top = _declared_name(folder), is_checkout(folder, root)
    if declared or entry or not at_top:
        name = declared or entry.get("name") or folder.name
    else:
        name = skill_at(folder, root).name if os.path.isfile(folder / "SKILL.md") else UNNAMED_PLUGIN
    parts = {key: entry[key] for key in _PARTS if entry.get(key)}
    return Plugin(
        folder,
        name,
        installed_as=plain_name(name) if at_top or (entry and not declared and name != folder.name) else None,
        entry=json.dumps(parts) if parts else None,
        only_listed=shares_folder and "skills" in parts,
    )


def _declared_name(folder: Path) -> str | None:
    file = folder / PLUGIN_MANIFEST
    if not os.path.isfile(file):
        return None
    manifest = _read_json(file)
    if flaw := _manifest_flaw(manifest):
        raise InputError(Problem(file=str(file), line=1, message=f"Claude Code would not load this plugin: {flaw}"))
    return str(manifest["name"])


def _manifest_flaw(manifest: Any) -> str | None:
    if not isinstance(manifest, dict) or not isinstance(name := manifest.get("name"), str) or not name:
        return "its manifest needs a `name`."
    if " " in name:
        return f"its `name` cannot hold a space. Try `{plain_name(name).lower()}`."
    skills = manifest.get("skills", [])
    for path in skills if isinstance(skills, list) else [skills]:
        if not isinstance(path, str) or not (path == "." or path.startswith("./")):
            return f"each of its `skills` must be a path that starts with `./`, and {json.dumps(path)} is not."
    return None


def _entries(folder: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each entry whose source is this folder, with the folder of its marketplace."""
    for home in _within_repository(folder):
        try:
            market = _read_json(home / MARKETPLACE) if os.path.isfile(home / MARKETPLACE) else None
        except InputError:  # Nobody can install from it, and a plugin's folder may still be loaded by itself.
            continue
        if not isinstance(market, dict) or not isinstance(entries := market.get("plugins"), list):
            continue
        base = metadata.get("pluginRoot") if isinstance(metadata := market.get("metadata"), dict) else None
        for entry in entries:
            if isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in ("name", "source")):
                start = home if entry["source"].startswith(".") else home / str(base or "")
                if Path(os.path.normpath(start / entry["source"])) == folder:
                    yield home, entry


def _within_repository(start: Path) -> Iterator[Path]:
    for folder in (start, *start.parents):
        yield folder
        if os.path.lexists(folder / ".git"):
            return


def _read_json(file: Path) -> Any:
    text = read_text(file)
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return parse_json_document(text, file).root.plain()  # It raises an error that names the line and the cause.
