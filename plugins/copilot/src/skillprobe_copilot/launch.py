"""The command line, environment and settings with which Copilot is started."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from skillprobe_copilot.acp.permissions import is_restricted
from skillprobe_schema import Job, Scenario, Trial, Workspace

PACKAGE_VARIABLE = "COPILOT_PKG_CACHE_HOME"

_DEFAULT_MODEL = "gpt-6.2-sol"
_DEFAULT_URL = "https://api.openai.com/v1"
_RESPONSES = "openai-responses/"
# Copilot takes these, and its own, out of the environment of every command. No setting stops that.
_WITHHELD = (
    *("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_API_ENDPOINT"),
    *("GITHUB_PERSONAL_ACCESS_TOKEN", "GITHUB_MCP_SERVER_TOKEN", "NODE_ENV"),
)


def withheld_variable(scenario: Scenario) -> str | None:
    return next((name for name in (*scenario.env, *scenario.pass_env) if name in _WITHHELD), None)


def uses_responses(trial: Trial) -> bool:
    """Chat completions is the default, as it is Copilot's, since far more servers speak it."""
    return (trial.model or "").startswith(_RESPONSES)


def model_name(job: Job) -> str:
    """With a provider of one's own, Copilot has no default."""
    return (job.model or "").removeprefix(_RESPONSES) or _DEFAULT_MODEL


def command(program: Path, job: Job) -> list[str]:
    argv = [str(program), "--acp", f"--model={model_name(job)}", "--allow-all-paths", "--allow-all-urls"]
    if not is_restricted(job.trial.scenario):
        argv.append("--allow-all-tools")
    if job.mcp_servers:
        servers = {
            server.name: {"type": "local", "command": server.command[0], "args": server.command[1:], "tools": ["*"]}
            for server in job.mcp_servers
        }
        argv.append(f"--additional-mcp-config={json.dumps({'mcpServers': servers})}")
    return argv


def environment(job: Job, packages: Path) -> dict[str, str]:
    endpoint, direct = job.endpoint, job.direct_env
    return {
        # No login, no telemetry and no GitHub MCP server. Its web tools go too.
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        PACKAGE_VARIABLE: job.workspace.inside(packages),
        "COPILOT_PROVIDER_TYPE": "openai",
        "COPILOT_PROVIDER_WIRE_API": "responses" if uses_responses(job.trial) else "completions",
        "COPILOT_PROVIDER_BASE_URL": f"{endpoint.url}/v1" if endpoint else direct.get("OPENAI_BASE_URL", _DEFAULT_URL),
        "COPILOT_PROVIDER_API_KEY": endpoint.token if endpoint else direct.get("OPENAI_API_KEY", ""),
    }


@contextlib.contextmanager
def package_folder(job: Job) -> Iterator[Path]:
    """Where the executable looks for its 235 MB of files. In HOME they would be among the trial's changes.

    It holds a link to what was unpacked before. Another build, as in an image on a Mac, unpacks its own beside that.
    """
    folder = job.workspace.tmp / "copilot"
    for version in job.unpacked.glob("pkg/*/*") if job.unpacked else ():
        link = folder.joinpath(*version.parts[-3:])
        with contextlib.suppress(OSError):  # Windows lets few users make links.
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(version, target_is_directory=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def prepare(scenario: Scenario, workspace: Workspace) -> None:
    # It loads the hooks and MCP servers of a fixture only from a folder that its user trusts.
    if not workspace.path("home:.copilot/config.json").exists():
        trusted = {"trustedFolders": [workspace.inside(workspace.workdir)]}
        workspace.write("home:.copilot/config.json", json.dumps(trusted))
    if scenario.system_prompt:
        name = "home:.copilot/copilot-instructions.md"
        earlier = workspace.path(name).read_bytes() + b"\n\n" if workspace.path(name).exists() else b""
        workspace.write(name, earlier + scenario.system_prompt.encode())
