"""The command line, settings and environment with which Codex is started."""

import json
from pathlib import Path
from typing import Any

from skillprobe_agents.codex.permissions import is_restricted
from skillprobe_agents.options import AgentOptions
from skillprobe_gateway import APIS
from skillprobe_schema import Job

# A name of our own leaves OPENAI_API_KEY to a scenario whose skill needs one.
_KEY_VARIABLE = "SKILLPROBE_CODEX_KEY"
_FEATURES_OFF = (
    *("plugins", "remote_plugin", "apps", "api_key_model_discovery", "model_catalog_lookup"),
    *("daemon_auto_start", "daemon_updates", "skill_mcp_dependency_install"),
    # With this it waits for ever on an endpoint that is down.
    "unbounded_connection_retries",
    # This and a login shell both read /etc/profile, which may replace the PATH that leads to stubs and toolchains.
    "shell_snapshot",
)
_SETTINGS = {
    "allow_login_shell": False,
    "check_for_update_on_startup": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "web_search": "disabled",
    "shell_environment_policy.exclude": [_KEY_VARIABLE],
    # Or it takes AGENTS.md and skills from a git repository above the temp folder.
    "project_root_markers": [],
    **{f"features.{name}": False for name in _FEATURES_OFF},
}


def command(program: Path, job: Job) -> list[str]:
    """`exec` would report neither what a patch holds nor why a skill did not load, and cannot ask for permission."""
    workspace = job.workspace
    settings = _SETTINGS | {
        "model_provider": "skillprobe",
        "model_providers.skillprobe": _provider(job),
        "projects": {workspace.inside(workspace.workdir): {"trust_level": "trusted"}},
    }
    if AgentOptions.of(job.trial.settings).show_descriptions:
        settings["features.omit_skill_descriptions"] = False
    for server in job.mcp_servers:
        start = {"command": server.command[0], "args": server.command[1:]}
        settings[f"mcp_servers.{server.name}"] = start | {"required": True, "default_tools_approval_mode": "approve"}
    # Not written to config.toml, which a fixture may bring.
    return [str(program), "app-server", *(f"--config={name}={_toml(value)}" for name, value in settings.items())]


def environment(job: Job) -> dict[str, str]:
    return {_KEY_VARIABLE: job.endpoint.token if job.endpoint else job.direct_env.get("OPENAI_API_KEY") or "none"}


def thread(job: Job) -> dict[str, Any]:
    scenario = job.trial.scenario
    return {
        "model": job.model,
        # Its own sandbox would hide a stray write from the checks, and cut the network.
        "sandbox": "danger-full-access",
        # Where it may never ask, it rejects commands that it thinks risky, such as `rm -f`.
        "approvalPolicy": "untrusted" if is_restricted(scenario) else "on-request",
        "developerInstructions": scenario.system_prompt or None,
        # Nothing else shows a call that it rejected.
        "experimentalRawEvents": True,
    }


def _provider(job: Job) -> dict[str, Any]:
    api = APIS["openai-responses"]
    url = f"{job.endpoint.url}/v1" if job.endpoint else job.direct_env.get(api.url_variable) or api.default_url
    # The two counts multiply.
    retries = {"request_max_retries": 1, "stream_max_retries": 3}
    return {"name": "skillprobe", "base_url": url, "wire_api": "responses", "env_key": _KEY_VARIABLE, **retries}


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
