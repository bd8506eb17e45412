"""The tutorial and the README's first screen print what they show."""

import re
import subprocess

import pytest
import yaml

from support.model import bash, tool
from support.pages import follow
from support.project import REPOSITORY

AUTHOR = {
    f"GIT_{role}_{key}": "reader@example.invalid" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
}


def obey(request):
    """A model that picks the sample skill, and does what its text says."""
    if count := re.search(r"^Open TODOs: \d+$", request.heard, re.MULTILINE):
        return count[0]
    if command := re.search(r"run `(sh .*?)`", request.heard):
        return bash(command[1])
    return tool("Skill", skill="todo-report")


def assert_as_shown(steps):
    for step in steps:
        assert step.is_as_shown, f"$ {step.command}\nshown:\n{step.shown}\nprinted:\n{step.printed}"


@pytest.mark.usefixtures("confinable")
def test_the_tutorial(project, model):
    project.env |= AUTHOR
    model.play(obey)
    steps = follow(REPOSITORY / "docs/tutorial.md", project)
    assert_as_shown(steps)
    assert [(step.command, step.code) for step in steps if step.code] == [
        ("skillprobe run --mode scripted -k packages", 1),
        ("skillprobe run --mode replay -k every", 1),
        ("skillprobe run --mode replay -k packages", 3),
    ]
    subprocess.run(["git", "clone", "-q", project.root, project.home / "ci"], env=project.env, check=True)
    assert project.run("--mode=replay", cwd=project.home / "ci", env={"ANTHROPIC_API_KEY": None}).code == 0
    # The example workflow is the one that actionlint reads.
    workflows = (project.root / ".github/workflows/skills.yml", REPOSITORY / "docs/workflows/replay-and-nightly.yml")
    saved, linted = (yaml.safe_load(path.read_text("utf-8"))["jobs"]["replay"]["steps"] for path in workflows)
    assert saved == linted


@pytest.mark.usefixtures("confinable")
def test_the_readme(project):
    steps = follow(REPOSITORY / "README.md", project)
    assert_as_shown(steps)
    assert [step.code for step in steps] == [0, 0, 1]
