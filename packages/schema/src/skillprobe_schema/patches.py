"""The format of `apply_patch`, the tool with which OpenAI's models write files on any agent."""

import contextlib
import re
from pathlib import Path
from typing import Any

from skillprobe_schema.agents import Offer
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import Unmeasured
from skillprobe_schema.workspaces import Workspace

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+)")


def as_patch(call: ToolCall, offer: Offer) -> str:
    """A scripted `Write` or `Edit` as the input of `apply_patch`, with which OpenAI's models write files."""
    given = call.input
    try:
        if call.name == "Write":
            lines = [f"*** Add File: {given['file_path']}", *_marked("+", str(given["content"]))]
        else:
            lines = [f"*** Update File: {given['file_path']}", "@@", *_hunk(given, offer.workspace)]
    except KeyError as error:
        raise Unmeasured("unsupported", f"the script's `{call.name}` call lacks the argument {error}") from None
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def calls_in_patch(patch: str) -> list[ToolCall]:
    """The input of `apply_patch` as one `Write` or `Edit` for each file in it."""
    files: list[tuple[str, str, list[str]]] = []
    for line in patch.split("\n"):
        # Agents take an indented header, except where it may be a line of context.
        is_in_update = files and files[-1][0] == "Update"
        if header := _HEADER.match(line if is_in_update else line.lstrip()):
            files.append((header[1], header[2], []))
        elif files:
            files[-1][2].append(line)
    return [_patched(*file) for file in files]


def _patched(action: str, path: str, lines: list[str]) -> ToolCall:
    def side(sign: str) -> str:
        return "".join(f"{line[1:]}\n" for line in lines if line.startswith((" ", sign)))

    if action == "Add":
        return ToolCall("Write", {"file_path": path.strip(), "content": side("+")}, native_name="apply_patch")
    arguments = {"file_path": path.strip(), "old_string": side("-"), "new_string": side("+")}
    return ToolCall("Edit", arguments, native_name="apply_patch")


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
    inside = Path(workspace.inside(workspace.workdir)) / path
    for root in (workspace.workdir, workspace.home):
        with contextlib.suppress(OSError, ValueError):
            file = (root / inside.relative_to(workspace.inside(root))).resolve()
            if file.is_relative_to(workspace.home.resolve()) and file.is_file():
                return file.read_text(encoding="utf-8")
    return ""


def _marked(mark: str, text: str) -> list[str]:
    return [mark + line for line in text.removesuffix("\n").split("\n")] if text else []
