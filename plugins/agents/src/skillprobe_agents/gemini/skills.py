"""How Gemini CLI names, lists and loads skills."""

import json
import posixpath
import re
from collections.abc import Collection, Iterable

from skillprobe_runner.collect import FRONTMATTER
from skillprobe_schema import Agent, Listing, Skill, ToolCall, skill_called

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
    """Explain why Gemini CLI would silently skip the skill. In broken YAML, it still looks for the two lines."""
    found = FRONTMATTER.match(skill.source)
    for key in ("name", "description"):
        if key not in skill.text.fields and not (found and re.search(rf"(?im)^[ \t]*{key}[ \t]*:", found[1])):
            cause = f"its frontmatter has no `{key}`" if found else skill.text.flaw
            return f"Gemini CLI does not load `{skill.name}`. In its SKILL.md, {cause}"
    return None


def command_name(skill: Skill) -> str:
    """Name the skill's command, in a namespace so that no built-in command shadows it."""
    return "skill:" + re.sub(r"[^\w.-]", "_", skill.name, flags=re.ASCII)[:50]


def command_file(skill: Skill) -> str:
    """Write a custom command that brings in the skill's text: with no terminal, a skill is no command."""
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
    """Return the skill whose command opens this message, if its SKILL.md follows and not a note of failure."""
    return invoked_by(message, skills) if _BROUGHT_IN.sub("", message, count=1).startswith("---") else None


def picked_by(call: ToolCall, skills: Collection[Skill]) -> str | None:
    if call.name == "Read":
        return _owner(str(call.input.get("file_path")), skills)
    return skill_called(str(call.input.get("skill")), skills, listed_name) if call.name == "Skill" else None


def listing(skill: Skill, request_text: str) -> Listing:
    """Say whether the description is listed. Gemini CLI never shortens one."""
    entries = _ENTRY.findall(request_text.partition("<available_skills>")[2].partition("</available_skills>")[0])
    shown = next((description for description, location in entries if _owner(location, [skill])), None)
    return "unlisted" if shown is None else "whole" if shown.strip() else "dropped"


def _owner(file: str, skills: Iterable[Skill]) -> str | None:
    path = posixpath.normpath(file.replace("\\", "/"))
    return next((skill.name for skill in skills if path.endswith(f"/{_FOLDER}/{skill.name}/SKILL.md")), None)
