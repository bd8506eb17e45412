"""Infer file reads and skill loads from Codex's shell commands, since it has no tools for them."""

import json
import posixpath
import re
from collections.abc import Mapping
from typing import Any

from skillprobe_agents.codex.shell import is_read_only, simple_commands
from skillprobe_agents.skill_lookup import skill_among
from skillprobe_schema import Skill, ToolCall

SHELL_TOOL = "exec_command"
PLAIN_READ = "cat -u -- "
"""Opens the command that stands for a script's `Read` or `Skill`. `-u` does nothing, so no model types it."""

_READERS = ("cat", "nl", "head", "tail", "less", "more", "bat", "sed", "awk")
_SKILL_FILE = re.compile(r"/\.agents/skills/([^/]+)/SKILL\.md$")
_JS_STRING = r"""["']?\s*:\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)"""


def call_in_reply(tool: str, arguments: Any) -> ToolCall | None:
    """The shell commands that a model's call would run. Newer models make that call in JavaScript."""
    if tool == SHELL_TOOL and isinstance(arguments, dict):
        commands, folders = [str(arguments.get("cmd", ""))], [str(arguments.get("workdir") or "")]
    elif tool == "exec" and isinstance(arguments, str) and SHELL_TOOL in arguments:
        commands, folders = _js_values("cmd", arguments), _js_values("workdir", arguments)
    else:
        return None
    command, workdir = "\n".join(commands), next(iter(folders), "")
    given = {"command": command, **({"workdir": workdir} if workdir else {})}
    skill = next(filter(None, map(_SKILL_FILE.search, files_read(command, workdir))), None)
    return ToolCall("Skill", {"skill": skill[1], **given}, tool) if skill else ToolCall("Bash", given, tool)


def calls_of(command: str, workdir: str, folders: Mapping[Skill, str]) -> list[ToolCall]:
    """A command is `Bash`, and each file that it shows is a `Read` or a `Skill` too, so that no check misses it."""
    parts, calls = list(simple_commands(command)), []
    for file in files_read(command, workdir):
        skill = skill_among([file], folders)
        name, given = ("Skill", {"skill": skill}) if skill else ("Read", {"file_path": file})
        calls.append(ToolCall(name, given, SHELL_TOOL))
    only_loads = len(parts) == len(calls) == 1 and (calls[0].name == "Skill" or command.startswith(PLAIN_READ))
    only_loads = only_loads and is_read_only(command)
    return calls if only_loads else [ToolCall("Bash", {"command": command}, SHELL_TOOL), *calls]


def files_read(command: str, workdir: str = "") -> list[str]:
    files = []
    for program, *words in simple_commands(command):
        if program == "cd" and words:
            workdir = _joined(workdir, words[-1])
        elif (reader := posixpath.basename(program)) in _READERS:
            files += [_joined(workdir, word) for word in _operands(reader, words)]
    return files


def _operands(reader: str, words: list[str]) -> list[str]:
    text = re.sub(r"(?:^|\0)2\0>&?\0[^\0]*", "", "\0".join(words))
    words = text.split("\0")
    # What is sent to a file is not shown, and a here-document is no file.
    if any(word.startswith((">", "<<", "&>")) or (reader == "sed" and word.startswith("-i")) for word in words):
        return []
    operands = [word for word in words if word and not re.fullmatch(r"-.*|\+?\d+|<", word)]
    return operands[1:] if reader in ("sed", "awk") else operands


def _joined(folder: str, path: str) -> str:
    return posixpath.normpath(path if path.startswith(("~", "$")) else posixpath.join(folder, path))


def _js_values(key: str, code: str) -> list[str]:
    return [_js_text(literal) for literal in re.findall(rf"\b{key}{_JS_STRING}", code, re.DOTALL)]


def _js_text(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1])
