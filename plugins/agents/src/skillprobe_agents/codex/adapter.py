"""Codex behind the agent interface."""

import functools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from skillprobe_agents.child import Child, npm_program
from skillprobe_agents.codex import launch, reading, scripting, wording
from skillprobe_agents.codex.conversation import Conversation
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent, Heard, Job, NativeCall, Offer
from skillprobe_schema.evidence import Listing, ToolCall, Transcript
from skillprobe_schema.skills import Skill

_GUARDED = ("config.toml", "auth.json", "hooks.json", "AGENTS.md", "AGENTS.override.md", "rules", "agents", "prompts")


class Codex(Agent):
    name = "codex"
    own_paths = ("home:.codex",)
    # It unpacks its own skills into `skills/.system`.
    guarded_paths = (*(f"home:.codex/{name}" for name in _GUARDED), "home:.codex/skills/[!.]*")
    id_patterns = (r"(?:session ID |\"session_id\":)(\d{4,})",)
    lacks_tools = ("Glob", "Grep", "WebFetch", "WebSearch", "NotebookEdit")
    hides_descriptions = True
    holds_dialogues = True
    asks_permission = True
    loads_mcp_servers = True

    def api(self, trial: Trial) -> str:
        return "openai-responses"

    def programs(self) -> list[Path]:
        return [self._program]

    def unsupported(self, trial: Trial) -> str | None:
        scenario = trial.scenario
        named = [*(scenario.allow_tools or ()), *scenario.deny_tools]
        if rule := next((rule for rule in named if "(" in rule), None):
            return f"the agent `codex` takes whole tools in `tools`, and no rule such as `{rule}`"
        must_ask = [*scenario.deny_tools, *(answer.tool for answer in scenario.answers if answer.tool)]
        if tool := next((tool for tool in must_ask if tool == "Skill" or tool.startswith("mcp__")), None):
            return f"the agent `codex` cannot be made to ask for permission to use `{tool}`"
        return None

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        return {"--show-descriptions": "on"} if trial.settings.show_descriptions else {}

    def run(self, job: Job) -> Transcript:
        return Conversation(
            Child(job.workspace, launch.command(self._program, job), launch.environment(job)), job
        ).hold()

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        return scripting.native_call(call, offer)

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        return reading.call_in_reply(tool, arguments) or super().common_call(tool, arguments)

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """It asks git about the workdir. Only its shell commands are given this variable."""
        return command == "git" and "CODEX_THREAD_ID" not in variables

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        files = reading.files_read(str(call.input.get("command", "")), str(call.input.get("workdir", "")))
        return next(iter(reading.skills_among(files, folders)), None)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return next(iter(reading.skills_among(wording.injected_files(text), folders)), None)

    def without_own_words(self, heard: Heard) -> list[Heard]:
        return wording.without_own_words(heard)

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return wording.listing(skill, request_text)

    @functools.cached_property
    def _program(self) -> Path:
        return npm_program("codex", "Codex", "@openai/codex")
