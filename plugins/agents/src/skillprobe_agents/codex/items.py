"""Read the items that Codex reports as tool calls under the common names."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from skillprobe_agents.codex import reading
from skillprobe_agents.codex.scripting import PATCH_TOOL
from skillprobe_runner.checks import QUESTION_TOOL
from skillprobe_schema import Skill, TaskLog, ToolCall

Item = dict[str, Any]

_PATCH_FAILURE = re.compile(r"apply_patch verification failed[^\n]*")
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


def failed_patches(call: Item, result: Item) -> list[ToolCall]:
    """Find patches that did not apply. They never become items, so only the model's call and result tell."""
    output = result.get("output")
    said = "\n".join(part.get("text", "") for part in output) if isinstance(output, list) else str(output)
    failure, text = _PATCH_FAILURE.search(said), str(call.get("input") or call.get("arguments"))
    if not failure:
        return []
    return [
        ToolCall(
            "Write" if action == "Add" else "Edit",
            {"file_path": path, "patch": text},
            native_name=PATCH_TOOL,
            result=failure[0],
            failed=True,
        )
        for action, path in _PATCHED_FILE.findall(text)
    ]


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
            return reading.calls_of(_without_shell(item["command"]), item["cwd"], folders)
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


def _without_shell(command: str) -> str:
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
