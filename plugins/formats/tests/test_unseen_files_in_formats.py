"""Other tools' checks have no verdict on a file that they could not read, and keep their own view of a call."""

import pytest

from skillprobe_formats import expect
from skillprobe_formats.graders import Call, RegexGrader
from skillprobe_schema import Files, ToolCall, Unmeasured
from skillprobe_schema.files import FileEntry
from support.checking import context_with

ENTRIES = {"ws:wide": FileEntry("file"), "ws:away": FileEntry("link")}
CONTEXT = context_with(Files(ENTRIES, lambda path: "KEY".encode("utf-16")))


@pytest.mark.parametrize("path", ["ws:wide", "ws:away", "ws:away/a"])
def test_no_verdict_without_a_look(path):
    checks = [
        expect.FileContains(("KEY",), path),
        expect.FileNotContains(("KEY",), path),
        expect.FileMatches(path, "KEY"),
        expect.JsonValid(path),
        RegexGrader("KEY", count=0, target=path),
        *([expect.FilesExist(path), expect.FilesAbsent(path), expect.FilesUnchanged(path, "")] * (path != "ws:wide")),
    ]
    for check in checks:
        with pytest.raises(Unmeasured, match=r"not UTF-8 text|a link that leaves"):
            check.evaluate(CONTEXT)


def test_input_match_sees_the_json_as_its_own_tool_does():
    call = ToolCall("Bash", {"command": "ls\ngit push", "description": "before pytest"})
    assert Call("Bash", "pytest").matches(call)
    assert not Call("Bash", r"\bgit push").matches(call)
