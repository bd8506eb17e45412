"""Claude Code behind the agent interface."""

import functools
import importlib.util
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from skillprobe_agents.claude import answering, launch, probing, wording
from skillprobe_agents.claude.conversation import Conversation
from skillprobe_runner.project import find_program
from skillprobe_schema import (
    Agent,
    AgentProcess,
    GuestWorkspace,
    InputError,
    InputPart,
    Inquiry,
    Job,
    LinuxBuild,
    LinuxSystem,
    Listing,
    Skill,
    ToolCall,
    Transcript,
    Trial,
    Workspace,
)

_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ("AWS_", "ANTHROPIC_", "CLAUDE_CODE_SKIP_BEDROCK_"),
    "CLAUDE_CODE_USE_VERTEX": ("GOOGLE_", "GCLOUD_", "CLOUD_ML_", "VERTEX_", "ANTHROPIC_", "CLAUDE_CODE_SKIP_VERTEX_"),
    "CLAUDE_CODE_USE_FOUNDRY": ("AZURE_", "ANTHROPIC_", "CLAUDE_CODE_SKIP_FOUNDRY_"),
}
_GUARDED = (
    *("settings.json", "settings.local.json", "CLAUDE.md", "CLAUDE.local.md"),
    *("skills", "commands", "agents", "hooks", "rules", "output-styles", "plugins-under-test"),
)


class ClaudeCode(Agent):
    name = "claude"
    skills_folder = "home:.claude/skills"
    plugins_folder = "home:.claude/plugins-under-test"
    own_paths = ("home:.claude", "home:.claude.json")
    guarded_paths = tuple(f"home:.claude/{name}" for name in _GUARDED)
    id_patterns = (
        r"\b(a[0-9a-f]{16})\b",
        r"(?:\bID: |/tasks/|/tool-results/|<task-id>)(b[0-9a-z]{8})\b",
        r"workdir_slug\}\}/([0-9a-f-]{36})\b",
    )
    accepts_login = True
    reports_list_cost = True
    holds_dialogues = True
    asks_questions = True
    asks_permission = True
    loads_mcp_servers = True
    answers_for = "anthropic"
    model_aliases = ("haiku", "sonnet", "opus")

    def api(self, trial: Trial) -> str:
        return "anthropic"

    def subagent_id(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("x-claude-code-agent-id")

    def purpose_of(
        self, headers: Mapping[str, str], heard: Sequence[InputPart], tools: Collection[str]
    ) -> Literal["compaction", "hook"] | None:
        # No header marks the agent that a hook starts. It gives its verdict with this tool.
        if "StructuredOutput" in tools and "Agent" not in tools and not self.subagent_id(headers):
            return "hook"
        return "compaction" if any(map(wording.asks_for_summary, heard)) else None

    def programs(self) -> list[Path]:
        return [self._program]

    def linux_build(self, system: LinuxSystem) -> LinuxBuild:
        return LinuxBuild(f"@anthropic-ai/claude-code-linux-{system.cpu}{'-musl' * (system.libc == 'musl')}", "claude")

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        if trial.scenario.should_trigger is not None:
            probing.strip_grants(workspace)

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        return probing.skill_picked_by(call, folders)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return probing.skill_in_text(text, folders)

    def run(self, job: Job) -> Transcript:
        plugins = [job.workspace.path(self.plugin_folder(plugin)) for plugin in job.trial.scenario.plugins]
        child = AgentProcess(job.workspace, launch.command(self._program, job, plugins), launch.environment(job))
        return Conversation(child, job).converse()

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Spot Claude Code's own git calls: only its tools and hooks are given one of these variables."""
        return command == "git" and {"CLAUDECODE", "CLAUDE_PROJECT_DIR"}.isdisjoint(variables)

    def answer(self, inquiry: Inquiry) -> Transcript:
        return answering.answer(self._program, inquiry)

    def places(self, workspace: Workspace) -> dict[str, str]:
        if sys.platform == "win32":
            return {}
        user = workspace.user_id if isinstance(workspace, GuestWorkspace) else os.getuid()
        return {"agent_tmp": f"{workspace.inside(workspace.tmp)}/claude-{user}"}

    def direct_env(self, environ: Mapping[str, str]) -> dict[str, str]:
        for switch, prefixes in _CLOUDS.items():
            if environ.get(switch, "").lower() in ("1", "true", "yes", "on"):
                return {name: value for name, value in environ.items() if name.startswith((switch, *prefixes))}
        return {}

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        return wording.without_own_words(heard)

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return wording.listing(skill, request_text)

    @functools.cached_property
    def _program(self) -> Path:
        program = find_program("claude", "SKILLPROBE_CLAUDE_BIN") or _bundled_program()
        if program is None:
            raise InputError(
                "Claude Code was not found. Put `claude` on PATH, set SKILLPROBE_CLAUDE_BIN, "
                "or run `pip install claude-agent-sdk`, which bundles it."
            )
        return program


def _bundled_program() -> Path | None:
    spec = importlib.util.find_spec("claude_agent_sdk")
    name = "claude.exe" if sys.platform == "win32" else "claude"
    program = Path(spec.origin).with_name("_bundled") / name if spec and spec.origin else None
    return program if program and program.is_file() else None
