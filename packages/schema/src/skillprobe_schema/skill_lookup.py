"""Tell which installed skill a call or a prompt would load."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Unmeasured, suggest
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.shell_syntax import files_read
from skillprobe_schema.skills import SLASH_COMMAND, Skill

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
    """The skill that a `Skill` call loads, where only its listed name reaches it: its folder's name gives None."""
    by_name = {skill.name: None for skill in skills} | {listed_name(skill): skill.name for skill in skills}
    return by_name.get(name, name)


def invoked_skill(prompt: str, scenario: Scenario) -> tuple[Skill, str] | None:
    """The skill that a `/name args` prompt calls, and its arguments. Raises `Unmeasured` if it is not installed."""
    typed = SLASH_COMMAND.fullmatch(prompt)
    if not typed:
        return None
    # A folder's name beats another skill's alias.
    for skill in sorted(scenario.skills, key=lambda skill: skill.name != typed[1]):
        if typed[1] in skill.names:
            return skill, (typed[2] or "").strip()
    if scenario.should_trigger is not None:
        return None
    installed = [f"/{skill.name}" for skill in scenario.skills]
    hint = suggest(f"/{typed[1]}", installed) if installed else ""
    message = f"`/{typed[1]}` is no skill, and would be sent to the model as plain text. {hint}"
    raise Unmeasured("skill_not_loaded", message.strip())
