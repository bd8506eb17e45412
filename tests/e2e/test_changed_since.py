"""Which skills each kind of changed file selects."""

import subprocess

import pytest

from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry

GRADER = "---\ntype: regex\npattern: ok\n---\n"
NOTES, OTHER, CASE = {"plain", "seeded", "rivalled"}, {"other"}, {"case"}


@pytest.fixture
def selected(project, monkeypatch):
    for name in ("notes", "other", "rival"):
        project.skill(name=name)
    project.scenario(name="plain")
    project.scenario(name="seeded", fixture={"copy": "fixtures/shop"})
    project.scenario(name="rivalled", rivals=["skills/rival"])
    project.scenario(name="other", skill={"path": "skills/other"})
    project.write("skillprobe.config.json", "{}")
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("kit/skills/tool/SKILL.md", "---\ndescription: A tool.\n---\nUse it.\n")
    project.write("evals/case/prompt.md", "---\nplugins: [../../kit]\n---\nHello\n")
    project.write("shared/grader.md", GRADER)
    for name in ("fixtures/shop/list.txt", "shared/prices.txt", "evals/mocks/shop/buy.md", "README.md"):
        project.write(name, "Text.\n")
    (project.root / "fixtures/shop/prices.txt").symlink_to("../../shared/prices.txt")
    (project.root / "evals/case/graders").mkdir()
    (project.root / "evals/case/graders/one.md").symlink_to("../../../shared/grader.md")
    monkeypatch.chdir(project.root)
    git(project, "init -q", "add .", "commit -qm First")

    def names():
        flags = {"changed_since": "HEAD", "allow_empty": True}
        suite = load_suite(["scenarios", "evals"], flags, Project.find(project.root), Registry())
        assert not suite.partial_skills
        return {trial.scenario.name for trial in suite.trials}

    return names


def git(project, *commands):
    for command in commands:
        argv = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *command.split()]
        subprocess.run(argv, cwd=project.root, env=project.env, check=True)


def test_an_edited_or_added_input_selects_the_whole_of_each_skill_that_uses_it(project, selected):
    expected = {
        "README.md": set(),
        "scenarios/plain.yaml": NOTES,
        "fixtures/shop/list.txt": NOTES,
        "shared/prices.txt": NOTES,
        "skills/rival/SKILL.md": NOTES,
        "cassettes/other/other/claude.1.yaml": OTHER,
        "skillprobe.config.json": NOTES | OTHER | CASE,
        "kit/skills/tool/SKILL.md": CASE,
        "evals/mocks/shop/buy.md": CASE,
        "shared/grader.md": CASE,
    }
    found = {}
    for name in expected:
        path = project.root / name
        project.write(name, (path.read_text() if path.exists() else "") + "\n")
        found[name] = selected()
        git(project, "add .", "commit -qm Next")
    assert found == expected


def test_so_does_a_deleted_input_or_a_link_to_nothing(project, selected):
    git(project, "rm -qr evals/mocks fixtures/shop/list.txt")
    assert selected() == CASE | NOTES
    (project.root / "evals/case/old").symlink_to("gone")
    git(project, "add .", "commit -qm Next")
    assert selected() == CASE


def test_what_git_cannot_see_inside_an_input_counts_as_changed(project, selected):
    project.write(".gitignore", "dist/\n__pycache__/\n")
    git(project, "add .", "commit -qm Next")
    project.write("skills/other/__pycache__/run.pyc", "Never installed.")
    assert selected() == set()
    project.write("skills/other/dist/tool.sh", "exit 1")
    assert selected() == OTHER
    git(project, "update-index --assume-unchanged fixtures/shop/list.txt")
    assert selected() == OTHER | NOTES


def test_so_does_a_change_in_what_a_scenario_depends_on_or_its_check_runs(project, selected, monkeypatch):
    for name in ("src/cli/a.py", "src/cli/b.py", "src/cli/notes.txt", "bin/verify"):
        project.write(name, "#!/bin/sh\n")
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=":")
    project.scenario({"command_succeeds": "sh -c verify"}, name="other", skill="skills/other", depends_on="src/**/*.py")
    found = []
    for command in ("rm -q src/cli/notes.txt", "rm -q src/cli/b.py", "mv src/cli/a.py src/cli/c.py"):
        git(project, "add .", "commit -qm Next", command)
        found.append(selected())
    git(project, "commit -qm Next")
    project.write("bin/verify", "#!/bin/false\n")
    assert [*found, selected()] == [set(), OTHER, OTHER, OTHER]


def test_a_skill_that_is_no_longer_a_plugins_has_changed(project, selected):
    project.scenario(name="tool", skill={"path": "kit/skills/tool"})
    git(project, "add .", "commit -qm Next", "rm -qr kit/.claude-plugin evals/case")
    assert selected() == {"tool"}
