"""OpenCode's tools under their common names."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from skillprobe_schema import Check, McpServer, NativeCall, Offer, ToolCall, ToolTable, as_patch, calls_in_patch

_PATH = {"file_path": "filePath"}
_EDIT = _PATH | {"old_string": "oldString", "new_string": "newString", "replace_all": "replaceAll"}
_TABLE = ToolTable(
    "opencode",
    {
        "Skill": ("skill", {"skill": "name"}),
        "Read": ("read", _PATH),
        "Write": ("write", _PATH),
        "Edit": ("edit", _EDIT),
        "Bash": ("bash", {}),
        "Glob": ("glob", {}),
        "Grep": ("grep", {"glob": "include"}),
        "WebFetch": ("webfetch", {}),
        "WebSearch": ("websearch", {}),
        "TodoWrite": ("todowrite", {}),
        "Agent": ("task", {}),
    },
)


def mcp_name(common: str) -> str:
    return re.sub(r"[^\w-]", "_", common.removeprefix("mcp__").replace("__", "_", 1), flags=re.ASCII)


def mcp_names(servers: Sequence[McpServer]) -> dict[str, str]:
    """The common name of each stub tool, by OpenCode's."""
    common = (f"mcp__{server.name}__{tool}" for server in servers for tool in server.tools)
    return {mcp_name(name): name for name in common}


def mcp_names_in(checks: Sequence[Check]) -> dict[str, str]:
    """Map the tools of a fixture's own servers to common names. `server_tool` does not show where to split."""
    common = re.findall(r"mcp__[\w.-]+", repr(checks))
    return {mcp_name(name): name for name in common}


def native_call(call: ToolCall, offer: Offer) -> NativeCall:
    if call.name.startswith("mcp__") and mcp_name(call.name) in offer.tools:
        return NativeCall(mcp_name(call.name), call.input)
    if call.name in ("Write", "Edit") and "apply_patch" in offer.tools:
        return NativeCall("apply_patch", {"patchText": as_patch(call, offer)})
    if call.name == "Agent" and call.input.get("subagent_type", "general-purpose") == "general-purpose":
        call = ToolCall(call.name, call.input | {"subagent_type": "general"})
    return _TABLE.native(call, offer)


def common_calls(tool: str, arguments: Any, mcp: Mapping[str, str] | None = None) -> list[ToolCall]:
    """A patch is one call for each file in it."""
    call = _TABLE.common(tool, arguments)
    if mcp and tool in mcp:
        return [ToolCall(mcp[tool], call.input, native_name=tool)]
    return (calls_in_patch(str(call.input.get("patchText"))) if tool == "apply_patch" else []) or [call]
