"""The command line and environment with which Gemini CLI is started, once for each of the user's messages."""

import os
from collections.abc import Iterable
from pathlib import Path

from skillprobe_agents.gemini import policy, skills
from skillprobe_gateway import APIS
from skillprobe_schema import Job, Skill

API = APIS["google"]


def model(job: Job) -> str:
    """Name a model. Otherwise Gemini CLI has a router model choose one for each prompt."""
    return job.model or API.default_model


def command(program: Path, job: Job, session: str | None, loaded: Iterable[Skill]) -> list[str]:
    scenario, workspace = job.trial.scenario, job.workspace
    rules, fixtures_rules = workspace.tmp / "gemini-policy.toml", workspace.home / ".gemini" / "policies"
    rules.write_text(policy.as_toml(scenario, job.mcp_servers), encoding="utf-8")
    argv = [str(program), "--output-format=stream-json", f"--model={model(job)}"]
    argv.append(f"--approval-mode={'yolo' if policy.approves_all(scenario) else 'default'}")
    # It splits these at commas, which the temp folder's path may hold.
    for path in filter(Path.exists, (rules, fixtures_rules)):
        argv.append(f"--policy={os.path.relpath(workspace.inside(path), workspace.inside(workspace.workdir))}")
    # Activating a skill opens its folder to the file tools, but only until the process ends.
    argv += [f"--include-directories={skills.folder_from_workdir(skill)}" for skill in loaded]
    # So that no real server starts beside the stubs.
    argv += [f"--allowed-mcp-server-names={server.name}" for server in job.mcp_servers]
    return [*argv, f"--resume={session}"] if session else argv


def environment(job: Job) -> dict[str, str]:
    env = {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    if job.endpoint is None:
        return env | job.direct_env
    return env | {API.url_variable: job.endpoint.url, job.endpoint.variable: job.endpoint.token}
