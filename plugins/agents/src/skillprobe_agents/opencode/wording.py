"""What OpenCode's model requests show of a skill."""

import contextlib
import json
import re
from collections.abc import Sequence
from typing import Literal

from msgspec import structs

from skillprobe_schema import InputPart, Listing, Skill

_SKILL_FILES = re.compile(r"\n<skill_files>\n(?:<file>.*</file>\n)*</skill_files>(?=\n</skill_content>\Z)")
_SAMPLE_SIZE = 10
_GO_ON = "Continue if you have next steps, or stop and ask for clarification if you are unsure how to proceed."
# It names patched files from the top of the repository or of the disk, with no slash in front.
_ABOVE_HOME = re.compile(r"^([AMD] ).*?skillprobe[^/\n]*/(?=home/)", re.MULTILINE)


def listed_name(skill: Skill) -> str:
    return str(skill.text.fields.get("name") or skill.name)


def why_unlisted(skill: Skill) -> str:
    lacks_name = None if skill.text.fields.get("name") else "its frontmatter has no `name`, which OpenCode needs"
    cause = skill.text.flaw or lacks_name or "the frontmatter may not be valid YAML, or another skill has its `name`"
    return f"OpenCode does not show `{skill.name}` to the model. In its SKILL.md, {cause}"


def listing(skill: Skill, request_text: str) -> Listing:
    name, folder = re.escape(listed_name(skill)), re.escape(skill.name)
    entry = rf"<name>{name}</name>\s*<description>(?:(?!</skill>).)*</description>\s*<location>[^<]*[/\\]{folder}[/\\]"
    return "whole" if re.search(entry, request_text, re.DOTALL) else "unlisted"


def purpose_of(heard: Sequence[InputPart]) -> Literal["compaction", "resumption"] | None:
    """After a summary it tells the model to go on, even if that had already answered."""
    last = heard[-1].text if heard and heard[-1].kind == "text" else ""
    if last.startswith("Here is the conversation so far:\n\n<conversation>"):
        return "compaction"
    return "resumption" if last.endswith(_GO_ON) else None


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "context":
        return []
    text = _unwrapped(heard.text) if heard.kind == "result" else heard.text
    if text.startswith("Success. Updated the following files:"):
        text = _ABOVE_HOME.sub(r"\1", text)
    return [structs.replace(heard, text=_SKILL_FILES.sub(_in_order, text))]


def _unwrapped(result: str) -> str:
    """Take a tool's result out of the object in which OpenCode sends it to Google's API."""
    with contextlib.suppress(ValueError):
        match json.loads(result):
            case {"name": str(), "content": str(content), **rest} if not rest:
                return content
    return result


def _in_order(found: re.Match[str]) -> str:
    """A loaded skill's files come in the order in which threads find them, and only the first ten."""
    files = sorted(found[0].split("\n")[2:-1])
    return "".join(f"\n{line}" for line in files) if len(files) < _SAMPLE_SIZE else ""
