"""Cassettes of release 0.1.0 whose skills are named or installed differently today.

In each, a stand-in model loaded the skill and listed its folder, so a replay drifts unless it is installed as it was.
"""

import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("v0.1.0-installs")
CHECKOUTS = {"root-skill": "my-clone", "root-plugin": "bare", "implied-plugin": "plug"}
"""The folders in which they were recorded."""


def restore(project, name):
    root = shutil.copytree(FOLDER / name, project.root / CHECKOUTS.get(name, name))
    if name == "implied-plugin":
        (root / "skills/notes/l").symlink_to("lib/a")
    return root


@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.iterdir()))
def test_they_replay_as_they_were_installed(project, name):
    root = restore(project, name)
    outcome = project.run(".", "--scaffold", "--mode=replay", "--concurrency=2", cwd=root)
    assert len(outcome.trials) == len(list(root.glob("cassettes/*/*/*.yaml")))
    assert [(trial["status"], trial["message"]) for trial in outcome.trials if trial["status"] != "pass"] == []
    assert [trial["drift"] for trial in outcome.trials if trial.get("drift")] == []
    assert outcome.report["unused_cassettes"] == []


def test_one_that_goes_stale_is_recorded_again_as_it_is_installed_today(project, model):
    root, evals = restore(project, "implied-plugin"), "skills/notes/evals/evals.json"
    with (root / "skills/notes/SKILL.md").open("a") as file:
        file.write("And more.\n")
    model.play("ok")
    assert project.run(evals, "--mode=refresh", cwd=root).verdict == "pass"
    assert "kit:notes" in model.requests[0].heard
    assert project.run(evals, "--mode=replay", cwd=root).verdict == "pass"
