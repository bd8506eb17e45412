"""`defaults`, `each`, and globs in `rivals`."""

import json
import subprocess

import jsonschema
import pytest
import yaml

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry

REGISTRY = Registry()
CHECK = "assert: [{output_contains: ok}]\n"
SOUND = "kind: trap\nskill: skills/notes\nprompt: hi\n" + CHECK


@pytest.fixture(autouse=True)
def inside_a_project(project, monkeypatch):
    project.skill()
    monkeypatch.chdir(project.root)


def load(project, files, *paths):
    for name, text in files.items():
        project.write(name, text if isinstance(text, str) else json.dumps(text, indent=1))
    return collect(paths, Project.find(project.root, REGISTRY), REGISTRY)


def sound(project, files, *paths):
    found = load(project, files, *paths)
    assert found.problems == []
    return found.scenarios


def test_maps_merge_and_the_nearest_wins(project):
    [scenario] = sound(
        project,
        {
            "skillprobe.config.json": {"defaults": {"kind": "trap", "env": {"A": "1", "B": "1", "C": "1", "D": "1"}}},
            "scenarios/defaults.yaml": "skill: skills/notes\nenv: {B: 2, C: 2, D: 2}\ntags: [a]\n" + CHECK,
            "scenarios/deep/defaults.yml": "env: {C: 3, D: 3}\nfixture: {git: true, files: {a.md: old, b.md: kept}}",
            "scenarios/deep/case.yaml": "prompt: hi\nenv: {D: 4}\ntags: b\nfixture: {files: {./a.md: new}}",
        },
    )
    assert (scenario.name, scenario.kind, scenario.tags) == ("case", "trap", ("b",))
    assert scenario.env == {"A": "1", "B": "2", "C": "3", "D": "4"}
    assert (scenario.fixture.git, scenario.fixture.files) == (True, {"ws:a.md": "new", "ws:b.md": "kept"})


def test_what_replaces_rather_than_merges(project):
    shared = SOUND.replace(CHECK, "assert: {file_exists: a}\nenv: {A: 1}\nstubs: {mcp: {s: {t: {result: fine}}}}")
    own = "assert: {file_exists: b}\nenv: null\nskill: {name: memo}\nstubs: {mcp: {s: {t: {error: down}}}}"
    [scenario] = sound(project, {"scenarios/defaults.yaml": shared, "scenarios/case.yaml": own})
    assert ([check.path for check in scenario.checks], scenario.env, scenario.skill.name) == (["ws:b"], {}, "memo")
    assert [(answer.result, answer.failed) for answer in scenario.stubs.tools[0].answers] == [("down", True)]


def test_a_path_means_what_it_would_in_the_file_that_holds_it(project):
    shared = "kind: trap\nskill: ../skills/notes\nfixture: {copy: data}\ndepends_on: data\n"
    shared += "assert: {command_succeeds: {command: sh t, copy: data}}"
    files = {"scenarios/data/a": "", "scenarios/deep/data/a": "", "scenarios/defaults.yaml": shared}
    [scenario] = sound(project, files | {"scenarios/deep/case.yaml": "prompt: hi\nfixture: {git: true}"})
    wanted = project.root / "scenarios/data"
    assert (scenario.fixture.copies[0][0], scenario.depends_on[0].path) == (wanted, wanted)
    assert scenario.checks[0].copy[0].source.path == wanted


@pytest.mark.parametrize(
    ("file", "text", "line", "said"),
    [
        ("scenarios/defaults.yaml", "tags: a\ntimout: 3", 2, "Did you mean `timeout`?"),
        ("scenarios/defaults.yaml", "tags: a\nfixture:\n  copy: gone", 3, "`gone` is not a file or folder"),
        ("scenarios/defaults.yaml", "tags: a\nenv: {a: b: c}", 2, "not valid YAML"),
        ("scenarios/defaults.yaml", "- a", 1, "must be a mapping"),
        ("scenarios/defaults.yaml", "tags: a\nname: one", 2, "rename the file"),
        ("defaults.yaml", "timout: 3", 1, "Did you mean `timeout`?"),
        ("skillprobe.config.json", {"defaults": {"timeout": "soon"}}, 3, "must be a number"),
    ],
)
def test_an_error_names_the_file_that_holds_it_once(project, file, text, line, said):
    own = SOUND + "fixture: {git: true}"
    found = load(project, {file: text, "scenarios/a.yaml": own, "scenarios/b.yaml": own})
    [problem] = found.problems
    assert (problem.file, problem.line, type(problem.line), found.scenarios) == (file, line, int, [])
    assert said in problem.message


@pytest.mark.parametrize(
    "paths", [["skills"], ["skills/notes/tests/*.yaml"], ["skills/notes/tests/defaults.yaml", "."]]
)
def test_defaults_are_no_test_and_are_withheld(project, paths):
    files = {"skills/notes/tests/defaults.yaml": SOUND, "skills/notes/defaults.yaml": "fixture: {git: true}"}
    [scenario] = sound(project, files | {"skills/notes/tests/case.yaml": "prompt: other"}, *paths)
    assert (scenario.name, scenario.prompt, scenario.format) == ("case", "other", "skillprobe")
    [elsewhere] = sound(project, {"scenarios/far.yaml": SOUND})
    assert {project.root / name for name in files} <= scenario.withheld & elsewhere.withheld


def test_a_skills_own_file_of_that_name_is_left_alone(project):
    files = {"skills/notes/defaults.yaml": "colour: red", "skills/notes/tests/case.yaml": SOUND}
    [scenario] = sound(project, files, "skills")
    assert project.root / "skills/notes/defaults.yaml" not in scenario.withheld


def test_a_test_that_is_called_defaults_does_not_vanish_unnoticed(project):
    found = load(project, {"scenarios/a.yaml": SOUND, "scenarios/old/defaults.yaml": SOUND})
    assert [(item.file, "rename it" in item.message) for item in found.problems] == [
        ("scenarios/old/defaults.yaml", True)
    ]


def test_each_item_is_a_scenario(project):
    text = "kind: trap\nskill: skills/notes\nenv: {A: 1}\n" + CHECK
    text += "each:\n  - {name: short, prompt: Sum it.}\n  - {prompt: Please, env: {B: 2}, assert: {file_exists: a}}"
    found = sound(project, {"scenarios/deep/sums.yaml": text})
    assert [(it.name, it.line, it.prompt, it.env, it.checks[0].type) for it in found] == [
        ("short", 6, "Sum it.", {"A": "1"}, "output_contains"),
        ("sums-2", 7, "Please", {"A": "1", "B": "2"}, "file_exists"),
    ]


@pytest.mark.parametrize(
    ("each", "line", "said"),
    [
        ("[]", 5, "`each` is empty"),
        ("\n- Sum it.", 6, "is a mapping"),
        ("\n- {name: a}\n- {name: a}", 7, "Rename one"),
        ("\n- {name: a}\n- {promt: b}", 7, "Did you mean `prompt`?"),
        ("\n- each: [{name: a}]", 6, "of its own"),
        ("\n- assert: {file_exists: a}", 4, "checks nothing"),
    ],
)
def test_a_faulty_each(project, each, line, said):
    [problem] = load(project, {"scenarios/case.yaml": f"{SOUND}each: {each}"}).problems
    assert (problem.line, said in problem.message) == (line, True)


@pytest.mark.parametrize(
    ("rivals", "names"),
    [
        ("skills/*", ["a", "b"]),
        ("../skills/*/SKILL.md", ["a", "b"]),
        ("'**'", ["a", "b"]),
        ("['skills/{a,notes}', 'skills/?']", ["a", "b"]),
        ("['skills/*', {path: skills/a, name: other}]", ["other", "b"]),
    ],
)
def test_a_glob_gives_the_other_skills(project, rivals, names):
    project.skill(name="a"), project.skill(name="b")
    files = {"skills/README.md": "", "skills/empty/x": "", "node_modules/c/SKILL.md": ""}
    [scenario] = sound(project, files | {"scenarios/case.yaml": f"{SOUND}rivals: {rivals}"})
    assert [rival.name for rival in scenario.rivals] == names


@pytest.mark.parametrize(
    ("rivals", "severity", "said"),
    [
        ("skils/*", "error", "matches no folder with a SKILL.md"),
        ("{path: skills/*, name: a}", "error", "cannot have a `name`"),
        ("skills/*", "warning", "only the skill under test"),
    ],
)
def test_a_glob_that_gives_no_rival(project, rivals, severity, said):
    [problem] = load(project, {"scenarios/case.yaml": f"{SOUND}rivals: {rivals}"}).problems
    assert (problem.severity, problem.line, said in problem.message) == (severity, 5, True)


def test_a_shared_list_may_name_the_skill_under_test(project):
    project.skill(name="a")
    [it] = sound(project, {"scenarios/defaults.yaml": "rivals: [skills/a, skills/notes]", "scenarios/x.yaml": SOUND})
    assert [rival.name for rival in it.rivals] == ["a"]


@pytest.mark.parametrize(
    ("change", "runs"),
    [
        ("echo >> README.md", 0),
        ("echo 'tags: b' > scenarios/defaults.yaml", 1),
        ("rm scenarios/defaults.yaml", 1),
        ("echo 'timeout: 9' > defaults.yaml", 1),
        ("rm -r skills/b", 1),
    ],
)
def test_changed_since(project, change, runs):
    project.skill(name="a"), project.skill(name="b")
    sound(project, {"scenarios/defaults.yaml": "tags: a", "scenarios/case.yaml": SOUND + "rivals: skills/*"})
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
    subprocess.run(["sh", "-c", f"{commit} && {change}"], check=True)
    flags = {"changed_since": "HEAD", "allow_empty": True}
    assert len(load_suite([], flags, Project.find(project.root, REGISTRY), REGISTRY).trials) == runs


def test_the_editor_demands_only_what_defaults_cannot_give(project):
    def accepts(kind, *texts):
        editor = jsonschema.Draft202012Validator(json.loads(project.cli("schema", kind).out))
        return [editor.is_valid(yaml.safe_load(text)) for text in texts]

    assert accepts("scenario", "prompt: a", "each: [{prompt: a}]", "each: [{promt: a}]") == [False, True, False]
    assert accepts("config", "defaults: {timeout: 3}\nplugins: [a.py]", "defaults: {timout: 3}") == [True, False]
    project.write("scenarios/defaults.yaml", CHECK)
    assert accepts("scenario", "prompt: a", "promt: a") == [True, False]


def test_another_tools_tests_take_only_what_says_where_they_run(project):
    project.skill(name="a")
    shared = {"requires": {"python": "openpyxl"}, "env": {"A": "1"}, "rivals": "skills/*", "prompt": "no", "tags": "no"}
    files = {
        "skillprobe.config.json": {"defaults": shared},
        "skills/notes/evals/defaults.yaml": "retries: 3",
        "skills/notes/evals/trigger.json": [{"query": "one", "should_trigger": True}],
        "skills/notes/evals/more-triggers.json": [{"query": "two", "should_trigger": True, "rivals": []}],
    }
    found = {it.prompt: it for it in sound(project, files, "skills")}
    assert {prompt: [rival.name for rival in it.rivals] for prompt, it in found.items()} == {"one": ["a"], "two": []}
    assert (found["one"].requires.python, found["one"].env, found["one"].tags) == (("openpyxl",), {"A": "1"}, ())
    [problem] = load(project, {"skills/notes/evals/defaults.yaml": "\nrequirs: {}"}, "skills").problems
    assert (problem.file, problem.line) == ("skills/notes/evals/defaults.yaml", 2)


def test_defaults_make_no_test_of_a_skills_own_prompts(project):
    files = {"defaults.yaml": "kind: trap\n" + CHECK, "skills/notes/prompts/a.yaml": "prompt: Be brief."}
    assert [it.name for it in sound(project, files | {"skills/notes/tests/b.yaml": "prompt: hi"}, "skills")] == ["b"]
    [problem] = load(project, {"skills/notes/tests/b.yaml": "promt: hi"}, "skills").problems
    assert "Did you mean `prompt`?" in problem.message


def test_a_glob_does_not_install_a_plugins_skill_twice(project):
    project.skill(name="a")
    files = {".claude-plugin/plugin.json": {"name": "kit"}, "scenarios/x.yaml": SOUND + "plugin: .\nrivals: skills/*"}
    [scenario] = load(project, files).scenarios
    assert [(skill.name, skill.plugin) for skill in scenario.skills] == [("notes", "kit"), ("a", "kit")]
