"""A scenario's `tools` and `answers`, and a trigger query's ban on writing, as replies to Codex's requests."""

from skillprobe_schema import Scenario, ToolCall, Unmeasured, User, Workspace, is_read_only

LACKED_TOOLS = ("Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit", "TodoWrite")

_ASKING_TOOLS = ("Bash", "Read", "Write", "Edit")


def is_restricted(scenario: Scenario) -> bool:
    return scenario.should_trigger is not None or scenario.allow_tools is not None or bool(_must_ask(scenario))


def unsupported(scenario: Scenario) -> str | None:
    if rule := next((rule for rule in (*(scenario.allow_tools or ()), *scenario.deny_tools) if "(" in rule), None):
        return f"the agent `codex` takes whole tools in `tools`, and no rule such as `{rule}`"
    if tool := next((tool for tool in _must_ask(scenario) if tool not in (*_ASKING_TOOLS, *LACKED_TOOLS)), None):
        return f"the agent `codex` cannot be made to ask for permission to use `{tool}`"
    return None


def check_fixture(scenario: Scenario, workspace: Workspace) -> None:
    for folder in ("home:.codex/rules", "ws:.codex/rules"):
        if is_restricted(scenario) and any(workspace.path(folder).glob("*.rules")):
            lack = "so it cannot heed `tools` or `answers`, or keep a trigger query from writing"
            raise Unmeasured("unsupported", f"the agent `codex` runs what {folder} allows without asking, {lack}")


def permits(call: ToolCall, scenario: Scenario, user: User) -> bool:
    # It reads and searches through its shell, so that must work wherever `Read` would.
    # Its own read-only sandbox cannot always start inside ours.
    is_harmless = call.name in ("Skill", "Read") or (call.name == "Bash" and is_read_only(call.input["command"]))
    if scenario.should_trigger is not None:
        return is_harmless
    if decision := user.permit(call):
        return decision.allowed
    allowed = scenario.allow_tools
    return call.name not in scenario.deny_tools and (is_harmless or allowed is None or call.name in allowed)


def _must_ask(scenario: Scenario) -> list[str]:
    return [*scenario.deny_tools, *(answer.tool for answer in scenario.answers if answer.tool)]
