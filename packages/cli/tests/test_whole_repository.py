"""What `run` and `init` make of a whole repository, as far as they go without an agent."""

import json
import os
import subprocess
import sys

import pytest

EVALS = json.dumps([{"id": 1, "prompt": "Count", "assertions": [{"type": "contains", "value": "7"}]}])


@pytest.fixture
def project(project):
    project.skill()
    project.skill(name="lonely")
    project.write("skills/notes/evals/evals.json", EVALS)
    return project


def test_tests_that_were_only_come_across_are_not_paid_for_unasked(project):
    outcome = project.cli("run", "--repeat=3")
    assert outcome.code == 2
    assert "pay for 3 trials" in outcome.err
    assert "skills/notes/evals/evals.json" in outcome.err
    assert not (project.root / ".skillprobe").exists()


def test_nor_is_their_judge_in_a_scripted_run(project):
    project.write("skills/notes/tests/a.yaml", "skill: ..\nprompt: Hi\nscript: [Hello]\nassert: [{judge: It greets}]")
    outcome = project.cli("run", "--mode=scripted", "--judge")
    assert (outcome.code, "pay for 1 trial " in outcome.err) == (2, True)


@pytest.mark.parametrize(("answer", "goes_on"), [(b"y\n", True), (b"\n", False)])
def test_a_terminal_is_asked(project, answer, goes_on):
    ours, theirs = pytest.importorskip("pty", exc_type=ImportError).openpty()
    os.write(ours, answer)
    env = project.env | {"SKILLPROBE_CLAUDE_BIN": "absent"}
    command = [sys.executable, "-m", "skillprobe_cli", "run"]
    subprocess.run(command, cwd=project.root, env=env, stdin=theirs, stderr=theirs, timeout=120, check=False)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "pay for 1 trial " in shown
    assert ("SKILLPROBE_CLAUDE_BIN" in shown) == goes_on


def test_keep_going_makes_an_error_of_a_broken_file(project):
    project.write("skills/lonely/evals/evals.json", '{"evals": [')
    assert project.cli("run", "--mode=scripted").code == 2
    outcome = project.cli("run", "--mode=scripted", "--keep-going", "--json")
    rows = {row["name"]: row["status"] for row in outcome.report["scenarios"]}
    assert (outcome.code, rows) == (3, {"eval-1": "skip", "skills/lonely/evals/evals.json": "error"})
    assert "not valid JSON" in outcome.out
    assert not outcome.report["untested_skills"]


def test_untested_skills_are_counted_and_may_fail_the_run(project):
    assert "1 skill has no test: lonely" in project.cli("run", "--mode=scripted").out
    outcome = project.cli("run", "--mode=scripted", "--require-tests", "--json")
    assert (outcome.code, outcome.report["untested_skills"]) == (1, ["lonely"])
    assert project.cli("run", "skills/notes", "--dry-run", "--require-tests").code == 0
    assert project.cli("run", "skills/lonely", "--require-tests").code == 1


def test_a_changed_skill_with_no_test_is_named(project):
    project.skill(name="still")
    for arguments in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-qm", "a"],
    ):
        subprocess.run(["git", *arguments], cwd=project.root, env=project.env, check=True)
    project.write("skills/lonely/SKILL.md", "Broken")
    arguments = ("run", "--changed-since=HEAD", "--allow-empty")
    outcome = project.cli(*arguments)
    assert (outcome.code, "changed, with no test: lonely." in outcome.out) == (0, True)
    assert project.cli(*arguments, "--require-tests").code == 1


def test_advice_is_for_the_selected_skills(project):
    project.scenario(name="a", kind=None)
    project.scenario(name="b", skill="skills/lonely", kind=None)
    warnings = "\n".join(project.cli("run", "--mode=scripted", "-k", "lonely", "--json").report["warnings"])
    assert "`lonely` has only happy-path" in warnings
    assert "`notes`" not in warnings


def test_init_all_starts_the_untested_skills_and_hides_no_test(project):
    started = project.cli("init", "--all")
    assert (started.code, "the 1 scenario found elsewhere" in started.out) == (0, True)
    assert started.out.count("skillprobe run scenarios ") == 2
    names = {item["name"] for item in project.cli("validate", "--json").report["scenarios"]}
    assert names == {"eval-1", "lonely-happy", "lonely-trap"}
    assert "Every skill has a test" in project.cli("init", "--all").out


def test_init_hides_no_test_that_fails_to_load(project):
    project.write("skills/notes/evals/evals.json", EVALS[:-2])
    assert project.cli("init").code == 0
    outcome = project.cli("validate")
    assert (outcome.code, "skills/notes/evals/evals.json" in outcome.text) == (2, True)
