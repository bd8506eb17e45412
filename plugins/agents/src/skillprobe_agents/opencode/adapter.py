"""OpenCode behind the agent interface."""

import functools
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from skillprobe_agents.opencode import database, launch, permissions, providers, staging, tools, wording
from skillprobe_agents.opencode.stream import StreamReader
from skillprobe_agents.scripts import scripted_calls
from skillprobe_schema import (
    Agent,
    AgentProcess,
    InputError,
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
    Unmeasured,
    Workspace,
    invoked_skill,
    npm_program,
    skill_called,
    skill_read_by,
)

_OWN_COMMANDS = ("init", "review")


class OpenCode(Agent):
    name = "opencode"
    own_paths = (
        *("home:.local/share/opencode", "home:.local/state/opencode", "ws:.git/opencode"),
        *(f"{folder}/{name}" for folder in staging.CONFIG_FOLDERS for name in staging.INSTALLED),
    )
    guarded_paths = ("home:.local/share/opencode/auth.json", "home:.local/share/opencode/mcp-auth.json")
    id_patterns = (r"\b(ses_[0-9A-Za-z]{26})\b", r"\b(tool_[0-9A-Za-z]{26})\b")
    lacks_tools = ("NotebookEdit", "WebSearch", "AskUserQuestion")
    holds_dialogues = True
    loads_mcp_servers = True
    reports_failures = True

    def api(self, trial: Trial) -> str:
        return providers.api_name(trial)

    def subagent_id(self, headers: Mapping[str, str]) -> str | None:
        return headers.get("x-session-id") if "x-parent-session-id" in headers else None

    def purpose_of(
        self, headers: Mapping[str, str], heard: Sequence[InputPart], tools: Collection[str]
    ) -> Literal["compaction", "resumption"] | None:
        return None if self.subagent_id(headers) else wording.purpose_of(heard)

    def programs(self) -> list[Path]:
        program, ripgrep = self._program, shutil.which("rg")
        if ripgrep is None:
            raise InputError("OpenCode cannot load a skill without `rg`, which is not on PATH. Install ripgrep.")
        return [program, Path(ripgrep).absolute()]

    def linux_build(self, system: LinuxSystem) -> LinuxBuild:
        flavour = "-baseline" * (system.cpu == "x64") + "-musl" * (system.libc == "musl")
        return LinuxBuild(f"opencode-linux-{system.cpu}{flavour}", "bin/opencode")

    def unsupported(self, trial: Trial) -> str | None:
        if trial.settings.mode == "scripted" and any(call.subagent for call in scripted_calls(trial.scenario.script)):
            return "the agent `opencode` cannot play `subagent` replies. Put them in the script, after the call."
        return providers.unsupported(trial) or permissions.unsupported(trial.scenario)

    def shown_to_model(self, trial: Trial) -> dict[str, str]:
        return {"the provider": providers.api_asked_for(trial)}

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        scenario = trial.scenario
        if scenario.skill and (scenario.skill.text.flaw or not scenario.skill.text.fields.get("name")):
            raise Unmeasured("skill_not_loaded", wording.why_unlisted(scenario.skill))
        for skill, _ in filter(None, (invoked_skill(prompt, scenario) for prompt in scenario.prompts)):
            if (name := wording.listed_name(skill)) in _OWN_COMMANDS:
                raise Unmeasured("skill_not_loaded", f"in OpenCode, `/{name}` runs a built-in command, not the skill")
            if scenario.should_trigger is not None:
                workspace.write(f"{self.skills_folder}/{skill.name}/SKILL.md", staging.without_commands(skill.source))
        staging.prepare(scenario, workspace)

    def run(self, job: Job) -> Transcript:
        subagent_calls = functools.partial(database.subagent_calls, job.workspace)
        mcp_names = tools.mcp_names_in(job.trial.scenario.checks) | tools.mcp_names(job.mcp_servers)
        reader = StreamReader(job.trial.scenario, job.tasks, mcp_names, subagent_calls)
        reader.max_turns = None if job.endpoint else job.trial.max_turns
        transcript = reader.transcript
        transcript.model = providers.model_name(job)
        prompt: str | None = job.trial.scenario.prompt
        while prompt is not None:
            self._take_turn(prompt, job, reader)
            prompt = None if transcript.fault else job.user.next_message(transcript)
        job.workspace.kill()
        transcript.agent_version = database.version(job.workspace)
        return transcript

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        return tools.native_call(call, offer)

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        return tools.common_calls(tool, arguments)[0]

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Spot OpenCode's own calls, which it starts with no shell in between."""
        return command in ("git", "rg") and "OPENCODE" in variables and "SHLVL" not in variables

    def listed_name(self, skill: Skill) -> str:
        return wording.listed_name(skill)

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        if call.name == "Skill":
            return skill_called(str(call.input.get("skill")), folders, self.listed_name)
        return skill_read_by(call, folders)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return next((s.name for s, at in folders.items() if f"Base directory for this skill: {at}\n" in text), None)

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        return wording.without_own_words(heard)

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return wording.listing(skill, request_text)

    def why_unlisted(self, skill: Skill) -> str | None:
        return wording.why_unlisted(skill)

    def _take_turn(self, prompt: str, job: Job, reader: StreamReader) -> None:
        scenario = job.trial.scenario
        called, text = invoked_skill(prompt, scenario) or (None, prompt)
        skill = wording.listed_name(called) if called else None
        if called and scenario.should_trigger is not None:
            text = staging.without_commands(text)
        argv = launch.command(self._program, job, session=reader.session, skill=skill)
        child = AgentProcess(job.workspace, argv, launch.environment(job))
        if reader.session is None:
            job.begin()
        child.write(text.encode())
        child.close_input()
        reader.read_turn(prompt, skill, child.events(), child.exit_report)

    @functools.cached_property
    def _program(self) -> Path:
        return npm_program("opencode", "OpenCode", "opencode-ai")
