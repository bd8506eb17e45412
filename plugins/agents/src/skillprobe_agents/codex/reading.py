"""Infer file reads and skill loads from Codex's shell commands, since it has no tools for them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from skillprobe_runner.project import files_read, skill_among
from skillprobe_schema import Skill, ToolCall, is_read_only, simple_commands

SHELL_TOOL = "exec_command"
PLAIN_READ = "cat -u -- "
"""Opens the command that stands for a script's `Read` or `Skill`. `-u` does nothing, so no model types it."""

_SKILL_FILE = re.compile(r"/\.agents/skills/([^/]+)/SKILL\.md$")
_JS_STRING = r"""["']?\s*:\s*("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`)"""


def commands_in(tool: str, arguments: Any) -> list[str]:
    """The shell commands that a model's call would run. Newer models make that call in JavaScript."""
    return _arguments(tool, arguments, "cmd")


def _arguments(tool: str, arguments: Any, key: str) -> list[str]:
    if tool == SHELL_TOOL and isinstance(arguments, dict):
        return [str(arguments.get(key) or "")]
    is_code = tool == "exec" and isinstance(arguments, str) and SHELL_TOOL in arguments
    return _js_values(key, arguments) if is_code else []


def call_in_reply(tool: str, arguments: Any) -> ToolCall | None:
    if not (commands := commands_in(tool, arguments)):
        return None
    command, workdir = "\n".join(commands), next(iter(_arguments(tool, arguments, "workdir")), "")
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


def _js_values(key: str, code: str) -> list[str]:
    return [_js_text(literal) for literal in re.findall(rf"\b{key}{_JS_STRING}", code, re.DOTALL)]


def _js_text(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return re.sub(r"\\(.)", lambda found: {"n": "\n", "t": "\t"}.get(found[1], found[1]), literal[1:-1])
