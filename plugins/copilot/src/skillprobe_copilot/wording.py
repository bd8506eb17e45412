"""What Copilot's model requests show, and which words in them are its own."""

import html
import re

from msgspec import structs

from skillprobe_copilot.requests import NOTICE
from skillprobe_schema import InputPart, Listing, Skill

_MAX_DESCRIPTION = 1024
_DATE = re.compile(r"\A<current_datetime>[^<]*</current_datetime>\s*")
_INVOCATION = re.compile(r'\AThe user explicitly invoked the "(/[^"]+)" skill\..*')
_RELATED_FILES = re.compile(r"(?<=\nRelated files \(use view tool to read\):\n)(?:  - .*\n)+")
# Commands are numbered as they start, which for parallel calls is in any order.
_EXIT = re.compile(r"<shellId: \S+ completed with exit code (-?\d+)>\Z")
_OWN_REMARKS = ("Please create a detailed summary of the conversation so far.", "<system_notification>")
# `glob` and `grep` give files in the order in which their threads find them.
_PATH_LINES = re.compile(r"(?:\.?/.*\n)+\.?/.*")
_ELAPSED = re.compile(r"\b(elapsed|duration): \d+s")


def listed_name(skill: Skill) -> str:
    return str(skill.text.fields.get("name") or skill.name).replace(" ", "-")


def why_not_loaded(skill: Skill) -> str:
    length = len(str(skill.text.fields.get("description") or ""))
    if length > _MAX_DESCRIPTION:
        return f"its `description` has {length:,} characters, and Copilot allows {_MAX_DESCRIPTION:,}"
    return skill.text.flaw or "its `name` may hold a character that Copilot refuses, or be another skill's too"


def listing(skill: Skill, request_text: str) -> Listing:
    """Past its budget for descriptions, Copilot gives the remaining skills by name alone."""
    name = listed_name(skill)
    shown = "".join(re.findall(r"<available_skills>\n.*?</available_skills>", request_text, re.DOTALL))
    if name in map(html.unescape, re.findall(r"<skill>\s*<name>([^<]*)</name>", shown)):
        return "whole"
    others = re.search(r"^Additional skills available \(invoke by name\): (.*)", shown, re.MULTILINE)
    return "dropped" if others and name in html.unescape(others[1]).split(", ") else "unlisted"


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "context" or (heard.kind == "text" and heard.text.startswith(_OWN_REMARKS)):
        return []
    if notice := NOTICE.fullmatch(heard.text):
        heard = InputPart(kind="notice", id=notice[1], text=_ELAPSED.sub(r"\1", notice[2]))
    if heard.kind == "text":
        text = _INVOCATION.sub(r"\1", _DATE.sub("", heard.text))
        text = _RELATED_FILES.sub(lambda files: "".join(sorted(files[0].splitlines(keepends=True))), text)
        return [structs.replace(heard, text=text)]
    if ending := _EXIT.search(heard.text):
        text = f"{heard.text[: ending.start()]}<exit code {ending[1]}>"
        return [structs.replace(heard, text=text, failed=ending[1] != "0")]
    if _PATH_LINES.fullmatch(heard.text):
        lines = sorted(heard.text.split("\n"), key=lambda line: line.partition(":")[0])
        return [structs.replace(heard, text="\n".join(lines))]
    return [structs.replace(heard, text=_ELAPSED.sub(r"\1", heard.text)) if heard.text.startswith("Agent ") else heard]
