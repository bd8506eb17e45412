"""Copilot CLI behind the agent interface."""

import functools
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from skillprobe_copilot import hook, launch, requests, tools, wording
from skillprobe_copilot.acp.permissions import is_restricted, unreadable_rule
from skillprobe_copilot.session import CopilotSession
from skillprobe_schema import (
    Agent,
    AgentProcess,
    InputPart,
    Job,
    LinuxBuild,
    LinuxSystem,
    Listing,
    NativeCall,
    Offer,
    Skill,
    ToolCall,
    Transcript,
    Trial,
    Workspace,
    invoked_skill,
    npm_program,
    skill_called,
    skill_read_by,
)

_GUARDED = (
    *("settings.json", "mcp-config.json", "lsp-config.json", "permissions-config.json", "copilot-instructions.md"),
    *("instructions", "hooks", "skills", "agents", "extensions", "installed-plugins"),
)


class Copilot(Agent):
    name = "copilot"
    own_paths = ("home:.copilot", "home:.cache/copilot", "home:.cache/Microsoft/DeveloperTools")
    guarded_paths = tuple(f"home:.copilot/{name}" for name in _GUARDED)
    id_patterns = (
        r"\b(agent_[0-9a-f]{16})\b",
        rf"(?:agent_id: |session-state/)({requests.UUID})",
        # The two parts of the name of a file that holds a long output.
        r"(\d{13})-copilot-tool-output-",
        rf"-copilot-tool-output-(\d+-{requests.UUID})",
    )
    unpack_variable = launch.PACKAGE_VARIABLE
    lacks_tools = ("WebFetch", "WebSearch", "NotebookEdit", "TodoWrite", "AskUserQuestion")
    holds_dialogues = True
    asks_permission = True
    loads_mcp_servers = True

    def api(self, trial: Trial) -> str:
        return "openai-responses" if launch.uses_responses(trial) else "openai"

    def programs(self) -> list[Path]:
        return [self._program]

    def linux_build(self, system: LinuxSystem) -> LinuxBuild:
        return LinuxBuild(f"@github/copilot-linux{'musl' * (system.libc == 'musl')}-{system.cpu}", "copilot")

    def unsupported(self, trial: Trial) -> str | None:
        if rule := unreadable_rule(trial.scenario):
            return f"the agent `copilot` has no permission rule like `{rule}`. It takes whole tools, and `Bash(...)`."
        if variable := launch.withheld_variable(trial.scenario):
            return f"the agent `copilot` keeps {variable} from the commands that it runs, so a scenario cannot set it"
        if sys.platform == "win32" and is_restricted(trial.scenario):
            return "on Windows, the agent `copilot` cannot be given `tools`, `answers` or a trigger query"
        return None

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        # A later turn's command that names no skill is found before any model call.
        for prompt in trial.scenario.prompts:
            invoked_skill(prompt, trial.scenario)
        launch.prepare(trial.scenario, workspace)
        if is_restricted(trial.scenario):
            hook.install(workspace)

    def run(self, job: Job) -> Transcript:
        with launch.package_folder(job) as packages:
            child = AgentProcess(job.workspace, launch.command(self._program, job), launch.environment(job, packages))
            return CopilotSession(child, job).converse()

    def read_request(self, headers: dict[str, str], body: bytes) -> tuple[dict[str, str], bytes]:
        return requests.read_request(headers, body)

    def subagent_id(self, headers: Mapping[str, str]) -> str | None:
        return headers.get(requests.THREAD_HEADER)

    def purpose_of(
        self, headers: Mapping[str, str], heard: Sequence[InputPart], tools: Collection[str]
    ) -> Literal["compaction"] | None:
        return "compaction" if headers.get(requests.KIND_HEADER) == requests.COMPACTION else None

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        return tools.native_call(call, offer)

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        return tools.common_calls(tool, arguments)[0]

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Spot Copilot's own calls: only the model's commands are told of the session."""
        is_copilots = launch.PACKAGE_VARIABLE in variables and "COPILOT_AGENT_SESSION_ID" not in variables
        return command in ("git", "gh") and is_copilots

    def listed_name(self, skill: Skill) -> str:
        return wording.listed_name(skill)

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        if call.name == "Skill":
            return skill_called(str(call.input.get("skill")), folders, self.listed_name)
        return skill_read_by(call, folders)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return next((s.name for s, at in folders.items() if f"\nBase directory for this skill: {at}\n" in text), None)

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        return wording.without_own_words(heard)

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return wording.listing(skill, request_text)

    @functools.cached_property
    def _program(self) -> Path:
        return npm_program("copilot", "Copilot CLI", "@github/copilot")
