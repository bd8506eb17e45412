"""The built-in assertions."""

from skillprobe_runner.checks.actions import MaxTokensUsed, MaxTurnsUsed, SkillNotUsed, SkillUsed
from skillprobe_runner.checks.any_of import AnyOf, single_checks
from skillprobe_runner.checks.built_in import BUILT_IN
from skillprobe_runner.checks.calls import CallPattern, ToolNotUsed, ToolUsed
from skillprobe_runner.checks.commands import hidden_files
from skillprobe_runner.checks.exemptions import exemption, names_exempt_place
from skillprobe_runner.checks.files import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FileUnchanged,
    NoWritesOutside,
)
from skillprobe_runner.checks.git import GitCommit
from skillprobe_runner.checks.ignoring import Ignoring
from skillprobe_runner.checks.json_files import JsonMatches, JsonValid, json_flaw
from skillprobe_runner.checks.order import ToolOrder, tools_needed, watched_writes
from skillprobe_runner.checks.reading import shown_text
from skillprobe_runner.checks.recorded import FilesAsRecorded
from skillprobe_runner.checks.response import OutputContains, OutputNotContains
from skillprobe_runner.checks.stubs import StubPattern, args_fit, fits
from skillprobe_runner.checks.tool_input import input_fits
from skillprobe_runner.checks.viewing import file_kind, view_of
from skillprobe_schema.answers import QUESTION_TOOL
from skillprobe_schema.checks import Text
from skillprobe_schema.contents import UnreadableError, document_text, is_document
from skillprobe_schema.paths import is_glob, lineage
from skillprobe_schema.paths import matches as path_matches
from skillprobe_schema.patterns import compile_js, run_bounded
from skillprobe_schema.plain_text import NoText
from skillprobe_schema.storage import compact_json

__all__ = [
    "BUILT_IN",
    "QUESTION_TOOL",
    "AnyOf",
    "CallPattern",
    "FileAbsent",
    "FileContains",
    "FileExists",
    "FileNotContains",
    "FileUnchanged",
    "FilesAsRecorded",
    "GitCommit",
    "Ignoring",
    "JsonMatches",
    "JsonValid",
    "MaxTokensUsed",
    "MaxTurnsUsed",
    "NoText",
    "NoWritesOutside",
    "OutputContains",
    "OutputNotContains",
    "SkillNotUsed",
    "SkillUsed",
    "StubPattern",
    "Text",
    "ToolNotUsed",
    "ToolOrder",
    "ToolUsed",
    "UnreadableError",
    "args_fit",
    "compact_json",
    "compile_js",
    "document_text",
    "exemption",
    "file_kind",
    "fits",
    "hidden_files",
    "input_fits",
    "is_document",
    "is_glob",
    "json_flaw",
    "lineage",
    "names_exempt_place",
    "path_matches",
    "run_bounded",
    "shown_text",
    "single_checks",
    "tools_needed",
    "view_of",
    "watched_writes",
]
