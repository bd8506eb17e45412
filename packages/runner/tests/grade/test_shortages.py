"""The `requires` that is suggested for a command's complaint."""

import pytest

from skillprobe_runner.grade.shortages import shortage_in, suggest_requires
from skillprobe_runner.replay.messages import drifted
from skillprobe_schema import ToolCall, TrialResult
from skillprobe_schema.evidence import Change

NO_PROGRAM = """  File "/usr/lib/python3.11/subprocess.py", line 1901, in _execute_child
    raise child_exception_type(errno_num, err_msg, err_filename)
FileNotFoundError: [Errno 2] No such file or directory: 'soffice'"""


@pytest.mark.parametrize(
    ("output", "entry"),
    [
        ("ModuleNotFoundError: No module named 'docx'", "python: [python-docx]"),
        ("/usr/bin/python3: No module named pytest\nsh: 1: jq: not found", "python: [pytest], commands: [jq]"),
        ("Error: Cannot find module 'docx'", "npm: [docx]"),
        ("Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@a/b' imported from /x.mjs", "npm: ['@a/b']"),
        ("/bin/bash: line 1: soffice: command not found", "commands: [soffice]"),
        (NO_PROGRAM, "commands: [soffice]"),
        ("Error: Cannot find module './util'\nError: Cannot find module '/work/a.js'", None),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'data.csv'", None),
        ("ModuleNotFoundError: No module named 'app.models'", None),
    ],
)
def test_a_complaint_gives_the_entry_that_would_answer_it(output, entry):
    hint = suggest_requires([output])
    assert (hint and hint.partition("`requires: ")[2]) == (entry and f"{{{entry}}}`")
    assert ("`requires: " in drifted(output, {}, {}).message) == bool(entry)


def test_a_module_that_the_agent_went_on_to_write_was_not_the_machines_to_have():
    call = ToolCall("Bash", {}, result="ModuleNotFoundError: No module named 'app'", failed=True)
    result = TrialResult(id="a", status="pass", variant="default", repeat=1, tool_calls=[call])
    assert "python: [app]" in shortage_in(result)
    result.changes = [Change("ws:src/app.py", "added")]
    assert shortage_in(result) is None
