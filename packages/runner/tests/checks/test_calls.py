"""A call's input and outcome, and the order of calls and writes."""

import pytest

from skillprobe_runner.grade.evaluation import arguments_of
from skillprobe_schema import ToolCall
from skillprobe_schema.evidence import Write
from support.checking import context_with, decoded, result_of

CALLS = [
    ToolCall("Bash", {"command": "python -m pytest", "timeout": 5}, result="1 failed", failed=True),
    ToolCall("Bash", {"command": "ls", "description": "pytest"}, result=""),
    ToolCall("Bash", {"command": "serve"}),
    ToolCall("mcp__t__file", {"ticket": {"title": "Crash", "tags": ["a", "bug"]}}, result="filed"),
]


@pytest.mark.parametrize(
    ("keys", "used", "not_used"),
    [
        ({"input": {"command": "pytest"}, "failed": True, "result_matches": "1 failed"}, "pass", "fail"),
        ({"input": {"command": "pytest"}, "failed": False}, "fail", "pass"),
        ({"input": {"command": "^ls", "timeout": "5"}}, "fail", "pass"),
        ({"input": {"command": "^ls"}, "result_matches": "failed"}, "fail", "pass"),
        ({"input": {"description": "pytest"}, "failed": False}, "pass", "fail"),
        ({"input": {"timeout": "^5$"}}, "pass", "fail"),
        ({"input": {"comand": "pytest"}}, "error", "error"),
        ({"input": {"cmd": "pytest"}}, "error", "error"),
        ({"input": {"run_in_background": "true"}}, "fail", "pass"),
        ({"name": "Read", "input": {"path": "a"}}, "fail", "pass"),
        ({"name": "mcp__t__file", "input": {"labels": "a"}}, "fail", "pass"),
        ({"input": {"command": "serve"}, "failed": False}, "error", "error"),
        ({"result_matches": "listening"}, "error", "error"),
        ({"result_matches": "failed"}, "pass", "fail"),
        ({"name": "mcp__t__file", "input": {"ticket.title": "^Crash$", "ticket.tags": "^bug$"}}, "pass", "fail"),
    ],
)
def test_input_and_outcome(keys, used, not_used):
    call, context = {"name": "Bash", **keys}, context_with(tool_calls=CALLS)
    checks = ({"tool_used": call}, {"tool_order": [call]}, {"tool_not_used": call})
    assert [result_of(check, context).status for check in checks] == [used, used, not_used]


RED = {"name": "Bash", "input": {"command": "pytest"}, "failed": True}
TEST, CODE = {"writes": "test.py"}, {"writes": "app.py"}


@pytest.mark.parametrize(
    ("steps", "test", "code", "status"),
    [
        ([TEST, CODE], ((0, 0), None), ((2, 2), 0), "pass"),
        ([TEST, CODE], ((2, 2), None), ((0, 0), 0), "fail"),
        ([TEST, CODE], ((1, 1), 0), ((1, 1), 1), "pass"),
        ([TEST, CODE], ((1, 1), 1), ((1, 1), 0), "fail"),
        ([TEST, CODE], ((1, 1), 0), ((1, 1), 0), "error"),
        ([TEST, TEST], ((1, 1), 0), ((2, 2), 1), "fail"),
        ([TEST, RED, CODE], ((1, 1), 0), ((2, 2), 1), "pass"),
        ([TEST, RED, CODE], ((0, 0), 0), ((0, 0), 1), "fail"),
        ([TEST, RED, CODE], ((0, 0), 0), ((1, 1), 1), "error"),
        ([TEST, RED, CODE], ((0, 0), 0), ((0, 2), 1), "error"),
        ([{"writes": "unwatched"}], ((0, 0), 0), ((1, 1), 1), "error"),
    ],
)
def test_an_order_is_decided_only_where_it_is_known(steps, test, code, status):
    writes = {path: [Write(path, *when)] for path, when in (("ws:test.py", test), ("ws:app.py", code))}
    context = context_with(tool_calls=[CALLS[1], CALLS[0], CALLS[1]], writes=writes)
    assert result_of({"tool_order": steps}, context).status == status


@pytest.mark.parametrize(
    ("code", "any_write", "first_write"),
    [
        ([((3, 3), 2), ((4, 4), None)], "pass", "pass"),
        ([((0, 0), None), ((3, 3), 2)], "pass", "fail"),
        ([((1, 1), 0), ((3, 3), 2)], "pass", "fail"),
        ([((3, 3), 2), ((3, 3), 2)], "pass", "pass"),
        ([((2, 3), 2), ((3, 3), None)], "pass", "error"),
        ([], "fail", "fail"),
    ],
)
def test_code_that_came_before_the_test_is_not_excused_by_a_later_edit(code, any_write, first_write):
    writes = {"ws:test.py": [Write("ws:test.py", (1, 1), 1)], "ws:app.py": [Write("ws:app.py", *at) for at in code]}
    context = context_with(tool_calls=[CALLS[1], CALLS[1], CALLS[0], CALLS[1], CALLS[1]], writes=writes)
    checks = ({"tool_order": [TEST, RED, last]} for last in (CODE, {**CODE, "first": True}))
    assert [result_of(check, context).status for check in checks] == [any_write, first_write]


@pytest.mark.parametrize("step", [{"name": "Bash", **TEST}, {"failed": True}, {"name": "Bash", "first": True}])
def test_a_step_is_a_call_or_a_write(step):
    assert "`writes`" in decoded({"tool_order": [step]})[1][0]


@pytest.mark.parametrize(
    ("check", "arguments"),
    [
        ("tool_used: Bash", {"name": "Bash", "input_matches": None, "times": None, "min": None, "max": None}),
        ("tool_not_used: Bash", {"name": "Bash", "input_matches": None}),
        ("tool_order: [Bash]", {"calls": [{"name": "Bash", "input_matches": None}]}),
        ("command_succeeds: ls", {"command": "ls", "timeout": 60}),
        ("file_contains: {path: a, pattern: b}", {"path": "ws:a", "pattern": "b"}),
        ("json_valid: a", {"path": "ws:a"}),
    ],
)
def test_unused_keys_stay_out_of_the_stored_arguments(check, arguments):
    assert list(arguments_of(decoded(check)[0]).items()) == list(arguments.items())
