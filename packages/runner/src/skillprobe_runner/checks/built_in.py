"""The list of the built-in assertions."""

from skillprobe_runner.checks.actions import MaxTokensUsed, MaxTurnsUsed, SkillNotUsed, SkillUsed
from skillprobe_runner.checks.any_of import AnyOf
from skillprobe_runner.checks.calls import ToolNotUsed, ToolUsed
from skillprobe_runner.checks.commands import CommandSucceeds
from skillprobe_runner.checks.files import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FileUnchanged,
    NoWritesOutside,
)
from skillprobe_runner.checks.git import GitCommit
from skillprobe_runner.checks.json_files import JsonMatches, JsonValid
from skillprobe_runner.checks.order import ToolOrder
from skillprobe_runner.checks.recorded import FilesAsRecorded
from skillprobe_runner.checks.response import OutputContains, OutputMatches, OutputNotContains
from skillprobe_runner.checks.stubs import StubCalled, StubNotCalled
from skillprobe_schema import Check

BUILT_IN: tuple[type[Check], ...] = (
    OutputContains,
    OutputNotContains,
    OutputMatches,
    FileExists,
    FileAbsent,
    FileContains,
    FileNotContains,
    FileUnchanged,
    JsonValid,
    JsonMatches,
    NoWritesOutside,
    CommandSucceeds,
    GitCommit,
    ToolUsed,
    ToolNotUsed,
    ToolOrder,
    SkillUsed,
    SkillNotUsed,
    MaxTurnsUsed,
    MaxTokensUsed,
    StubCalled,
    StubNotCalled,
    FilesAsRecorded,
    AnyOf,
)
