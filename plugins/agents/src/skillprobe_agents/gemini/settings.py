"""The files in HOME that set Gemini CLI up. It takes these settings from no flag, and from no file elsewhere.

It skips a system settings file that lies under /tmp.
"""

import json
from collections.abc import Sequence
from typing import Any

from skillprobe_agents.gemini import skills
from skillprobe_schema import McpServer, Trial, Unmeasured, Workspace, invoked_skill

_USER_SETTINGS = "home:.gemini/settings.json"
_USER_MEMORY = "home:.gemini/GEMINI.md"
_SETTINGS: dict[str, Any] = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    # Its default of 10 attempts spends minutes on an endpoint that is down.
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 3},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    # The detector calls a model, and reports a run that it has ended as a success.
    "model": {"disableLoopDetection": True},
    # Or it takes GEMINI.md from a git repository above the temp folder.
    "context": {"memoryBoundaryMarkers": []},
    # So that a result does not depend on whether this machine has `rg`, or a terminal library.
    "tools": {"useRipgrep": False, "shell": {"enableInteractiveShell": False}},
}


def prepare(trial: Trial, workspace: Workspace) -> None:
    _add(workspace, _SETTINGS)
    if trial.max_turns and not trial.settings.gateway:
        _add(workspace, {"model": {"maxSessionTurns": trial.max_turns}})
    # It loads the first such file on the way up to the root. This one ends the search inside the sandbox.
    if not any(workspace.path(name).exists() for name in ("home:.gemini/.env", "home:.env")):
        workspace.write("home:.gemini/.env", "")
    for skill, _ in filter(None, (invoked_skill(prompt, trial.scenario) for prompt in trial.scenario.prompts)):
        command = skills.command_name(skill).replace(":", "/")
        workspace.write(f"home:.gemini/commands/{command}.toml", skills.command_file(skill))
    if added := trial.scenario.system_prompt:
        memory = workspace.path(_USER_MEMORY)
        workspace.write(_USER_MEMORY, (memory.read_bytes() + b"\n\n" if memory.is_file() else b"") + added.encode())


def add_servers(servers: Sequence[McpServer], workspace: Workspace) -> None:
    real = _read(workspace, "ws:.gemini/settings.json").get("mcpServers") or {}
    if taken := next((server.name for server in servers if server.name in real), None):
        message = f"the agent `gemini` would start the MCP server `{taken}` of .gemini/settings.json, not its stub"
        raise Unmeasured("unsupported", message)
    stubs = {server.name: {"command": server.command[0], "args": server.command[1:]} for server in servers}
    workspace.write(_USER_SETTINGS, json.dumps(_read(workspace, _USER_SETTINGS) | {"mcpServers": stubs}, indent=2))


def _add(workspace: Workspace, settings: dict[str, Any]) -> None:
    workspace.write(_USER_SETTINGS, json.dumps(_merged(_read(workspace, _USER_SETTINGS), settings), indent=2))


def _read(workspace: Workspace, name: str) -> dict[str, Any]:
    file = workspace.path(name)
    try:
        return dict(json.loads(file.read_bytes())) if file.is_file() else {}
    except (ValueError, TypeError) as error:
        message = f"the agent `gemini` needs the fixture's {name} to be a JSON object with no comments: {error}"
        raise Unmeasured("unsupported", message) from None


def _merged(theirs: Any, ours: Any) -> Any:
    if not (isinstance(theirs, dict) and isinstance(ours, dict)):
        return ours
    return theirs | {key: _merged(theirs.get(key), value) for key, value in ours.items()}
