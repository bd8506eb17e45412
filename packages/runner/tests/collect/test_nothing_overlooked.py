"""No test leaves the suite unnoticed: it runs, or an error or a warning names it."""

import os

import pytest

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry

GOOD = "kind: trap\nprompt: hi\nassert: [{output_contains: ok}]\n"
OF_NOTES = f"skill: skills/notes\n{GOOD}"
TYPO_IN_A_TURN = "skill: skills/notes\nturns:\n  - prompt: Fix this: now\n    assert: [{output_contains: ok}]\n"


@pytest.fixture
def found(project, monkeypatch):
    project.scenario()
    monkeypatch.chdir(project.root)

    def look(*paths):
        collection = collect(paths, Project(project.root), Registry())
        return {item.id for item in collection.scenarios}, {item.file: item.severity for item in collection.problems}

    return look


@pytest.mark.parametrize("paths", [(), ["."], ["**/*.yaml"]], ids=str)
@pytest.mark.parametrize(
    "text",
    [
        TYPO_IN_A_TURN,
        "",
        "# To do.\n",
        "{{{",
        "prompt: hi\n",
        "- prompt: hi\n",
        f"{OF_NOTES}---\n{OF_NOTES}",
        b"\xff\xfe",
    ],
    ids=repr,
)
def test_a_broken_scenario_in_a_subfolder_is_an_error(project, found, paths, text):
    project.write("scenarios/deep/er/broken.yaml", text)
    assert found(*paths)[1] == {"scenarios/deep/er/broken.yaml": "error"}


@pytest.mark.parametrize("text", ["", "{", "{evals: []}"])
def test_so_is_a_skills_file_of_evals_however_little_is_left_of_it(project, found, text):
    project.write("skills/notes/evals/evals.json", text)
    assert found(".")[1] == {"skills/notes/evals/evals.json": "error"}


def test_so_is_one_in_a_folder_of_any_name(project, found):
    project.write("specs/talk.yaml", TYPO_IN_A_TURN)
    project.write("more/good.yaml", OF_NOTES)
    project.write("more/sub/cut.yaml", 'name: "half')
    assert found("specs", "more")[1] == {"specs/talk.yaml": "error", "more/sub/cut.yaml": "error"}


def test_what_is_no_test_is_left_in_peace(project, found):
    project.scenario(fixture={"copy": "scenarios/shop"})
    project.write("scenarios/skills/other/SKILL.md", "Text.")
    for folder in ("scenarios/shop", "scenarios/fixtures/unused", "scenarios/skills/other/assets", "chart/templates"):
        project.write(f"{folder}/template.yaml", "{{ broken")
    assert found(".") == ({"notes/case"}, {})


@pytest.mark.parametrize("name", ["scenarios/sub/gone.yaml", "scenarios/shared", "skills/other/tests"])
def test_a_link_to_nothing_is_an_error(project, found, name):
    (project.root / name).parent.mkdir(parents=True, exist_ok=True)
    (project.root / name).symlink_to("moved-away")
    assert found(".")[1] == {name: "error"}


@pytest.mark.parametrize("paths", [(), ["scenarios/**/*.yaml"], ["scenarios/case.yaml", "scenarios/*/*.yaml"]], ids=str)
def test_a_folder_that_cannot_be_read_is_an_error(project, found, monkeypatch, paths):
    project.write("scenarios/private/b.yaml", OF_NOTES)
    project.write("scenarios/open/c.yaml", OF_NOTES)
    scandir = os.scandir

    def refusing(path):  # Permissions do not bind root, who may be running the tests.
        if not isinstance(path, int) and os.path.basename(os.path.normpath(path)) == "private":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert found(*paths)[1] == {"scenarios/private": "error"}


@pytest.mark.parametrize("name", ["b.yaml.txt", "b.ymal", "sub/b", ".drafts/b.yaml"])
def test_a_test_that_its_name_hides_is_warned_of(project, found, name):
    project.write(f"scenarios/{name}", OF_NOTES)
    assert found()[1] == {f"scenarios/{name.removesuffix('/b.yaml')}": "warning"}


def test_a_folder_that_is_only_named_like_clutter_is_searched(project, found):
    project.skill(name="venv", files={"scenarios/a.yaml": GOOD})
    project.write("scenarios/cassettes/b.yaml", OF_NOTES)
    assert found(".") == ({"notes/case", "venv/a", "notes/b"}, {})


def test_copying_the_skill_as_a_fixture_does_not_turn_its_tests_into_data(project, found):
    project.skill(files={"scenarios/a.yaml": f"{GOOD}fixture: {{copy: ../../notes}}\n", "scenarios/b.yaml": GOOD})
    project.scenario(fixture={"copy": "skills"})
    assert found(".") == ({"notes/case", "notes/a", "notes/b"}, {})


def test_a_test_that_is_taken_for_data_is_warned_of(project, found):
    project.scenario(fixture={"copy": "scenarios/sub"})
    project.write("scenarios/sub/b.yaml", OF_NOTES)
    assert found() == ({"notes/case"}, {"scenarios/sub/b.yaml": "warning"})


def test_tests_that_are_linked_into_two_skills_run_for_both(project, found):
    project.write("shared/a.yaml", GOOD)
    project.write("shared/named.yaml", OF_NOTES)
    project.skill(name="other")
    for skill in ("notes", "other"):
        (project.root / f"skills/{skill}/scenarios").symlink_to("../../shared")
    assert found("skills") == ({"notes/a", "other/a", "notes/named"}, {})


def test_a_cap_gives_places_only_to_what_runs_and_counts_queries_apart(project, found):
    queries = ", ".join(f'{{"query": "q{number}", "should_trigger": true}}' for number in range(3))
    project.skill(files={"evals/trigger.json": f"[{queries}]"})
    project.scenario(name="a", skip=True)
    project.scenario(name="scripted", script=["ok"])

    def left_out(**flags):
        suite = load_suite(["skills", "scenarios"], {"max_per_skill": 1, **flags}, Project(project.root), Registry())
        return [item.name if item.should_trigger is None else item.prompt for item in suite.selection.left_out]

    assert left_out() == ["q1", "q2", "scripted"]
    assert "scripted" not in left_out(mode="scripted")
