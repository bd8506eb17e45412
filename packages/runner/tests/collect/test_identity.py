"""Which skill a scenario, a cassette or a stored run belongs to."""

import json
import shutil
import subprocess

import pytest

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.recordings import move_to_own_id, recording_path
from skillprobe_runner.project.registry import Registry

REGISTRY = Registry()
SKILL = "---\nname: review\ndescription: Reviews.\n---\nReview.\n"
TEST = "kind: trap\nprompt: hi\nassert: [{output_contains: ok}]\n"
EVALS = json.dumps({"evals": [{"id": 1, "prompt": "hi", "assertions": [{"type": "contains", "value": "ok"}]}]})
A, B = "a/skills/review", "b/skills/review"


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.root)


def add(project, folder, tested=True):
    project.write(f"{folder}/SKILL.md", SKILL)
    if tested:
        project.write(f"{folder}/tests/happy.yaml", TEST)


def scenarios(root, *paths, **flags):
    project = Project(root)
    found = collect([str(root / path) for path in paths], project, REGISTRY, project.settings(flags))
    assert not found.errors
    return found.scenarios


def trial(project, path, **flags):
    [only] = load_suite([path], flags, Project(project.root), REGISTRY).trials
    return only


def cassette(project, path, **flags):
    return recording_path(Project(project.root), trial(project, path, **flags), ".yaml")


def test_namesakes_go_by_their_paths_whichever_are_selected(project):
    add(project, A), add(project, B)
    both = scenarios(project.root, ".")
    assert [item.subject for item in both] == [A, B]
    assert [item.id for item in both] == [item.id for path in (A, B) for item in scenarios(project.root, path)]
    assert {item.skill.name for item in both} == {"review"}


def test_a_cap_counts_each_namesake_by_itself(project):
    add(project, A), add(project, B)
    assert len(load_suite(["."], {"max_per_skill": 1}, Project(project.root), REGISTRY).trials) == 2


def test_copies_that_are_not_tested_or_not_committed_change_no_id(project):
    add(project, A), add(project, ".claude/skills/review", tested=False), add(project, "dist/review")
    (project.root / "b").symlink_to("a")
    project.write(".gitignore", "dist/\n")
    subprocess.run(["git", "init", "-q"], check=True)
    assert [item.id for path in (A, B) for item in scenarios(project.root, path)] == ["review/happy"] * 2
    assert scenarios(project.root, "dist")[0].subject == "dist/review"


def test_a_skill_installed_under_anothers_name_is_another_skill(project):
    add(project, A), add(project, "next", tested=False)
    project.write("scenarios/happy.yaml", TEST + "skill: {path: next, name: review}")
    assert [scenarios(project.root, path)[0].subject for path in (A, "scenarios")] == ["review", "./next as review"]


def test_cases_of_one_name_are_told_apart_whichever_are_selected(project):
    add(project, A, tested=False)
    files = [f"{A}/{folder}/evals.json" for folder in ("eval", "evals")]
    for file in files:
        project.write(file, EVALS)
    ids = [item.id for item in scenarios(project.root, ".")]
    assert len(set(ids)) == 2
    assert ids == [item.id for file in files for item in scenarios(project.root, file)]


def test_a_cassette_follows_its_own_skill_as_namesakes_come_and_go(project):
    add(project, A)
    old = project.write("cassettes/review/happy/claude.1.yaml", f"cassette_version: 1\nsource: {A}/tests/happy.yaml\n")
    add(project, B)
    assert cassette(project, A) == old
    assert not cassette(project, B).exists()

    move_to_own_id(Project(project.root), trial(project, B), (".yaml",))
    assert old.exists()
    move_to_own_id(Project(project.root), trial(project, A), (".yaml",))
    moved = cassette(project, A)
    assert moved.exists()
    assert not old.parents[1].exists()

    shutil.rmtree(project.root / "b")
    assert (trial(project, A).scenario.id, cassette(project, A)) == ("review/happy", moved)


def test_another_skill_given_to_the_same_file_does_not_get_its_cassette(project):
    add(project, A, tested=False), add(project, B, tested=False)
    file = f"{A}/evals/evals.json"
    project.write(file, EVALS)
    recorded = project.write("cassettes/review/eval-1/claude.1.yaml", f"source: {file}\n")
    assert cassette(project, file) == cassette(project, file, skill=A) == recorded
    assert not cassette(project, file, skill=B).exists()


@pytest.mark.parametrize(
    ("files", "keys", "expected"),
    [
        ({"SKILL.md": SKILL}, "", ("review/case", "review", None)),
        ({"SKILL.md": "---\ndescription: d\n---\n"}, "skill: ..", ("skill/case", "skill", None)),
        ({"SKILL.md": SKILL}, "skill: {path: .., name: mine}", ("mine/case", "mine", None)),
        ({"SKILL.md": SKILL}, "plugin: ..", ("review/case", "review:review", "review")),
        ({"skills/x/SKILL.md": SKILL}, "plugin: ..", ("x/case", "plugin:x", "plugin")),
        ({"skills/x/SKILL.md": SKILL}, "plugin: ..\nturns: [/kit:x]", ("x/case", "kit:x", "kit")),
        ({"skills/x/SKILL.md": SKILL, "skills/y/SKILL.md": SKILL}, "plugin: ..", ("plugin/case", None, "plugin")),
        (
            {"SKILL.md": SKILL, ".claude-plugin/plugin.json": '{"name": "k"}'},
            "plugin: ..",
            ("review/case", "k:review", "k"),
        ),
    ],
)
def test_no_name_comes_from_the_checkout(project, tmp_path, files, keys, expected):
    for name, text in {**files, ".git/HEAD": "", "tests/case.yaml": TEST + keys}.items():
        project.write(name, text)
    for clone in ("review", "other-clone"):
        [item] = scenarios(shutil.copytree(project.root, tmp_path / clone), "tests")
        folder = next((plugin.folder_name for plugin in item.plugins), None)
        assert (item.id, item.skill and item.skill.listed_name, folder) == expected


def test_a_test_that_calls_the_skill_by_the_checkouts_name_still_can(project):
    project.write("SKILL.md", SKILL)
    project.write("tests/case.yaml", TEST.replace("hi", "/project go"))
    [item] = scenarios(project.root, "tests")
    assert (item.id, item.skill.name) == ("review/case", "project")


def test_namesakes_in_hidden_folders_and_behind_links_are_found(project, tmp_path):
    add(project, ".one/skills/review"), add(project, ".two/skills/review"), add(project, "../outside/review")
    (project.root / "review").symlink_to(tmp_path / "outside/review")
    found = [item for path in (".one", ".two", "review") for item in scenarios(project.root, path)]
    assert [item.subject for item in found] == [".one/skills/review", ".two/skills/review", "../outside/review"]
