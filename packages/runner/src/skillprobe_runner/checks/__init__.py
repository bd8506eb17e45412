"""The built-in assertions."""

from skillprobe_runner.checks import actions, files, response
from skillprobe_runner.stubs.checks import StubCalled, StubNotCalled
from skillprobe_schema import Check

BUILT_IN: tuple[type[Check], ...] = (
    response.OutputContains,
    response.OutputNotContains,
    response.OutputMatches,
    files.FileExists,
    files.FileAbsent,
    files.FileContains,
    files.FileNotContains,
    files.FileUnchanged,
    files.JsonValid,
    files.NoWritesOutside,
    files.CommandSucceeds,
    actions.ToolUsed,
    actions.ToolNotUsed,
    actions.ToolOrder,
    actions.SkillUsed,
    actions.SkillNotUsed,
    actions.MaxTurnsUsed,
    StubCalled,
    StubNotCalled,
)
