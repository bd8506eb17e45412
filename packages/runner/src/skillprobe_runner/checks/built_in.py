"""The list of the built-in assertions."""

from skillprobe_runner.checks.actions import MaxTurnsUsed, SkillNotUsed, SkillUsed, ToolNotUsed, ToolOrder, ToolUsed
from skillprobe_runner.checks.commands import CommandSucceeds
from skillprobe_runner.checks.files import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FileUnchanged,
    NoWritesOutside,
)
from skillprobe_runner.checks.json_files import JsonValid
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
    NoWritesOutside,
    CommandSucceeds,
    ToolUsed,
    ToolNotUsed,
    ToolOrder,
    SkillUsed,
    SkillNotUsed,
    MaxTurnsUsed,
    StubCalled,
    StubNotCalled,
    FilesAsRecorded,
)
