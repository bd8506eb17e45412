"""Turn a script's calls, under the common tool names, into what Codex's model would send."""

import contextlib
import json
import re
import shlex
from pathlib import Path
from typing import Any

from skillprobe_agents.codex.reading import PLAIN_READ, SHELL_TOOL
from skillprobe_agents.tools import no_such_tool
from skillprobe_schema import NativeCall, Offer, ToolCall, Unmeasured, Workspace

PATCH_TOOL = "apply_patch"

_CODE_TOOL = "functions.exec"
# The longest that it waits before it leaves a command running, and goes back to the model.
_WAIT_MS = 30_000


def native_call(call: ToolCall, offer: Offer) -> NativeCall:
    try:
        tool, given = _direct_call(call, offer)
    except KeyError as error:
        raise Unmeasured("unsupported", f"the script's `{call.name}` call lacks the argument {error}") from None
    if tool == PATCH_TOOL and offer.tools.isdisjoint((PATCH_TOOL, _CODE_TOOL)):
        # A model that it does not know gets no such tool, but a command of that name does the same.
        tool, given = SHELL_TOOL, {"cmd": f"{PATCH_TOOL} <<'END_OF_PATCH'\n{given}\nEND_OF_PATCH"}
    for offered in offer.tools:
        namespace, _, name = offered.rpartition(".")
        if name == tool:
            return NativeCall(name, given, namespace or None)
    mcp = re.fullmatch(r"(mcp__.+?)__(.+)", tool.replace("-", "_"))
    if _CODE_TOOL in offer.tools and (mcp or tool in (SHELL_TOOL, PATCH_TOOL)):
        pragma = f'// @exec: {{"yield_time_ms": {2 * _WAIT_MS}}}'
        return NativeCall("exec", f"{pragma}\ntext(await tools.{tool.replace('-', '_')}({json.dumps(given)}));")
    if mcp:
        return NativeCall(mcp[2], given, mcp[1])
    raise no_such_tool("codex", call.name)


def as_patch(call: ToolCall, offer: Offer) -> str:
    """A `Write` or an `Edit`, in the format that OpenAI's models use with other agents too."""
    return str(native_call(call, Offer(frozenset({PATCH_TOOL}), offer.workspace)).input)


def _direct_call(call: ToolCall, offer: Offer) -> tuple[str, dict[str, Any] | str]:
    given = call.input
    match call.name:
        case "Bash":
            return _shell(str(given["command"]))
        case "Read":
            return _shell(PLAIN_READ + shlex.quote(str(given["file_path"])))
        case "Skill":
            folder = shlex.quote(str(given["skill"]).removeprefix("/"))
            return _shell(f"{PLAIN_READ}~/.agents/skills/{folder}/SKILL.md")
        case "Write":
            return _patch(f"*** Add File: {given['file_path']}", *_marked("+", str(given["content"])))
        case "Edit":
            return _patch(f"*** Update File: {given['file_path']}", "@@", *_hunk(given, offer.workspace))
    # A script gives a free-form tool its text as `input`.
    return call.name, given["input"] if call.name in ("exec", PATCH_TOOL) else given


def _shell(command: str) -> tuple[str, dict[str, Any]]:
    return SHELL_TOOL, {"cmd": command, "yield_time_ms": _WAIT_MS}


def _patch(*lines: str) -> tuple[str, str]:
    return PATCH_TOOL, "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def _hunk(edit: dict[str, Any], workspace: Workspace | None) -> list[str]:
    """A patch replaces whole lines, and an edit may name a part of one."""
    old, new = str(edit["old_string"]), str(edit["new_string"])
    text = _text_of(str(edit["file_path"]), workspace) if workspace else ""
    if old in text and (edit.get("replace_all") or text.count(old) == 1):
        start = text.rfind("\n", 0, text.index(old)) + 1
        end = text.find("\n", text.rindex(old) + len(old))
        lines = text[start:] if end < 0 else text[start : end + 1]
        old, new = lines, lines.replace(old, new)
    return [*_marked("-", old), *_marked("+", new)]


def _text_of(path: str, workspace: Workspace) -> str:
    with contextlib.suppress(OSError, ValueError):
        from_home = (Path(workspace.inside(workspace.workdir)) / path).relative_to(workspace.inside(workspace.home))
        file = (workspace.home / from_home).resolve()
        if file.is_relative_to(workspace.home.resolve()) and file.is_file():
            return file.read_text(encoding="utf-8")
    return ""


def _marked(mark: str, text: str) -> list[str]:
    return [mark + line for line in text.removesuffix("\n").split("\n")] if text else []
