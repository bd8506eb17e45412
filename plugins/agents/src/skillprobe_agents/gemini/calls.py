"""Gemini CLI's tools under their common names, and back."""

import re
from collections.abc import Sequence
from typing import Any

from skillprobe_runner.project import no_such_tool
from skillprobe_schema import McpServer, NativeCall, Offer, ToolCall, ToolTable

_TOOLS: dict[str, tuple[str, dict[str, str]]] = {
    "Skill": ("activate_skill", {"skill": "name"}),
    "Read": ("read_file", {"offset": "start_line"}),
    "Write": ("write_file", {}),
    "Edit": ("replace", {"replace_all": "allow_multiple"}),
    "Bash": ("run_shell_command", {"run_in_background": "is_background"}),
    "Glob": ("glob", {"path": "dir_path"}),
    "Grep": ("grep_search", {"path": "dir_path", "glob": "include_pattern"}),
    "WebFetch": ("web_fetch", {}),
    "WebSearch": ("google_web_search", {}),
    "TodoWrite": ("write_todos", {}),
    "Agent": ("invoke_agent", {"subagent_type": "agent_name"}),
}
_TABLE = ToolTable("gemini", _TOOLS)
_LONGEST_NAME = 63


def native_name(tool: str) -> str:
    if not tool.startswith("mcp__"):
        tool = "Agent" if tool == "Task" else tool  # Its former name.
        return _TOOLS[tool][0] if tool in _TOOLS else tool
    name = re.sub(r"[^\w.:-]", "_", "mcp_" + tool.removeprefix("mcp__").replace("__", "_", 1), flags=re.ASCII)
    return name if len(name) <= _LONGEST_NAME else f"{name[:30]}...{name[-30:]}"


def native_call(call: ToolCall, offer: Offer) -> NativeCall:
    if not call.name.startswith("mcp__"):
        return _TABLE.native(ToolCall(call.name, _completed(call.name, dict(call.input))), offer)
    if native_name(call.name) not in offer.tools:
        raise no_such_tool("gemini", call.name)
    return NativeCall(native_name(call.name), call.input)


def common_call(tool: str, arguments: Any, stubs: Sequence[McpServer] = ()) -> ToolCall:
    call = _TABLE.common(tool, arguments)
    if found := re.fullmatch(r"mcp_([^_]+)_(.+)", tool):
        # The native name does not say where a server's name ends. A stub's is known.
        known = (f"mcp__{server.name}__{name}" for server in stubs for name in server.tools)
        call.name = next((name for name in known if native_name(name) == tool), f"mcp__{found[1]}__{found[2]}")
        call.native_name = tool
    return call


def _completed(tool: str, given: dict[str, Any]) -> dict[str, Any]:
    """Add the arguments that the native tool requires, or takes in another form."""
    if tool == "Edit":
        given.setdefault("instruction", "Replace the old text with the new.")
    elif tool == "Read" and isinstance(given.get("limit"), int) and isinstance(given.get("offset", 1), int):
        given["end_line"] = given.get("offset", 1) + given.pop("limit") - 1
    elif tool == "WebFetch" and "url" in given:
        given["prompt"] = f"{given.pop('url')} {given.get('prompt', '')}".strip()
    elif tool == "TodoWrite" and isinstance(given.get("todos"), list):
        todos = (todo if isinstance(todo, dict) else {} for todo in given["todos"])
        given["todos"] = [{"description": todo.get("content"), "status": todo.get("status")} for todo in todos]
    elif tool == "Agent" and given.get("subagent_type", "general-purpose") == "general-purpose":
        given["subagent_type"] = "generalist"
    return given
