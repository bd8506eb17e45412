"""A first run in a repository that was not laid out for us."""

import json

import pytest

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.collect.lookalikes import UNKNOWN_FORMAT
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.recordings import recording_folders
from skillprobe_runner.project.registry import Registry

REGISTRY = Registry()
CASE = {"id": 1, "prompt": "Count", "expectations": ["Gives a number"]}
QUERIES = [{"query": "Count", "should_trigger": True}]


def found_in(project, files, skills=("skills/notes",)):
    for folder in skills:
        project.write(f"{folder}/SKILL.md", f"---\nname: {folder.rpartition('/')[2]}\ndescription: Does.\n---\nDo.\n")
    for name, content in files.items():
        project.write(name, content if isinstance(content, str) else json.dumps(content))
    return collect((), Project(project.root), REGISTRY)


def subjects(project, found):
    assert found.errors == []
    return [item.skill.path.relative_to(project.root).as_posix() for item in found.scenarios]


def test_the_project_is_searched_only_if_nothing_says_where_the_tests_are(project):
    files = {"skills/notes/evals/evals.json": [CASE], ".github/skills/jot/evals/evals.json": [CASE]}
    found = found_in(project, files, ("skills/notes", ".github/skills/jot"))
    assert (found.is_project_wide, found.problems) == (True, [])
    assert subjects(project, found) == ["skills/notes", ".github/skills/jot"]
    project.scenario()
    found = found_in(project, {})
    assert (found.is_project_wide, [item.name for item in found.scenarios]) == (False, ["case"])


@pytest.mark.parametrize(
    ("file", "content", "meant"),
    [
        ("checks/jot/triggering.json", QUERIES, ["yard/skills/jot"]),
        ("evals/jot-trigger-eval.json", QUERIES, ["yard/skills/jot"]),
        ("yard/evals/evals.json", [CASE], ["yard/skills/jot"]),
        ("a/b/c/d/e/evals.json", {"skill_name": "jot", "evals": [CASE]}, ["yard/skills/jot"]),
        ("evals/evals.json", {"skill_name": "two:twin", "evals": [CASE]}, ["two/skills/twin"]),
        ("evals/evals.json", {"skill_path": "one/skills/twin/SKILL.md", "evals": [CASE]}, ["one/skills/twin"]),
        ("one/evals/twin.json", QUERIES, ["one/skills/twin"]),
        ("evals/evals.json", [CASE | {"skill": "jot"}, CASE | {"skill": "notes"}], ["yard/skills/jot", "skills/notes"]),
    ],
)
def test_a_skill_is_found_wherever_the_repository_makes_it_plain(project, file, content, meant):
    skills = ("skills/notes", "yard/skills/jot", "one/skills/twin", "two/skills/twin", "x/y/snapshots/jot")
    assert subjects(project, found_in(project, {file: content}, skills)) == meant


@pytest.mark.parametrize(("name", "said"), [("twin", "one/skills/twin, two/skills/twin"), ("gone", "called `gone`")])
def test_a_skill_is_never_guessed(project, name, said):
    files = {"evals/evals.json": {"skill_name": name, "evals": [CASE]}}
    [error] = found_in(project, files, ("one/skills/twin", "two/skills/twin")).errors
    assert said in error.message
    assert "--skill" in error.message


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ([CASE | {"must_not": ["Swears"]}], "avoids the fault that the test lists under `must_not`: Swears"),
        ([CASE | {"llm_assertions": ["Is kind"]}], "Is kind"),
        ([CASE | {"expected_files": ["a.md"]}], '["a.md"]'),
        ({"global_assertions": ["Is kind"], "evals": [CASE]}, "Is kind"),
        ([QUERIES[0] | {"expected_behavior": ["Is kind"]}], "Is kind"),
        ({"queries": [QUERIES[0] | {"rubric": "Is kind"}]}, "Is kind"),
        ([{"task": "Count", "assertions": [{"name": "n", "check": "Is kind"}]}], "Is kind"),
        ({"queries": QUERIES, "evals": [CASE]}, "Gives a number"),
    ],
)
def test_no_criterion_is_dropped(project, content, wanted):
    scenario = found_in(project, {"skills/notes/evals/evals.json": content}).scenarios[0]
    assert any(wanted in criterion for criterion in scenario.checks[-1].criteria)


def test_queries_may_stand_in_two_lists_beside_graded_cases(project):
    content = {"evals": [CASE], "trigger_evals": {"should_trigger": ["a"], "should_not_trigger": ["b"]}}
    found = found_in(project, {"skills/notes/evals/evals.json": content})
    assert [(item.prompt, item.should_trigger) for item in found.scenarios] == [
        ("Count", None),
        ("a", True),
        ("b", False),
    ]


def test_a_linked_skill_goes_by_its_own_folder_and_may_take_a_neighbour_as_input(project):
    project.write(".agents/README.md", "")
    (project.root / ".agents/skills").symlink_to("../skills")
    files = {"skills/notes/evals/evals.json": [CASE | {"files": ["../jot/SKILL.md"]}]}
    found = found_in(project, files, ("skills/notes", "skills/jot"))
    assert subjects(project, found) == ["skills/notes"]
    assert found.scenarios[0].fixture.copies == ((project.root / "skills/jot/SKILL.md", "ws:SKILL.md"),)


def test_an_input_may_be_written_out(project):
    files = {"skills/notes/evals/evals.json": [CASE | {"files": [{"path": "src/a.txt", "content": "7"}]}]}
    [scenario] = found_in(project, files).scenarios
    assert (scenario.fixture.files, scenario.system_prompt.endswith(": src/a.txt")) == ({"ws:src/a.txt": "7"}, True)


def test_a_case_goes_by_its_eval_name_and_keeps_its_recordings(project):
    found = found_in(project, {"skills/notes/evals/evals.json": [CASE | {"eval_name": "counts"}]})
    folders = [folder.name for folder in recording_folders(Project(project.root), found.scenarios[0])]
    assert (found.problems, folders[0], "eval-1" in folders) == ([], "counts", True)


def test_tests_in_other_formats_are_named_and_nothing_else_is(project):
    tests = {
        "skills/notes/notes.eval.yaml": "tasks:\n  - {prompt: Count, expect: a number}\n",
        "promptfooconfig.yaml": "tests:\n  - vars: {q: a}\n    assert: [{type: contains}]\n",
        "suite/tasks/one.yaml": "inputs: {prompt: Count}\ngraders: [{type: text}]\n",
        "tests/one.yaml": "id: one\nprompt: Count\nassertions: [Is kind]\nowner: me\n",
        "evals/scenarios/one.yaml": "title: One\nprompt: Count\nrubric: [Is kind]\n",
        "testing/routing.json": {"test_cases": [{"prompt": "Count", "expected_skill": "notes"}]},
        "evals/prompts.csv": "id,should_trigger,prompt\n1,true,Count\n",
        "evals/set.jsonl": '{"input": "Count", "ideal": "7"}\n',
        "evals/one.md": "## Prompt\nCount\n## Expected behavior\n7\n",
        "evals/cases/a/prompt.md": "Count",
        "evals/scenarios/b/prompt.txt": "Count",
    }
    others = {
        "skills/notes/evals/evals.json": [CASE],
        "skills/notes/evals/metadata/1.json": {"eval_id": 1, "prompt": "Count", "assertions": [{"name": "n"}]},
        "skills/notes/evals/last.json": [QUERIES[0] | {"trigger_rate": 0.5}],
        "skills/notes/evals/schema.json": {"type": "object", "properties": {"prompt": {}, "expected": {}}},
        "skills/notes/agents/openai.yaml": "interface: {default_prompt: Count}\n",
        "evals/cases/a/rubric.md": "Is kind",
        "evals/scenarios/b/context/broken.yml": "a: [",
        "evals/README.md": "## Prompt\n## Expected\n",
        "package.json": {"scripts": {"test": "x"}},
    }
    found = found_in(project, tests | others)
    assert {item.file: item.message for item in found.problems} == dict.fromkeys(tests, UNKNOWN_FORMAT)
    assert len(found.scenarios) == 1


def test_naming_the_root_finds_what_a_bare_search_does(project, monkeypatch):
    files = {".github/skills/ci/evals/evals.json": [CASE], "skills/notes/templates/evals.json": {"evals": 1}}
    bare = found_in(project, files, ("skills/notes", ".github/skills/ci"))
    monkeypatch.chdir(project.root)
    named = collect(["."], Project(project.root), REGISTRY)
    assert subjects(project, named) == subjects(project, bare) == [".github/skills/ci"]
    assert (named.problems, named.is_project_wide) == (bare.problems, False)
    assert collect([".", "skills/notes/templates/evals.json"], Project(project.root), REGISTRY).errors


def test_a_plugin_that_a_test_loads_hides_no_test_in_another_format(project):
    files = {
        "yard/.claude-plugin/plugin.json": {"name": "yard"},
        "yard/evals/set.jsonl": '{"input": "Count", "ideal": "7"}',
        "checks/jot/evals.json": [CASE],
    }
    found = found_in(project, files, ("yard/skills/jot",))
    assert [(item.file, item.message) for item in found.problems] == [("yard/evals/set.jsonl", UNKNOWN_FORMAT)]


def test_data_and_templates_are_named_but_not_run(project):
    files = {
        "data/faq.json": [{"question": "Why?", "ground_truth": "So."}],
        "skills/notes/templates/evals.json": [CASE],
        "tests/fixtures/broken/evals/evals.json": {"evals": 1},
    }
    found = found_in(project, files, ("skills/notes", "tests/fixtures/broken"))
    assert found.scenarios == []
    assert {item.file: item.severity for item in found.problems if item.file} == dict.fromkeys(files, "warning")
    assert [skill.name for skill in found.inventory.untested] == ["notes"]
