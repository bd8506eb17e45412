"""Copilot's tools under their common names. Which ones it offers depends on the model's name."""

import re
from collections.abc import Collection
from typing import Any

from skillprobe_schema import NativeCall, Offer, ToolCall, ToolTable, as_patch, calls_in_patch

HARMLESS = ("read_bash", "list_bash", "stop_bash", "read_agent", "list_agents", "write_agent", "sql")
"""`sql` reaches only the session's own database."""

_PATCH = "apply_patch"
_PATH = {"file_path": "path"}
_SEARCH = {"path": "paths"}
_TABLE = ToolTable(
    "copilot",
    {
        "Skill": ("skill", {}),
        "Read": ("view", _PATH),
        "Write": ("create", _PATH | {"content": "file_text"}),
        "Edit": ("edit", _PATH | {"old_string": "old_str", "new_string": "new_str"}),
        "Bash": ("bash", {}),
        "Glob": ("glob", _SEARCH),
        "Grep": ("grep", _SEARCH),
        "Agent": ("task", {"subagent_type": "agent_type"}),
    },
)
_WITH_RG = ToolTable("copilot", {"Grep": ("rg", _SEARCH)})
# Copilot rejects a call that lacks one of these.
_REQUIRED: dict[str, dict[str, Any]] = {
    # After `initial_wait` seconds it would leave the command running, and the script would go on too soon.
    "Bash": {"description": "Run a command", "initial_wait": 600},
    "Agent": {"description": "Delegate", "name": "helper", "subagent_type": "general-purpose"},
}


def mcp_name(common: str) -> str:
    return re.sub(r"[^\w-]", "-", common.removeprefix("mcp__").replace("__", "-", 1), flags=re.ASCII)


def native_call(call: ToolCall, offer: Offer) -> NativeCall:
    if call.name.startswith("mcp__") and mcp_name(call.name) in offer.tools:
        return NativeCall(mcp_name(call.name), call.input)
    if call.name in ("Write", "Edit", _PATCH) and _PATCH in offer.tools:
        return NativeCall(_PATCH, str(call.input.get("input")) if call.name == _PATCH else as_patch(call, offer))
    given = _REQUIRED.get(call.name, {}) | call.input
    if call.name in _REQUIRED and given.pop("run_in_background", False):
        given["mode"] = "async" if call.name == "Bash" else "background"
    table = _WITH_RG if call.name == "Grep" and "rg" in offer.tools else _TABLE
    return table.native(ToolCall(call.name, given), offer)


def common_calls(tool: str, arguments: Any, mcp_tools: Collection[str] = ()) -> list[ToolCall]:
    """A patch is one call for each file in it. `mcp_tools` are common names, since `server-tool` cannot be split."""
    call = (_WITH_RG if tool == "rg" else _TABLE).common(tool, arguments)
    if common := next((name for name in mcp_tools if mcp_name(name) == tool), None):
        return [ToolCall(common, call.input, native_name=tool)]
    return (calls_in_patch(str(call.input.get("input"))) if tool == _PATCH else []) or [call]
