"""What makes `--resume` run a trial again, and what does not."""

import pytest

from skillprobe_runner.inputs.version_1 import fingerprint
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry

BASE = {"fixture": {"files": {"a.txt": "a"}}, "script": ["ok"]}


def fingerprint_of(project, *checks, flags=None, **keys):
    project.scenario(*checks, **(BASE | keys))
    [trial] = load_suite([], flags or {}, Project(project.root), Registry()).trials
    return fingerprint(trial)


@pytest.mark.parametrize(
    "keys",
    [
        {"assert": [{"output_contains": "other"}]},
        {"assert": [{"output_not_contains": "ok"}]},
        {"assert": [{"output_contains": "ok"}, {"file_exists": "a.txt"}]},
        {"prompt": "/notes buy eggs"},
        {"turns": ["And eggs."]},
        {"answers": [{"question": "Which", "answer": "A"}]},
        {"fixture": {"files": {"a.txt": "b"}}},
        {"fixture": {"files": {"a.txt": "a"}, "git": True}},
        {"fixture": {"files": {"a.txt": "a"}, "setup": ["true"]}},
        {"stubs": {"commands": {"gh": [{"stdout": "1"}]}}},
        {"env": {"A": "1"}},
        {"tools": {"deny": ["Bash"]}},
        {"network": False},
        {"script": ["fine"]},
        {"max_turns": 3},
        {"timeout": 7},
        {"background_wait": 1},
        {"replay": {"ignore": ["x"]}},
    ],
    ids=str,
)
def test_a_change_of_the_scenario_changes_it(project, keys):
    assert fingerprint_of(project) != fingerprint_of(project, **keys)


@pytest.mark.parametrize(
    "flags",
    [{"mode": "scripted"}, {"min_score": 0.5}, {"judge": False}, {"grader_model": "m"}, {"judge_votes": 3}],
    ids=str,
)
def test_a_flag_that_bears_on_the_result_changes_it(project, flags):
    assert fingerprint_of(project) != fingerprint_of(project, flags=flags)


@pytest.mark.parametrize("file", ["SKILL.md", "scripts/run.sh"])
def test_an_edit_of_the_skill_changes_it(project, file):
    before = fingerprint_of(project)
    project.write(f"skills/notes/{file}", "---\nname: notes\ndescription: Keeps the user's notes.\n---\nEdited.\n")
    assert fingerprint_of(project) != before


def test_what_cannot_change_the_result_leaves_it_alone(project):
    flags = {"concurrency": 4, "json": True, "pass_threshold": 0.5, "keep_runs": 1}
    assert fingerprint_of(project) == fingerprint_of(project, flags=flags, tags=["a"], description="For people.")
