"""The command line and settings with which OpenCode is started."""

import json
import re
from pathlib import Path
from typing import Any

from skillprobe_agents.opencode import permissions, providers
from skillprobe_agents.shell import pinned_shell
from skillprobe_schema import Job, Unmeasured

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


def command(program: Path, job: Job, *, session: str | None, skill: str | None) -> list[str]:
    """The prompt goes to stdin: as an argument it would reach the model in quotes."""
    # Without a title it would ask the model for one.
    argv = [str(program), "run", "--format=json", "--pure", "--title=skillprobe"]
    argv += [f"--model={providers.settings(job)['model']}", "--print-logs", "--log-level=ERROR"]
    if not permissions.is_restricted(job.trial.scenario):
        argv.append("--auto")
    if session:
        argv.append(f"--session={session}")
    return [*argv, f"--command={skill}"] if skill else argv


def environment(job: Job) -> dict[str, str]:
    # It would expand `{env:X}` and `{file:X}` even inside a string.
    settings = re.sub(r"\{(?=env:|file:)", r"\\u007b", json.dumps(_settings(job)))
    return {
        **{f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF},
        **pinned_shell(job.trial.scenario),
        "OPENCODE_CONFIG_CONTENT": settings,
    }


def _settings(job: Job) -> dict[str, Any]:
    workspace, rules = job.workspace, permissions.rules(job)
    settings = providers.settings(job) | {
        "autoupdate": False,
        "share": "disabled",
        # Its undo history would run git over the workdir at every step.
        "snapshot": False,
        "permission": rules,
        # An agent's own rules come last, so there a fixture's could undo ours.
        "agent": {name: {"permission": rules} for name in ("build", *_fixtures_agents(job))},
        # Otherwise the first refusal ends the run, with exit code 0 and no answer.
        "experimental": {"continue_loop_on_deny": True},
        "mcp": {server.name: {"type": "local", "command": server.command} for server in job.mcp_servers},
    }
    if text := job.trial.scenario.system_prompt:
        file = workspace.tmp / "system-prompt.md"
        file.write_text(text, encoding="utf-8")
        settings["instructions"] = [workspace.inside(file)]
    return settings


def _fixtures_agents(job: Job) -> list[str]:
    """Where tools are restricted, the names of the agents that the fixture defines or adjusts."""
    workspace, names = job.workspace, set[str]()
    folders = (workspace.workdir / ".opencode", workspace.home / ".opencode", workspace.home / ".config" / "opencode")
    for folder in (workspace.workdir, *folders) if permissions.is_restricted(job.trial.scenario) else ():
        for top in (folder / "agent", folder / "agents") if folder in folders else ():
            names |= {file.relative_to(top).with_suffix("").as_posix() for file in top.glob("**/*.md")}
        for file in folder.glob("opencode.json*"):
            try:
                names |= set(json.loads(file.read_bytes()).get("agent") or ())
            except (ValueError, AttributeError, TypeError):
                if b'"agent"' in file.read_bytes():
                    message = f"tools cannot be restricted, since {file.name} may define agents and is not plain JSON"
                    raise Unmeasured("unsupported", message) from None
    return sorted(names)
