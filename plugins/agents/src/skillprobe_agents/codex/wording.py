"""Tell Codex's own wording in a model request from what the user's files and tools put there."""

import contextlib
import json
import re

from msgspec import structs

from skillprobe_runner.replay import INSTRUCTIONS
from skillprobe_schema import InputPart, Listing, Skill

_INJECTED = re.compile(r"<skill>\n<name>[^\n]*</name>\n<path>([^\n]*)</path>\n")
_BOOKKEEPING = re.compile(r"^(?:Chunk ID|Wall time|Original token count)\b.*\n", re.MULTILINE)
_HEAD = re.compile(r"(?:Chunk ID|Wall time|Script |Exit code).*?^Output:$", re.DOTALL | re.MULTILINE)
_COMMAND_RESULT = re.compile(r'^\{"chunk_id":.*\}$', re.MULTILINE)
_FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]|^Script failed", re.MULTILINE)


def injected_files(text: str) -> list[str]:
    """Return the path of the SKILL.md that `$name` brought in as this text, if any."""
    found = _INJECTED.match(text)
    return [found[1]] if found else []


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "context" or heard.text.startswith("<environment_context>"):
        return []
    if heard.kind == "text" and heard.text.startswith("# AGENTS.md instructions"):
        return [structs.replace(heard, id=INSTRUCTIONS)]
    head = _HEAD.match(heard.text) if heard.kind == "result" else None
    if not head:
        return [heard]
    text = _BOOKKEEPING.sub("", head[0]) + _COMMAND_RESULT.sub(_as_plain_result, heard.text[head.end() :])
    return [structs.replace(heard, text=text.rstrip(), failed=bool(_FAILURE.search(text)))]


def _as_plain_result(found: re.Match[str]) -> str:
    """JavaScript gets a command's result as an object. As lines, its output compares like any other."""
    with contextlib.suppress(ValueError, KeyError):
        result = json.loads(found[0])
        if "exit_code" in result:
            return f"Process exited with code {result['exit_code']}\n{result['output']}"
        return f"Process running with session ID {result['session_id']}\n{result['output']}"
    return found[0]


def listing(skill: Skill, request_text: str) -> Listing:
    entries = request_text.partition("### Available skills\n")[2].partition("</skills_instructions>")[0]
    name, folder = re.escape(str(skill.text.fields.get("name") or skill.name)), re.escape(skill.name)
    found = re.findall(rf"^- {name}: (.*?) ?\(file: [^\n]*/{folder}/SKILL\.md\)$", entries, re.MULTILINE)
    if not found:
        return "unlisted"
    if not any(found):
        return "dropped"
    return "whole" if skill.text.description in (" ".join(shown.split()) for shown in found) else "cut"
