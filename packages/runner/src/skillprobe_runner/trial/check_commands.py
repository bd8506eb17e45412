"""Run a check's command, and tell a verdict on the work from a command that could not do its job."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from skillprobe_runner.stubs import InstalledStubs
from skillprobe_sandbox import SandboxError
from skillprobe_schema import Unmeasured
from skillprobe_schema.checks import CommandResult
from skillprobe_schema.evidence import Change
from skillprobe_schema.workspaces import Workspace

# Bash calls this for a program that the line itself names. Through a copy of stderr, no `2>/dev/null` hides it.
_WATCH = 'exec 9>&2; command_not_found_handle() { printf "\\n[not installed: %s]\\n" "$1" >&9; return 127; }\n'
_WATCHED = re.compile(r"^\[not installed: (.+)\]$", re.MULTILINE)
_COMPLAINTS = re.compile(
    r"(?:line \d+|bash): (?:exec: )?(?P<bash>[^\s/:]+): (?:command )?not found$"
    r"|: \d+: (?:exec: )?(?P<dash>[^\s:]+): not found$"
    r"|(?:line \d+|bash): (?P<absolute>/[^\s:]+): No such file or directory$"
    r"|: (?P<interpreter>/[^\s:]+): bad interpreter"
    r"|(?:\b(?:env|xargs|make(?:\[\d+\])?):|failed to run command) ['‘]?(?P<started>[^\s:'’]+)['’]?: No such file"
    r"|^find: ['‘](?P<by_find>[^\s'’]+)['’]: No such file"
    r"|in _execute_child\n(?: .*\n)*FileNotFoundError: .*: '(?P<by_python>[^\s']+)'$",
    re.MULTILINE,
)
# Any other module that Python lacks may be one that the agent was to write.
_PYTHON_MODULES = re.compile(
    r"(?:(python)[\d.]*|^(?:E +)?ModuleNotFoundError): No module named '?"
    r"(pytest|nose2|tox|nox|coverage|pip|ruff|mypy|pyright|pylint|flake8|pyflakes|pycodestyle|black|isort|bandit"
    r"|yamllint|jsonschema|yaml|toml|tomli|tomllib|lxml|bs4|openpyxl|xlrd|docx|pptx|pypdf|PyPDF2|pdfplumber|fitz"
    r"|PIL|cv2|numpy|pandas|scipy|requests|httpx|pydantic|playwright|hypothesis)'?$",
    re.MULTILINE,
)
_SYNTAX_ERROR = re.compile(r"\A\S*bash: -c: line \d+: (syntax error.*|unexpected EOF.*)")


class CheckCommands:
    def __init__(self, workspace: Workspace, stubs: InstalledStubs, changes: Sequence[Change]) -> None:
        self._workspace, self._stubs, self._changes = workspace, stubs, changes

    def run(self, line: str, seconds: float) -> CommandResult:
        """Raises `Unmeasured` if a program is missing or a stub has no answer, whatever the exit code."""
        calls_before = self._stubs.calls_so_far
        result = self._workspace.run(line if sys.platform == "win32" else _WATCH + line, timeout=seconds)
        if unanswered := [call for call in self._stubs.calls_since(calls_before) if call.answer is None]:
            message = f"the check's command called `{unanswered[0]}`, and no stub answer matches. Add one."
            raise Unmeasured("unsupported", message)
        if missing := self._missing_program(line, result):
            message = f"the check needs `{missing}`, which is not installed, or not on the trial's PATH"
            message += ". Name it, or the package that has it, under `requires`."
            raise Unmeasured("unsupported", message)
        if result.exit_code and (mistake := _SYNTAX_ERROR.match(result.output)):
            raise Unmeasured("check_crashed", f"`{line}` is not valid shell: {mistake[1]}")
        return result

    def copy_in(self, source: Path, to: str) -> None:
        try:
            self._workspace.copy(source, to)
        except (OSError, SandboxError) as error:
            raise Unmeasured("unsupported", f"{source.name} could not be copied to {to}: {error}") from None

    def _missing_program(self, line: str, result: CommandResult) -> str | None:
        if watched := _WATCHED.search(result.output):
            return watched[1]
        for as_program, module in _PYTHON_MODULES.findall(result.output):
            if self._is_needed_by_check(module, line, result):
                return f"python -m {module}" if as_program else f"import {module}"
        for found in _COMPLAINTS.finditer(result.output):
            name = found[found.lastgroup or 0]
            # The same words report a file that cannot be opened, but not with this exit code.
            is_program = found.lastgroup != "absolute" or result.exit_code == 127
            if found.lastgroup == "by_find":  # Or a folder that it was to search.
                is_program = bool(re.search(rf"-(?:exec|ok)(?:dir)?\s+{re.escape(name)}\s", line))
            if is_program and self._is_needed_by_check(name, line, result) and self._is_lacking(name):
                return name
        return None

    def _is_lacking(self, program: str) -> bool:
        """A path into the workspace names a program that the agent was to write."""
        workspace = self._workspace
        own = tuple(f"{workspace.inside(folder)}/" for folder in (workspace.home, workspace.tmp))
        is_the_machines = "/" not in program or (program.startswith("/") and not program.startswith(own))
        return is_the_machines and workspace.run(f"command -v {shlex.quote(program)}", timeout=10).exit_code != 0

    def _is_needed_by_check(self, name: str, line: str, result: CommandResult) -> bool:
        """What only the agent's own script calls is part of the work that is being checked."""
        word = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])")
        written = (text for change in self._changes for text in (change.diff or "").split("\n") if text[:1] == "+")
        return bool(word.search(line)) or (result.exit_code != 0 and not any(map(word.search, written)))
