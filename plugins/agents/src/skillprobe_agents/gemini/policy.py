"""A scenario's `tools`, and a trigger query's ban on writing, as rules for Gemini CLI's policy engine."""

import json
import re
from collections.abc import Sequence
from typing import Any

from skillprobe_agents.gemini.calls import native_name
from skillprobe_schema import McpServer, Scenario

_NEED_PERMISSION = ["write_file", "replace", "run_shell_command", "web_fetch"]
_PLAN_TOOLS = ["enter_plan_mode", "exit_plan_mode"]
_COMMAND_PREFIX = re.compile(r"Bash\(([^*]+?)[ :]\*\)")
_WHOLE_SERVER = re.compile(r"mcp__((?:(?!__).)+)(?:__\*)?")
_ALLOW = {"decision": "allow", "allowRedirection": True, "allowCommandSubstitution": True}
_DENY = {"decision": "deny"}


def approves_all(scenario: Scenario) -> bool:
    return scenario.allow_tools is None and scenario.should_trigger is None


def untranslatable(scenario: Scenario) -> str | None:
    return next((rule for rule in (*(scenario.allow_tools or ()), *scenario.deny_tools) if not _matcher(rule)), None)


def as_toml(scenario: Scenario, stubs: Sequence[McpServer]) -> str:
    """The first rule that matches wins. All rank above the approval mode, and above a fixture's `tools.allowed`."""
    lines = []
    for rank, group in enumerate(_rules(scenario, stubs)):
        for rule in group:
            pairs = (rule | {"priority": 999 - rank}).items()
            lines += ["[[rule]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs)]
    return "\n".join(lines) + "\n"


def _rules(scenario: Scenario, stubs: Sequence[McpServer]) -> list[list[dict[str, Any]]]:
    is_query = scenario.should_trigger is not None
    denied = [_matcher(rule) | _DENY for rule in scenario.deny_tools]
    granted = () if is_query else (*(scenario.allow_tools or ()), *(f"mcp__{server.name}" for server in stubs))
    # It hides a tool that can never be used. A rule that matches no arguments keeps it on offer, to be refused.
    shown = [*_NEED_PERMISSION, *(rule["toolName"] for rule in denied if "mcpName" not in rule)]
    return [
        [{"toolName": _PLAN_TOOLS, **_DENY}],
        [{"toolName": shown, "argsPattern": "^never$", "decision": "allow"}],
        denied,
        [_matcher(rule) | _ALLOW for rule in ("Skill", *granted)],
        [] if approves_all(scenario) else [{"toolName": [*_NEED_PERMISSION, "mcp_*"], **_DENY}],
    ]


def _matcher(rule: str) -> dict[str, Any]:
    """Translate a tool rule. The result is empty if it has no equivalent."""
    if command := _COMMAND_PREFIX.fullmatch(rule):
        return {"toolName": native_name("Bash"), "commandPrefix": command[1]}
    if server := _WHOLE_SERVER.fullmatch(rule):
        return {"toolName": "*", "mcpName": server[1]}
    return {"toolName": native_name(rule)} if re.fullmatch(r"[\w.-]+", rule) else {}
