"""Tell which installed skill a call would load."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from skillprobe_agents.shell_syntax import files_read
from skillprobe_schema import Skill, ToolCall

_FROM_HOME = re.compile(r"(?:~|\$HOME|\$\{HOME\}|\.\.)(/\.(?:agents|claude)/.*)")


def skill_among(files: Iterable[str], folders: Mapping[Skill, str]) -> str | None:
    """The name of the first skill whose installed SKILL.md is one of these files."""
    whole = {posixpath.normpath(file.replace("\\", "/")) for file in files}
    tails = tuple(found[1] for found in map(_FROM_HOME.fullmatch, whole) if found)
    installed = {skill.name: f"{folder}/SKILL.md".replace("\\", "/") for skill, folder in folders.items()}
    return next((name for name, file in installed.items() if file in whole or file.endswith(tails)), None)


def skill_read_by(call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
    """The name of the skill whose SKILL.md this call would show, with a tool or in the shell."""
    if call.name == "Read":
        return skill_among([str(call.input.get("file_path"))], folders)
    return skill_among(files_read(str(call.input.get("command", "")), str(call.input.get("workdir", ""))), folders)


def skill_called(name: str, skills: Collection[Skill], listed_name: Callable[[Skill], str]) -> str | None:
    """A skill is known by its listed name alone, so a call by its folder's name loads nothing."""
    by_name = {skill.name: None for skill in skills} | {listed_name(skill): skill.name for skill in skills}
    return by_name.get(name, name)
