"""`input_matches` sees what was typed."""

import pytest

from skillprobe_runner.checks.calls import CallPattern
from skillprobe_runner.checks.stubs import StubCalled
from skillprobe_runner.stubs.tools import answer_tool
from skillprobe_schema import StubCall, StubTool, ToolAnswer, ToolCall

CALL = ToolCall("Bash", {"command": 'echo "hi"\ngit push', "timeout": 5, "description": "Look before pytest"})


@pytest.mark.parametrize(
    ("pattern", "is_found"),
    [
        (r"\bgit push", True),
        ("/^git push$/m", True),
        ('^echo "hi"', True),
        (r'"command":"echo \\"hi\\"\\ngit', True),
        ('"timeout":5,', True),
        ('"description":"Look', True),
        ('^(?!.*"run_in_background")', True),
        ('^(?!.*"timeout":5)', False),
        ("pytest", False),
        ("push.*pytest", False),
        ("script", False),
    ],
)
def test_a_command(pattern, is_found):
    assert CallPattern("Bash", pattern).matches(CALL) == is_found


def test_any_other_description_is_input():
    assert CallPattern("Agent", "^Look").matches(ToolCall("Agent", CALL.input))


def test_a_stub_tool_sees_nested_strings():
    call = StubCall(name="mcp__t__file", input={"ticket": {"description": ["one\ncrash"]}})
    answers = (ToolAnswer(input_matches=r"\bcrash", result="filed"),)
    answer_tool(call, StubTool(server="t", name="file", answers=answers))
    assert call.result == "filed"
    assert StubCalled(call.name, input_matches=r"\bcrash").fits_ignoring_stdin(call)
