"""Codex behind the agent interface."""

import functools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from skillprobe_agents.codex import launch, permissions, reading, scripting, wording
from skillprobe_agents.codex.conversation import Conversation
from skillprobe_agents.options import AgentOptions
from skillprobe_runner.project import skill_among
from skillprobe_runner.store import parse_json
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
    npm_program,
    skill_read_by,
)

_GUARDED = ("config.toml", "auth.json", "hooks.json", "AGENTS.md", "AGENTS.override.md", "rules", "agents", "prompts")


class Codex(Agent):
    name = "codex"
    own_paths = ("home:.codex",)
    # It unpacks its own skills into `skills/.system`.
    guarded_paths = (*(f"home:.codex/{name}" for name in _GUARDED), "home:.codex/skills/[!.]*")
    id_patterns = (r"(?:session ID |\"session_id\":)(\d{4,})",)
    lacks_tools = permissions.LACKED_TOOLS
    hides_descriptions = True
    holds_dialogues = True
    asks_permission = True
    loads_mcp_servers = True
    calls_from_code = True

    def api(self, trial: Trial) -> str:
        return "openai-responses"

    def subagent_id(self, headers: Mapping[str, str]) -> str | None:
        """Codex names a subagent by a path below `/root`, which is the same in every run."""
        name = _metadata(headers).get("agent_name", "/root")
        if name != "/root":
            return str(name)
        return headers.get("thread-id") if "x-openai-subagent" in headers else None

    def purpose_of(
        self, headers: Mapping[str, str], heard: Sequence[InputPart], tools: Collection[str]
    ) -> Literal["compaction"] | None:
        return "compaction" if _metadata(headers).get("request_kind") == "compaction" else None

    def programs(self) -> list[Path]:
        return [self._program]

    def linux_build(self, system: LinuxSystem) -> LinuxBuild:
        return LinuxBuild("@openai/codex", "bin/codex.js")

    def unsupported(self, trial: Trial) -> str | None:
        return permissions.unsupported(trial.scenario)

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        permissions.check_fixture(trial.scenario, workspace)

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        return {"--show-descriptions": "on"} if AgentOptions.of(trial.settings).show_descriptions else {}

    def run(self, job: Job) -> Transcript:
        return Conversation(
            AgentProcess(job.workspace, launch.command(self._program, job), launch.environment(job)), job
        ).converse()

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        return scripting.native_call(call, offer)

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        return reading.call_in_reply(tool, arguments) or super().common_call(tool, arguments)

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Spot Codex's own git calls: only its shell commands are given this variable."""
        return command == "git" and "CODEX_THREAD_ID" not in variables

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        return skill_read_by(call, folders)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return skill_among(wording.injected_files(text), folders)

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        return wording.without_own_words(heard)

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return wording.listing(skill, request_text)

    @functools.cached_property
    def _program(self) -> Path:
        return npm_program("codex", "Codex", "@openai/codex")


def _metadata(headers: Mapping[str, str]) -> dict[str, Any]:
    return dict(parse_json(headers.get("x-codex-turn-metadata", "{}").encode()))
