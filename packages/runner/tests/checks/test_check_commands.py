"""A command that could not do its job is no verdict on the work."""

import pytest

from skillprobe_schema import CommandAnswer, Stubs
from support.checking import after, result_of

BEFORE = r"""
printf 'nosuchlinter .\n' > given.sh
echo 'import yaml' > given.py
printf '#!/usr/bin/env nosuchruby\n' > given.rb; chmod +x given.rb
"""
WORK = r"""
printf '#!/bin/bash\nmisspelt_by_the_agent\n' > written.sh; chmod +x written.sh
echo 'import pandas' > written.py
"""


@pytest.fixture(scope="module")
def context():
    with after(WORK, before=BEFORE, stubs=Stubs(commands={"gh": (CommandAnswer(args="issue *"),)})) as made:
        yield made


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("nosuchlinter .", "`nosuchlinter`, which is not installed"),
        ("! nosuchlinter .", "nosuchlinter"),
        ('test -z "$(nosuchlinter 2>/dev/null)"', "nosuchlinter"),
        ("nosuchlinter 2>&1 | grep -q clean", "nosuchlinter"),
        ("env A=1 nosuchlinter", "nosuchlinter"),
        ("echo a | xargs nosuchlinter", "nosuchlinter"),
        ("exec nosuchlinter", "nosuchlinter"),
        ("! sh -c nosuchlinter", "nosuchlinter"),
        ("/opt/nosuch/linter", "/opt/nosuch/linter"),
        ("sh given.sh", "nosuchlinter"),
        ("bash given.sh", "nosuchlinter"),
        ("./given.rb", "nosuchruby"),
        ("find . -name given.sh -exec nosuchlinter {} ';'", "nosuchlinter"),
        ("python3 -c 'import subprocess; subprocess.run([\"nosuchlinter\"])'", "nosuchlinter"),
        ("python3 -S -m pytest", "python -m pytest"),
        ("python3 -S -c 'import openpyxl'", "import openpyxl"),
        ("python3 -S given.py", "import yaml"),
        ("gh pr list", "`gh pr list`, and no stub answer"),
        ("! gh pr list", "no stub answer"),
        ("if true", "not valid shell"),
    ],
)
def test_what_the_check_lacks_is_an_error(context, command, cause):
    result = result_of({"command_succeeds": command}, context)
    assert result.status == "error"
    assert cause in result.message


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("./unwritten.sh", "fail"),
        ("$PWD/unwritten.sh", "fail"),
        ("~/bin/unwritten", "fail"),
        ("bash unwritten.sh", "fail"),
        ("env ./unwritten.sh", "fail"),
        ("python3 -m unwritten", "fail"),
        ("python3 -c 'import unwritten'", "fail"),
        ("python3 -c 'open(\"unwritten\")'", "fail"),
        ("python3 -S written.py", "fail"),
        ("find unwritten -exec ls {} +", "fail"),
        ("./written.sh", "fail"),
        ("exit 127", "fail"),
        ("echo 'bash: line 1: ls: command not found'; false", "fail"),
        ("command -v nosuchlinter || true", "pass"),
        ("gh issue view 1", "pass"),
    ],
)
def test_what_the_agent_was_to_write_is_the_skills_to_answer_for(context, command, status):
    assert result_of({"command_succeeds": command}, context).status == status


@pytest.mark.parametrize(
    ("source", "to", "lands"),
    [("hidden/t.py", "a/", "a/t.py"), ("hidden/t.py", "b/u.py", "b/u.py"), ("hidden", "c/", "c/t.py")],
)
def test_a_hidden_file_goes_into_a_folder_that_the_agent_did_not_make(context, tmp_path, source, to, lands):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/t.py").touch()
    check = {"command": f"test -f {lands}", "copy": {"from": str(tmp_path / source), "to": to}}
    assert result_of({"command_succeeds": check}, context).status == "pass"
