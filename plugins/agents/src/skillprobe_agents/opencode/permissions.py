"""A scenario's `tools` as OpenCode's rules.

A call is stopped by `ask`, which `opencode run` refuses. `deny` would take the tool out of the model's sight.
"""

import re
from typing import Any

from skillprobe_agents.opencode.tools import mcp_name, mcp_names
from skillprobe_schema import Job, Scenario

_KEYS = {
    **{tool: tool.lower() for tool in ("Bash", "Read", "Edit", "Glob", "Grep", "Skill", "WebFetch", "WebSearch")},
    "Write": "edit",
    "TodoWrite": "todowrite",
    "Agent": "task",
}
_COMMAND_RULE = re.compile(r"Bash\((.+)\)", re.DOTALL)
# The last stands for the tools of MCP servers.
_ACTING = ("bash", "edit", "webfetch", "websearch", "*_*")
_ASKED_BY_DEFAULT = ("external_directory", "doom_loop")


def unsupported(scenario: Scenario) -> str | None:
    for rules in (scenario.allow_tools or (), scenario.deny_tools):
        if rule := next((rule for rule in rules if _translated(rule) is None), None):
            return f"the agent `opencode` has no permission rule like `{rule}`. It takes whole tools, and `Bash(...)`."
        if ("Write" in rules) != ("Edit" in rules):
            return "the agent `opencode` has one permission for `Write` and `Edit`: name both in `tools`, or neither"
    return None


def is_restricted(scenario: Scenario) -> bool:
    return scenario.should_trigger is not None or scenario.allow_tools is not None or bool(scenario.deny_tools)


def rules(job: Job) -> dict[str, Any]:
    """Of the rules that match a call, the last one counts."""
    scenario = job.trial.scenario
    if not is_restricted(scenario):
        return {}
    allowed = () if scenario.should_trigger is not None else scenario.allow_tools
    found: dict[str, Any] = {} if allowed is None else dict.fromkeys(_ACTING, "ask")
    found |= dict.fromkeys([*_ASKED_BY_DEFAULT, "read", *mcp_names(job.mcp_servers)], "allow")
    for action, given in (("allow", allowed or ()), ("ask", scenario.deny_tools)):
        for key, pattern in filter(None, map(_translated, given)):
            earlier = found.pop(key, {})
            patterns = {"*": earlier} if isinstance(earlier, str) else earlier
            patterns.pop(pattern, None)
            found[key] = action if pattern == "*" else patterns | {pattern: action}
    return found


def _translated(rule: str) -> tuple[str, str] | None:
    if command := _COMMAND_RULE.fullmatch(rule):
        return "bash", re.sub(r":\*$", " *", command[1])
    if rule.startswith("mcp__") and "(" not in rule:
        is_whole_server = rule.count("__") == 1 or rule.endswith("__*")
        return f"{mcp_name(rule.removesuffix('__*'))}_*" if is_whole_server else mcp_name(rule), "*"
    return (_KEYS[rule], "*") if rule in _KEYS else None
