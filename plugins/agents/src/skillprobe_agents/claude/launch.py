"""The command line, settings and environment with which Claude Code is started."""

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skillprobe_agents.claude.probing import read_only_settings
from skillprobe_agents.shell import pinned_shell
from skillprobe_schema import Job, Workspace

# Approved ahead, since a skill's !`command` and a background subagent are refused without anyone being asked.
_ORDINARY_TOOLS = ("Bash", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch", "Agent")
# Plan mode needs a person to approve the plan, and a classifier on the server.
_PLAN_TOOLS = ("EnterPlanMode", "ExitPlanMode")
_INHERITED_MEMORY = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")
DEFAULT_ENV = {
    # Its default of 10 spends three minutes on an endpoint that is down.
    "CLAUDE_CODE_MAX_RETRIES": "4",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    # Otherwise a slow MCP server's tools are offered in one run and not in the next.
    "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",
}
_CREDENTIAL_VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


def command(program: Path, job: Job, plugins: Sequence[Path]) -> list[str]:
    workspace = job.workspace
    settings_file = workspace.tmp / "claude-settings.json"
    settings_file.write_text(json.dumps(_settings(job)), encoding="utf-8")
    argv = [str(program), "--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
    # The echo tells whether a /name resolved. Without the forwarding, a nested subagent's calls go unreported.
    argv += ["--replay-user-messages", "--forward-subagent-text"]
    # We answer its requests for permission ourselves, which works as root too.
    argv += ["--permission-mode", "default", "--permission-prompt-tool", "stdio"]
    argv += ["--settings", workspace.inside(settings_file)]
    if job.trial.max_turns:
        argv.append(f"--max-turns={job.trial.max_turns}")
    if job.trial.scenario.system_prompt:
        prompt_file = workspace.tmp / "claude-system-prompt.txt"
        prompt_file.write_text(job.trial.scenario.system_prompt, encoding="utf-8")
        argv.append(f"--append-system-prompt-file={workspace.inside(prompt_file)}")
    if job.mcp_servers:
        # Strict, so that no real server starts in a stub's place.
        argv += ["--strict-mcp-config", f"--mcp-config={_mcp_config(job)}"]
    if job.model:
        argv.append(f"--model={job.model}")
    return argv + [f"--plugin-dir={workspace.inside(plugin)}" for plugin in plugins]


def environment(job: Job) -> dict[str, str]:
    scenario = job.trial.scenario
    chosen = {*scenario.env, *scenario.pass_env}
    env = {name: value for name, value in DEFAULT_ENV.items() if name not in chosen}
    # The last makes it say when it is idle.
    env |= pinned_shell(scenario) | temp_folder(job.workspace) | {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1"}
    if job.endpoint is None:
        return env | job.direct_env
    # A scenario's own key would win over the dummy, and the gateway would refuse it.
    env |= dict.fromkeys(chosen.intersection(_CREDENTIAL_VARIABLES), "")
    return env | {"ANTHROPIC_BASE_URL": job.endpoint.url, job.endpoint.variable: job.endpoint.token}


def temp_folder(workspace: Workspace) -> dict[str, str]:
    """On macOS it ignores TMPDIR, and would keep its tasks' output outside the trial."""
    return {"CLAUDE_CODE_TMPDIR": workspace.inside(workspace.tmp)}


def _mcp_config(job: Job) -> str:
    servers = {server.name: {"command": server.command[0], "args": server.command[1:]} for server in job.mcp_servers}
    return json.dumps({"mcpServers": servers})


def _settings(job: Job) -> dict[str, Any]:
    scenario, workspace = job.trial.scenario, job.workspace
    home = Path(workspace.inside(workspace.home))
    allowed = _ORDINARY_TOOLS if scenario.allow_tools is None else scenario.allow_tools
    stubs = [f"mcp__{server.name}__{tool}" for server in job.mcp_servers for tool in server.tools]
    own_files = [f"Read(~/.claude/{folder}/**)" for folder in ("skills", "plugins-under-test")]
    settings: dict[str, Any] = {"permissions": {"allow": ["Skill", *own_files, *stubs, *allowed]}}
    if scenario.should_trigger is not None:
        settings = read_only_settings(workspace, own_files)
    settings["permissions"]["deny"] = [*_PLAN_TOOLS, *scenario.deny_tools]
    return settings | {
        # Its search for skills stops at HOME, but its search for these two goes on up to the root.
        "claudeMdExcludes": [f"{_as_glob(folder)}/{name}" for folder in home.parents for name in _INHERITED_MEMORY],
        "disabledMcpjsonServers": sorted(_inherited_servers(workspace)),
    }


def _as_glob(folder: Path) -> str:
    return re.sub(r"[][(){}*!+@|]", "?", folder.as_posix().rstrip("/"))


def _inherited_servers(workspace: Workspace) -> set[str]:
    inherited = set().union(*(_servers(folder) for folder in workspace.home.parents))
    return inherited - _servers(workspace.workdir) - _servers(workspace.home)


def _servers(folder: Path) -> set[str]:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        if (file := folder / ".mcp.json").is_file():
            return set(json.loads(file.read_bytes())["mcpServers"])
    return set()
