"""The built-in assertions."""

from skillprobe_runner.checks.actions import (
    CallPattern,
    MaxTurnsUsed,
    SkillNotUsed,
    SkillUsed,
    ToolNotUsed,
    ToolOrder,
    ToolUsed,
    tools_needed,
)
from skillprobe_runner.checks.built_in import BUILT_IN
from skillprobe_runner.checks.files import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FileUnchanged,
    JsonValid,
    NoWritesOutside,
    json_flaw,
)
from skillprobe_runner.checks.response import OutputContains, OutputNotContains
from skillprobe_runner.checks.stubs import StubPattern, args_fit, fits

__all__ = [
    "BUILT_IN",
    "CallPattern",
    "FileAbsent",
    "FileContains",
    "FileExists",
    "FileNotContains",
    "FileUnchanged",
    "JsonValid",
    "MaxTurnsUsed",
    "NoWritesOutside",
    "OutputContains",
    "OutputNotContains",
    "SkillNotUsed",
    "SkillUsed",
    "StubPattern",
    "ToolNotUsed",
    "ToolOrder",
    "ToolUsed",
    "args_fit",
    "fits",
    "json_flaw",
    "tools_needed",
]
