"""Gemini CLI behind the agent interface."""

import contextlib
import functools
import json
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillprobe_agents.gemini import calls, conversation, launch, policy, settings, skills, wording
from skillprobe_agents.scripts import scripted_calls
from skillprobe_schema import (
    Agent,
    GuestWorkspace,
    InputPart,
    Job,
    LinuxBuild,
    LinuxSystem,
    Listing,
    McpServer,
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

_PACKAGE = "@google/gemini-cli"
_GUARDED = (
    *("settings.json", "trustedFolders.json", ".env", "*.md", "tmp/*/memory"),
    *("skills", "commands", "agents", "extensions", "hooks", "policies"),
)


class GeminiCli(Agent):
    name = "gemini"
    own_paths = ("home:.gemini",)
    guarded_paths = tuple(f"home:.gemini/{name}" for name in _GUARDED)
    # A long result is saved to a file that is named after the time of its call.
    id_patterns = (r"/tool-outputs/\S*?(\d{13}_\w+)\.txt",)
    lacks_tools = ("NotebookEdit", "AskUserQuestion")
    holds_dialogues = True
    loads_mcp_servers = True
    model_aliases = ("pro", "flash", "flash-lite")

    def api(self, trial: Trial) -> str:
        return launch.API.name

    def programs(self) -> list[Path]:
        return [self._program]

    def linux_build(self, system: LinuxSystem) -> LinuxBuild:
        return LinuxBuild(_PACKAGE, "bundle/gemini.js")

    def unsupported(self, trial: Trial) -> str | None:
        scenario = trial.scenario
        own_variables = {*launch.API.key_variables, launch.API.url_variable} & {*scenario.env, *scenario.pass_env}
        if rule := policy.untranslatable(scenario):
            return f"the agent `gemini` takes whole tools and `Bash(prefix *)` in `tools`, and no rule such as `{rule}`"
        if (trial.model or "").startswith("auto"):
            return f"the agent `gemini` cannot be measured with `{trial.model}`, which picks a model for each prompt"
        if trial.image and trial.image.as_built and (scenario.follow_ups or scenario.prompt.startswith("/")):
            return "in an image's own WORKDIR, the agent `gemini` can neither call a skill by name nor keep one loaded"
        if own_variables and trial.settings.gateway:
            return f"the agent `gemini` needs {min(own_variables)} for the gateway, so a scenario cannot set it"
        if re.search(r"(?<!\S)@[./A-Za-z]", re.sub(r"(?s)(`+).*?\1", "``", scenario.system_prompt)):
            return "the agent `gemini` would take the `@name` in the system prompt for a file: put it in backticks"
        if trial.settings.mode == "scripted" and any(call.subagent for call in scripted_calls(scenario.script)):
            return "the agent `gemini` cannot play `subagent` replies: put them in the script itself, after the call"
        return None

    def prepare(self, trial: Trial, workspace: Workspace) -> None:
        settings.prepare(trial, workspace)

    def prepare_servers(self, servers: Sequence[McpServer], workspace: Workspace) -> None:
        settings.add_servers(servers, workspace)

    def run(self, job: Job) -> Transcript:
        transcript = conversation.converse(self._program, job)
        transcript.agent_version = self._version
        return transcript

    def native_call(self, call: ToolCall, offer: Offer) -> NativeCall:
        return calls.native_call(call, offer)

    def common_call(self, tool: str, arguments: Any) -> ToolCall:
        return calls.common_call(tool, arguments)

    def is_own_call(self, command: str, variables: Collection[str]) -> bool:
        """Spot Gemini CLI's own git and grep calls: only its shell and hooks have one of these variables."""
        return command in ("git", "grep") and {"GEMINI_CLI_IN_SHELL", "GEMINI_PROJECT_DIR"}.isdisjoint(variables)

    def listed_name(self, skill: Skill) -> str:
        return skills.listed_name(skill)

    def skill_picked_by(self, call: ToolCall, folders: Mapping[Skill, str]) -> str | None:
        return skills.picked_by(call, folders) or skill_read_by(call, folders)

    def skill_in_text(self, text: str, folders: Mapping[Skill, str]) -> str | None:
        return skills.invoked_by(text, folders)

    def places(self, workspace: Workspace) -> dict[str, str]:
        is_guest = isinstance(workspace, GuestWorkspace)
        program = Path(workspace.inside(self._program)) if is_guest else self._program.resolve()
        return {"agent_skills": str(program.with_name("builtin"))}

    def without_own_words(self, heard: InputPart) -> list[InputPart]:
        return wording.without_own_words(heard)

    def why_unlisted(self, skill: Skill) -> str | None:
        return f"Gemini CLI did not list `{skill.name}`: it is disabled, or another skill has the same `name`"

    def listing(self, skill: Skill, request_text: str) -> Listing | None:
        return skills.listing(skill, request_text)

    @functools.cached_property
    def _program(self) -> Path:
        return npm_program("gemini", "Gemini CLI", _PACKAGE)

    @functools.cached_property
    def _version(self) -> str | None:
        """Read the version from disk: the stream lacks it, and `--version` is slow. npm's Windows shim is no link."""
        for folder in (self._program.resolve().parent.parent, self._program.parent / "node_modules" / _PACKAGE):
            with contextlib.suppress(OSError, ValueError, KeyError):
                package = json.loads((folder / "package.json").read_bytes())
                if package["name"] == _PACKAGE:
                    return str(package["version"])
        return None
