"""How Gemini CLI names, lists and loads skills."""

import posixpath
import re
from collections.abc import Iterable

from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Listing, ToolCall
from skillprobe_schema.skills import FRONTMATTER, Skill

_FOLDER = Agent.skills_folder.removeprefix("home:")
_ENTRY = re.compile(
    r"<skill>\s*<name>.*?</name>\s*<description>(.*?)</description>\s*<location>(.*?)</location>", re.DOTALL
)


def listed_name(skill: Skill) -> str:
    return re.sub(r'[:\\/<>*?"|]', "-", str(skill.text.fields.get("name") or skill.name))


def folder_from_workdir(skill: Skill) -> str:
    return f"../{_FOLDER}/{skill.name}"


def why_not_loaded(skill: Skill) -> str | None:
    """It says nothing of a skill that it passes over. Where the YAML is broken, it looks for the two lines itself."""
    found = FRONTMATTER.match(skill.source)
    for key in ("name", "description"):
        if key not in skill.text.fields and not (found and re.search(rf"(?im)^[ \t]*{key}[ \t]*:", found[1])):
            cause = f"its frontmatter has no `{key}`" if found else skill.text.flaw
            return f"Gemini CLI does not load `{skill.name}`. In its SKILL.md, {cause}"
    return None


def invocation(skill: Skill, arguments: str) -> str:
    """With no terminal it has no `/name`. `@file` has it attach the skill's text, with no help from the model."""
    path = re.sub(r"[^\w./-]", lambda found: f"\\{found[0]}", f"{folder_from_workdir(skill)}/SKILL.md")
    return f"Follow the skill `{listed_name(skill)}`, whose instructions are attached: @{path}\n\n{arguments}".strip()


def attached_by(text: str, skills: Iterable[Skill]) -> str | None:
    """The skill whose SKILL.md this part of a message announces."""
    found = re.fullmatch(r"\s*Content from @(.*):\s*", text)
    return _owner(found[1], skills) if found else None


def picked_by(call: ToolCall, skills: Iterable[Skill]) -> str | None:
    if call.name == "Read":
        return _owner(str(call.input.get("file_path")), skills)
    if call.name != "Skill":
        return None
    name = str(call.input.get("skill"))
    return next((skill.name for skill in skills if listed_name(skill) == name), name)


def listing(skill: Skill, request_text: str) -> Listing:
    """It never shortens a description."""
    entries = _ENTRY.findall(request_text.partition("<available_skills>")[2].partition("</available_skills>")[0])
    shown = next((description for description, location in entries if _owner(location, [skill])), None)
    return "unlisted" if shown is None else "whole" if shown.strip() else "dropped"


def _owner(file: str, skills: Iterable[Skill]) -> str | None:
    path = posixpath.normpath(file.replace("\\", "/"))
    return next((skill.name for skill in skills if path.endswith(f"/{_FOLDER}/{skill.name}/SKILL.md")), None)
