"""Read the items that Codex reports as tool calls under the common names.

A patch that adds a file is a `Write`, and one that changes, moves or deletes it an `Edit`, with the removed and added
lines. One that does not apply is a failed call with `file_path`, and with the call's text as `patch`. Viewing an image
is a `Read`. After a question to the user, Codex goes on without an answer.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import structs

from skillprobe_agents.codex import reading
from skillprobe_agents.codex.scripting import PATCH_TOOL
from skillprobe_runner.checks import QUESTION_TOOL
from skillprobe_schema import Skill, TaskLog, ToolCall

Item = dict[str, Any]

_REJECTION = re.compile(
    r"(?:apply_patch verification failed|exec_command failed|failed to parse function arguments"
    r"|\Aunsupported (?:custom tool )?call)[^\n]*"
)
# The patch may be a string in JavaScript or JSON.
_PATCHED_FILE = re.compile(r"\*\*\* (Add|Update|Delete) File: (.+?)(?:\n|\\n)")


def calls_in(item: Item, folders: Mapping[Skill, str]) -> list[ToolCall]:
    """One item may be several calls: a patch can change many files."""
    calls = _calls(item, folders)
    for call in calls:
        call.refused = item.get("status") == "declined"
        call.failed = item.get("status") in ("failed", "declined")
        call.result = _result(item)
    return calls


def rejected_calls(call: Item, result: Item, reported: Sequence[ToolCall]) -> list[ToolCall]:
    """Find what the model asked for and Codex did not start. That is no item, so only the call and its result tell.

    `reported` holds the calls that Codex has reported since.
    """
    output, text = result.get("output"), str(call.get("input") or call.get("arguments"))
    said = "\n".join(part.get("text", "") for part in output) if isinstance(output, list) else str(output)
    # A command's own output may quote anything.
    for made in reported:
        said = said.replace(json.dumps(made.result, ensure_ascii=False), "").replace(made.result or "\0", "")
    rejection = _REJECTION.search(said)
    if not rejection:
        return []
    asked = _asked_for(str(call.get("name")), text, is_patch=rejection[0].startswith(PATCH_TOOL))
    for made in reported:
        same = (item for item in asked if item.name == made.name and _subject(made).endswith(_subject(item)))
        if found := next(same, None):
            asked.remove(found)
    is_refusal = not rejection[0].startswith((PATCH_TOOL, "failed to parse"))
    return [structs.replace(item, result=rejection[0], failed=True, refused=is_refusal) for item in asked]


def _asked_for(tool: str, text: str, *, is_patch: bool) -> list[ToolCall]:
    arguments: Any = text
    with contextlib.suppress(ValueError):
        arguments = json.loads(text)
    commands = [] if is_patch else reading.commands_in(tool, arguments)
    patched = [
        ToolCall("Write" if action == "Add" else "Edit", {"file_path": path, "patch": text}, PATCH_TOOL)
        for action, path in ([] if commands else _PATCHED_FILE.findall(text))
    ]
    calls = [ToolCall("Bash", {"command": command}, reading.SHELL_TOOL) for command in commands] + patched
    return calls or [ToolCall(tool, arguments if isinstance(arguments, dict) else {"input": text})]


def _subject(call: ToolCall) -> str:
    return str(call.input.get("command") or call.input.get("file_path") or "")


def note_subagents(item: Item, tasks: TaskLog) -> None:
    """Report subagents by the ids in their model calls: a path, or for older models a thread's id."""
    if item["type"] == "subAgentActivity" and item["kind"] == "started":
        tasks.started(item["agentPath"], item["id"])
    elif item["type"] == "subAgentActivity" and item["kind"] == "completed":
        tasks.ended(item["agentPath"])
    elif item["type"] == "collabAgentToolCall" and item["tool"] == "spawnAgent":
        for thread in item["receiverThreadIds"]:
            tasks.started(thread, item["id"])


def _calls(item: Item, folders: Mapping[Skill, str]) -> list[ToolCall]:
    match item["type"]:
        case "commandExecution":
            return reading.calls_of(without_shell(item["command"]), item["cwd"], folders)
        case "fileChange":
            return [_change(change) for change in item["changes"]]
        case "mcpToolCall":
            return [ToolCall(f"mcp__{item['server']}__{item['tool']}", dict(item["arguments"] or {}))]
        case "agentMessage" if item.get("questions"):
            return [ToolCall(QUESTION_TOOL, {"questions": item["questions"]}, "request_user_input_async")]
        case "imageView":
            return [ToolCall("Read", {"file_path": item["path"]}, "view_image")]
        case "collabAgentToolCall" if item["tool"] == "spawnAgent":
            return [ToolCall("Agent", {"prompt": item.get("prompt")}, "spawn_agent")]
        case "subAgentActivity" if item["kind"] == "started":
            return [ToolCall("Agent", {"name": item["agentPath"]}, "spawn_agent")]
    return []


def without_shell(command: str) -> str:
    """Take the command out of `/bin/bash -c 'COMMAND'`, which is how Codex reports it."""
    try:
        words = shlex.split(command)
    except ValueError:
        return command
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else command


def _change(change: Item) -> ToolCall:
    path, kind, diff = change["path"], change["kind"], change["diff"]
    if kind["type"] == "add":
        return ToolCall("Write", {"file_path": path, "content": diff}, PATCH_TOOL)
    if kind["type"] == "delete":
        return ToolCall("Edit", {"file_path": path, "old_string": diff, "new_string": "", "deleted": True}, PATCH_TOOL)
    old, new = ("\n".join(line[1:] for line in diff.split("\n") if line.startswith(mark)) for mark in "-+")
    moved = {"moved_to": kind["move_path"]} if kind.get("move_path") else {}
    return ToolCall("Edit", {"file_path": path, "old_string": old, "new_string": new, **moved}, PATCH_TOOL)


def _result(item: Item) -> str | None:
    if item["type"] != "mcpToolCall":
        return item.get("aggregatedOutput")
    if item.get("error"):
        return str(item["error"]["message"])
    parts = (item.get("result") or {}).get("content")
    return None if parts is None else "\n".join(str(part.get("text", f"[{part['type']}]")) for part in parts)
