"""How Gemini CLI names, lists and loads skills."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable

from skillprobe_agents.picking import skill_called
from skillprobe_runner.collect import FRONTMATTER
from skillprobe_schema import Agent, Listing, Skill, ToolCall

_FOLDER = Agent.skills_folder.removeprefix("home:")
_OPENING = "Follow the instructions of this skill, which is "
_BROUGHT_IN = re.compile(rf"{_OPENING}([^\n]*):\n\n")
_TEMPLATE_MARKS = ("!{", "@{", "{{args}}")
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


def command_name(skill: Skill) -> str:
    """In a namespace, since its built-in commands would win."""
    return "skill:" + re.sub(r"[^\w.-]", "_", skill.name, flags=re.ASCII)[:50]


def command_file(skill: Skill) -> str:
    """With no terminal a skill is no command, so a custom one brings its text in. The line as typed follows that."""
    file, text = f"{folder_from_workdir(skill)}/SKILL.md", skill.source
    # These marks cannot be escaped. An included file keeps them, but has its long lines cut.
    body = f"@{{{file}}}" if any(mark in text for mark in _TEMPLATE_MARKS) else text
    prompt = json.dumps(f"{_OPENING}{file}:\n\n{body}", ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"prompt = {prompt}\n"


def invoked_by(text: str, skills: Iterable[Skill]) -> str | None:
    """The skill whose command opens this message."""
    found = _BROUGHT_IN.match(text)
    return _owner(found[1], skills) if found else None


def brought_in_by(message: str, skills: Iterable[Skill]) -> str | None:
    """Likewise, but only if its SKILL.md follows, and not a note that it was cut or could not be read."""
    return invoked_by(message, skills) if _BROUGHT_IN.sub("", message, count=1).startswith("---") else None


def picked_by(call: ToolCall, skills: Collection[Skill]) -> str | None:
    if call.name == "Read":
        return _owner(str(call.input.get("file_path")), skills)
    return skill_called(str(call.input.get("skill")), skills, listed_name) if call.name == "Skill" else None


def listing(skill: Skill, request_text: str) -> Listing:
    """It never shortens a description."""
    entries = _ENTRY.findall(request_text.partition("<available_skills>")[2].partition("</available_skills>")[0])
    shown = next((description for description, location in entries if _owner(location, [skill])), None)
    return "unlisted" if shown is None else "whole" if shown.strip() else "dropped"


def _owner(file: str, skills: Iterable[Skill]) -> str | None:
    path = posixpath.normpath(file.replace("\\", "/"))
    return next((skill.name for skill in skills if path.endswith(f"/{_FOLDER}/{skill.name}/SKILL.md")), None)
