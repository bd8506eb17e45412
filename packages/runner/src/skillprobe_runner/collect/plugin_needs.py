"""Tell whether a skill needs its plugin, so that testing it alone would mislead."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillprobe_sandbox.copying import walk
from skillprobe_schema.skills import Plugin, Skill

_MAX_BYTES = 1_000_000
_VARIABLE = re.compile(r"\bCLAUDE_PLUGIN_(?:ROOT|DATA)\b")
_UPWARDS = re.compile(r"(?<![\w.])(?:\.\./)+[\w./-]*\w")


def why_plugin_is_needed(skill: Skill, plugin: Plugin, withheld: frozenset[Path]) -> str | None:
    helpers = {file.stem for part in ("agents", "commands") for file in (plugin.path / part).glob("*.md")}
    helpers |= {other.called or other.name for other in plugin.skills}
    helpers -= skill.names
    prefixed = re.compile(rf"(?<![\w-]){re.escape(plugin.name)}:([\w-]+)")
    for name, text in _texts(skill, withheld):
        if found := _VARIABLE.search(text):
            return f"its {name} uses {found[0]}"
        if helper := next((found[0] for found in prefixed.finditer(text) if found[1] in helpers), None):
            return f"its {name} names `{helper}`"
        if name.endswith(".md") and (path := _path_into_plugin(text, (skill.path / name).parent, skill, plugin)):
            return f"its {name} names `{path}`"
    manifest = plugin.manifest
    if manifest.get("hooks") or os.path.isfile(plugin.path / "hooks/hooks.json"):
        return "the plugin has hooks"
    if manifest.get("mcpServers") or os.path.isfile(plugin.path / ".mcp.json"):
        return "the plugin has MCP servers"
    agents = sorted(file.stem for file in plugin.path.glob("agents/*.md") if file.stem not in skill.names)
    return next((f"its SKILL.md names the agent `{name}`" for name in agents if _names(skill.text.body, name)), None)


def _names(text: str, agent: str) -> bool:
    return bool(re.search(rf"`{re.escape(agent)}`|(?<![\w-]){re.escape(agent)}\W{{1,3}}(sub-?)?agent", text))


def _path_into_plugin(text: str, folder: Path, skill: Skill, plugin: Plugin) -> str | None:
    for typed in _UPWARDS.findall(text):
        path = Path(os.path.normpath(folder / typed))
        if path.is_relative_to(plugin.path) and not path.is_relative_to(skill.path) and os.path.exists(path):
            return str(typed)
    return None


def _texts(skill: Skill, withheld: frozenset[Path]) -> Iterator[tuple[str, str]]:
    yield "SKILL.md", skill.source
    with contextlib.suppress(OSError):  # Collecting reports what cannot be read.
        for name, real in walk(skill.path, withheld):
            if name != "SKILL.md" and "node_modules/" not in name and real.is_file():
                with real.open("rb") as file:
                    yield name, file.read(_MAX_BYTES).decode(errors="replace")
