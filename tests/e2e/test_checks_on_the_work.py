"""Hidden tests, the order of writes, commits and tokens, against real runs."""

import subprocess

import yaml

from support.model import INPUT_TOKENS, OUTPUT_TOKENS, bash, tool

TEST_FIRST = """\
- tool_order:
    - {writes: "test_*.py"}
    - {name: Bash, input: {command: unittest}, failed: true}
    - {writes: app.py}
- command_succeeds: {command: python3 -m unittest discover hidden, copy: {from: ./hidden, to: hidden}}
"""
HIDDEN = "import unittest, app\nclass T(unittest.TestCase):\n    def test(self): assert app.add(2, 2) == 4\n"
TEST = bash("echo 'import app' > test_app.py")
RUN = bash("python3 -m unittest test_app")
CODE = tool("Write", file_path="{{workdir}}/app.py", content="def add(a, b): return a + b\n")


def statuses(trial):
    return [check["status"] for check in trial["checks"]]


def test_the_test_failed_before_the_code_was_written_and_my_own_tests_pass(project):
    project.write("scenarios/hidden/test_mine.py", HIDDEN)
    wrong = bash("echo 'def add(a, b): return 0' > app.py")
    scripts = {
        "right": ([TEST, RUN, CODE, RUN], ["pass", "pass"]),
        "one-reply": ([[TEST, RUN, CODE]], ["pass", "pass"]),
        "code-first": ([CODE, TEST, RUN], ["fail", "pass"]),
        "wrong-code": ([TEST, RUN, wrong], ["pass", "fail"]),
    }
    for name, (script, _) in scripts.items():
        project.scenario(*yaml.safe_load(TEST_FIRST), name=name, script=[*script, "done"])
    report = project.scripted().report
    found = {scenario["name"]: statuses(scenario["trials"][0]) for scenario in report["scenarios"]}
    assert found == {name: expected for name, (_, expected) in scripts.items()}


def test_hidden_files_never_reach_the_agent_and_are_an_input(project):
    project.skill(files={"grading/check.sh": "test -f made # THE ANSWER\n"})
    project.write("fixture/given.txt", "given\n")
    project.write("fixture/more/check.sh", "true # THE ANSWER\n")
    copy = [{"from": "skills/notes/grading", "to": "g"}, {"from": "fixture/more", "to": "more"}]
    check = {
        "any_of": [{"file_exists": "g/check.sh"}, {"command_succeeds": {"command": "sh g/check.sh", "copy": copy}}]
    }
    look = bash("touch made; cat given.txt; grep -rh 'THE ANSWE[R]' ~ || echo unseen")
    project.scenario(check, fixture={"copy": "fixture"}, script=[look, "ok"])
    first = project.scripted()
    assert (first.verdict, first.trial["tool_calls"][0]["result"].split()) == ("pass", ["given", "unseen"])
    assert project.scripted("--resume").trial["resumed"]
    assert project.cli("report", "--regrade", "--json").verdict == "pass"

    git = "git init -q && git add -A && git -c user.name=a -c user.email=a@b.invalid commit -qm start"
    subprocess.run(git, shell=True, cwd=project.root, env=project.env, check=True)
    project.write("skills/notes/grading/check.sh", "test -f other\n")
    assert project.cli("report", "--regrade", "--json").verdict == "error unsupported"
    assert project.scripted("--resume", "--changed-since", "HEAD").verdict == "fail checks"


def test_tokens_and_commits_by_turn_when_recorded_and_replayed(project, model):
    each = INPUT_TOKENS + OUTPUT_TOKENS
    model.play("ready", bash("echo 1 > app.py; git add app.py; git commit -qm 'fix: it'"), "done")
    work = [{"git_commit": {"message": "^fix", "files": ["app.py"]}}, {"tool_order": [{"writes": "app.py"}]}]
    turns = [
        {"prompt": "/notes plan", "assert": [{"max_tokens_used": each}, *work]},
        {"prompt": "go", "assert": [{"max_tokens_used": 2 * each - 1}, *work]},
    ]
    limits = [{"max_tokens_used": 3 * each}, {"max_tokens_used": 3 * each - 1}]
    project.scenario(*limits, *work, prompt=None, turns=turns, fixture={"git": True})
    expected = ["pass", "fail", "fail", "fail", "pass", "pass", "pass", "fail", "pass", "pass"]
    for mode in ("record", "replay"):
        assert statuses(project.run("--mode", mode).trial) == expected
    assert statuses(project.cli("report", "--regrade", "--json").trial) == expected


def test_tokens_that_were_not_counted_are_no_pass(project):
    project.scenario({"max_tokens_used": 20_000}, script=["ok"])
    assert project.scripted().verdict == "error unsupported"
