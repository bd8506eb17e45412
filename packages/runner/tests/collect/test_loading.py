"""From a project's files to scenarios, or to problems that say where and what."""

import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.collect.scenario_file import ScenarioFile
from skillprobe_runner.project.config import Project, config_type
from skillprobe_runner.project.registry import Registry
from skillprobe_sandbox.copying import walk
from skillprobe_schema.json_schema import json_schema
from skillprobe_schema.problems import InputError
from support.project import REPOSITORY

REGISTRY = Registry()
HEAD = "kind: trap\nskill: skills/notes\nprompt: hi\n"
SOUND = HEAD + "assert: [{output_contains: ok}]\n"


@pytest.fixture(autouse=True)
def inside_a_project(project, monkeypatch):
    project.skill()
    monkeypatch.chdir(project.root)


def load(project, text=None, *paths):
    if text is not None:
        project.write("scenarios/case.yaml", text)
    return collect(paths, Project.find(project.root), REGISTRY)


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (HEAD + "asserts: [skill_used]", 4, "Did you mean `assert`?"),
        (HEAD + "assert:\n- output_contain: a", 5, "Did you mean `output_contains`?"),
        (HEAD + "assert:\n- file_contains:\n    path: a\n    patern: b", 7, "Did you mean `pattern`?"),
        (HEAD + "assert:\n- output_contains: a\n  file_exists: b", 5, "one `type: argument` pair"),
        (HEAD + "assert:\n- output_contains: # Title", 5, "Quote text that starts with `#`"),
        (HEAD + "assert:\n- output_contains: [a, '']", 5, "is empty"),
        (HEAD + "assert:\n- output_matches: (", 5, "not a valid regex"),
        (HEAD + "assert:\n- max_turns_used: 2.5", 5, "a whole number"),
        (HEAD + "assert:\n- skill_not_used: false", 5, "does not negate"),
        (HEAD + "assert:\n- tool_used: {name: Bash, min: 3, max: 2}", 5, "is over `max`"),
        (HEAD + "assert:\n- file_exists: hom:a", 5, "unknown prefix"),
        (HEAD + "assert:\n- file_exists: '{1..9999999}'", 5, "not a usable glob"),
        (HEAD + "assert: []", 4, "at least one"),
        (HEAD, 1, "needs the key `assert`"),
        (SOUND + "user: true", 5, "Its keys are: goal, knows"),
        ("", 1, "the file is empty"),
        (SOUND + "prompt: again", 5, "duplicate key `prompt`, first given on line 3"),
        (SOUND.replace("trap", "trapp"), 1, "Did you mean `trap`?"),
        (SOUND.replace("notes", "nots"), 2, "Tried ROOT/scenarios/skills/nots and ROOT/skills/nots"),
        (SOUND + "fixture: {copy: data}", 5, "Tried ROOT/scenarios/data and ROOT/data"),
        (SOUND + "fixture:\n  files:\n    a/../../b: x", 7, "leaves its root"),
        (SOUND + "fixture: {files: {'C:\\b': x}}", 5, "is absolute"),
        (SOUND + "fixture: {files: {a: x, a/b: y}}", 5, "is a folder"),
        (SOUND + "fixture: {files: {a: x, ./a: y}}", 5, "twice"),
        (SOUND + "env: {HOME: /x}", 5, "belongs to the sandbox"),
        (SOUND + "rivals: [skills/notes]", 5, "same folder name"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_one_mistake_gives_one_located_error(project, text, line, said):
    collection = load(project, text)
    [error] = collection.errors
    assert (error.file, error.line, collection.scenarios) == ("scenarios/case.yaml", line, [])
    assert said.replace("ROOT", str(project.root)) in error.message


def test_every_problem_of_every_file_is_shown_at_once(project):
    project.write("scenarios/other.yml", "a: [")
    errors = load(project, "skill: gone\npromt: hi\ntimeout: -1\nassert:\n- nope\n- file_exists: /a\n").errors
    lines = [f"scenarios/case.yaml:{line}" for line in (1, 2, 3, 5, 6)]
    assert [error.place for error in errors] == [*lines, "scenarios/other.yml:2"]


@pytest.mark.parametrize("typed", ["no", "1.10", "2026-01-01", "null", "0x10", "12:30", "True"])
def test_an_unquoted_value_is_the_text_typed(project, typed):
    [scenario] = load(project, f"{HEAD}env:\n  A: {typed}\nassert:\n- output_contains: {typed}").scenarios
    assert (scenario.checks[0].text, scenario.env) == ((typed,), {"A": typed})


def test_text_lost_to_a_comment_is_warned_of(project):
    collection = load(project, SOUND.replace("hi", "日本語 😀 PR #12") + "name: a # why\ndescription: 'a #1'")
    assert [item.prompt for item in collection.scenarios] == ["日本語 😀 PR"]
    assert [(item.severity, item.line, "`#12`" in item.message) for item in collection.problems] == [
        ("warning", 3, True)
    ]


def test_paths_that_match_nothing_two_things_or_the_outside(project):
    [error] = load(project, SOUND, "scenarios/*.json").errors
    assert f"Tried {project.root}/scenarios/*.json" in error.message
    project.write("data/a", "")
    (project.root / "data/out").symlink_to(project.home)
    assert "leads out" in load(project, SOUND + "fixture: {copy: data}").errors[0].message
    project.write("scenarios/skills/notes/SKILL.md", "")
    assert "could be" in load(project, SOUND).errors[0].message


def test_discovery_takes_tests_once_and_leaves_other_files(project):
    project.write("scenarios/deep/more.yml", SOUND)
    project.write("scenarios/data/inner.yaml", SOUND)
    project.write("scenarios/deep/compose.yaml", "services: {{ broken")
    project.write("node_modules/x.yaml", SOUND)
    for paths in [(), (".", "scenarios/case.yaml"), ("scenarios\\**\\*.y*ml",)]:
        collection = load(project, SOUND + "fixture: {copy: data}", *paths)
        assert (sorted(item.name for item in collection.scenarios), collection.errors) == (["case", "more"], [])
    assert [item.file for item in collection.problems] == ["scenarios/data/inner.yaml", "scenarios/deep/compose.yaml"]
    assert "also has a scenario `more`" in load(project, SOUND + "name: more").errors[0].message


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ("requires: [openpyxl]", "Its keys are: commands, npm, python."),
        ("---\nprompt: again", "under `each`"),
        ("each:\n- {name: a}\n- {name: a}", f"line {SOUND.count(chr(10)) + 2} also has a scenario `a`"),
    ],
)
def test_a_likely_mistake_is_told_its_remedy(project, keys, advice):
    assert advice in load(project, SOUND + keys).errors[0].message


def test_the_config_is_found_from_below_and_loses_to_files_and_flags(project):
    config = {"scenarios": "t/*.yaml", "max_turns": 2, "timeout": 2, "repeat": 2.0, "no_gateway": True, "model": None}
    project.write("skillprobe.config.json", "\ufeff" + json.dumps(config))
    project.write("t/a.yaml", SOUND + "max_turns: 3\ntimeout: 3")
    found = Project.find(project.root / "skills/notes")
    [scenario] = collect((), found, REGISTRY).scenarios
    chosen = found.settings({"max_turns": 4}, scenario)
    assert (chosen.max_turns, chosen.timeout, chosen.repeat, chosen.concurrency) == (4, 3, 2, 1)
    assert (found.root, chosen.gateway, chosen.model) == (project.root, False, ())


def test_a_bad_config_shows_all_its_problems(project):
    project.write("skillprobe.config.json", '{\n"max-turns": 2,\n"mode": "replai"\n}')
    with pytest.raises(InputError, match=r":2: .*`max_turns`\?\n.*:3: .*`replay`\?"):
        Project.find(project.root)


@pytest.mark.parametrize(
    ("check", "idle"),
    [
        ({"output_not_contains": "a"}, True),
        ({"file_contains": {"path": "*.md", "pattern": "seed"}}, True),
        ({"file_exists": "in/SKILL.md"}, True),
        ({"file_unchanged": "a.md"}, True),
        ({"skill_used": True}, True),
        ({"file_contains": {"path": "*.md", "pattern": "new"}}, False),
        ({"file_absent": "a.md"}, False),
        ({"command_succeeds": "make"}, False),
    ],
)
def test_a_scenario_that_passes_when_nothing_is_done_is_warned_of(project, check, idle):
    fixture = {"files": {"a.md": "seed"}, "copy": {"from": "skills/notes", "to": "in"}}
    project.scenario(check, {"no_writes_outside": []}, fixture=fixture)
    said = [(item.severity, "did nothing" in item.message) for item in load(project).problems]
    assert said == [("warning", True)] * idle


def test_a_skill_with_no_trap_is_warned_of_once(project):
    project.scenario(name="a", kind="happy")
    project.scenario(name="b", kind=None)
    [warning] = load(project).problems
    assert (warning.severity, "only happy-path" in warning.message) == ("warning", True)
    assert load(project, SOUND).problems == []


@pytest.mark.parametrize("selected", ["tests/a.yaml", "beside.yaml"])
def test_a_skill_is_installed_without_its_tests(project, selected):
    test = "prompt: hi\nassert: [skill_used]\n"
    tests = {"tests/a.yaml": test + "fixture: {copy: data}", "tests/data/in.txt": "", "evals/bad.yaml": test + "["}
    own = {"assets/sample.csv": "", "references/settings.yaml": "a: 1"}
    beside = {"beside.yaml": test + "fixture: {copy: assets}"} if selected == "beside.yaml" else {}
    project.skill(files=tests | own | beside)
    [scenario] = load(project, None, f"skills/notes/{selected}").scenarios
    assert {name for name, real in walk(scenario.skill.path, scenario.withheld) if real.is_file()} == {"SKILL.md", *own}


EXAMPLES = sorted((REPOSITORY / "scenarios").glob("*.yaml"))
RICH = SOUND.replace("assert: [{output_contains: ok}]\n", "") + (
    "rivals: [{path: skills/notes, name: other}]\nplugin: .\nenv: {A: b}\npass_env: [B]\ntimeout: 5\n"
    "tools: {allow: [Bash], deny: Read}\nreplay: {ignore: 'a+'}\n"
    "fixture: {copy: [{from: skills, to: in}], files: {a/b: c}, git: true}\n"
    "assert: [skill_used, {file_absent: '*.c'}, {tool_order: [Read, {name: Bash, input_matches: a}]}]\n"
    "script: [[a, {tool: Agent, input: {a: 1}, subagent: [b]}], c]\n"
)
TALKATIVE = (
    "kind: trap\nskill: skills/notes\nassert: [{stub_called: {name: gh, args: 'a *', times: 1}}]\n"
    "turns: [{prompt: hi, assert: [{output_contains: ok}]}, {prompt: more}]\n"
    "answers: [{question: a, answer: [b]}, {tool: Bash, input_matches: c, allow: false, message: d}]\n"
    "stubs:\n  commands: {gh: [{args: 'a *', stdin_matches: b, stdout: c, exit_code: 1, times: 2}]}\n"
    "  mcp: {s: {t: {schema: {properties: {a: {}}, required: [a]}, result: '{{input.a}}',"
    " when: [{input_matches: a, error: b}]}}}\n"
)
ODD = [None, True, -1, 1e999, "", " ", "\0", "/", "..", ".", "~", "~x", "home:", "[", "{a,", "\\", "é" * 300, [], {}]


def slots(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from slots(item)


@pytest.mark.parametrize("sound", [RICH, TALKATIVE], ids=["one prompt", "turns and stubs"])
@settings(max_examples=120)
@given(data=st.data())
def test_a_damaged_file_gives_a_scenario_or_a_located_error(project, sound, data):
    document = yaml.safe_load(sound)
    holder, key = data.draw(st.sampled_from(list(slots(document))))
    # A fixture copied from the top of the disk would be valid, but slow to walk.
    odd = data.draw(st.sampled_from([item for item in ODD if key != "from" or item not in ("/", "\\", "~")]))
    holder[key] = data.draw(st.sampled_from([odd, [odd], {str(odd): odd}]))
    text = yaml.safe_dump(document).encode()
    if data.draw(st.booleans()):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.binary(max_size=2)) + text[at + 1 :]
    collection = load(project, text)
    assert collection.scenarios or collection.errors
    assert all(error.file == "scenarios/case.yaml" and error.line for error in collection.errors)


def test_the_schema_agrees_with_the_loader(project):
    schema = json_schema(ScenarioFile, REGISTRY.checks)
    jsonschema.Draft202012Validator.check_schema(schema)
    editor = jsonschema.Draft202012Validator(schema)
    assert load(project, RICH).errors == load(project, TALKATIVE).errors == []
    for text in (RICH, *(path.read_text(encoding="utf-8") for path in EXAMPLES)):
        editor.validate(yaml.safe_load(text))
    bad_checks = ["[]", "[nope]", "[{output_contains: ''}]", "[{file_contains: {path: a}}]", "[{max_turns_used: 0}]"]
    for text in (HEAD, SOUND + "asserts: 1", SOUND + "timeout: soon", *(f"{HEAD}assert: {c}" for c in bad_checks)):
        assert not editor.is_valid(yaml.safe_load(text)), text
        assert load(project, text).errors
    config = jsonschema.Draft202012Validator(json_schema(config_type(REGISTRY.options), {}))
    assert config.is_valid({"scenarios": ["a"], "mode": "replay"})
    assert not config.is_valid({"mode": "replai"})


def test_an_editor_is_told_what_every_key_and_argument_means():
    definitions = json_schema(ScenarioFile, REGISTRY.checks)["$defs"]
    shapes = {name: item if "properties" in item else item["anyOf"][0] for name, item in definitions.items()}
    keys = {(name, key): item for name, shape in shapes.items() for key, item in shape["properties"].items()}
    assert [where for where, item in keys.items() if "description" not in item and where[0] != "Check"] == []
    assert keys["FileContains", "pattern"]["description"] == "The regex."  # A docstring in a base class.
