"""What counts as an input of a trial, and what does not."""

import importlib
import sys

import pytest
from msgspec import structs

from skillprobe_runner.inputs.account import account_of, called_programs
from skillprobe_runner.inputs.fields import BEARINGS
from skillprobe_runner.inputs.programs import code_of
from skillprobe_runner.inputs.shown import shown_to_model
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_schema import Scenario, Scoring, ToolCall
from skillprobe_schema.answers import Answer
from skillprobe_schema.scenario import Persona, Service
from skillprobe_schema.stubs import CommandAnswer, StubTool, ToolAnswer

BASE = {"fixture": {"copy": "data", "setup": "seed"}, "pass_env": "TOKEN", "depends_on": "src", "script": ["ok"]}
CHECK = {"command_succeeds": "verify --all"}


@pytest.fixture
def trial_of(project, monkeypatch):
    project.skill(files={"run.sh": "true"})
    for name in ("data/a.txt", "src/cli.py", "shared/real.txt"):
        project.write(name, name)
    for name in ("claude", "seed", "verify", "mytool"):
        project.write(f"bin/{name}", f"#!/bin/sh\n# {name}\n")
    (project.root / "skills/notes/linked.txt").symlink_to("../../shared/real.txt")
    monkeypatch.setenv("PATH", str(project.root / "bin"), prepend=":")
    monkeypatch.setenv("SKILLPROBE_CLAUDE_BIN", str(project.root / "bin/claude"))
    monkeypatch.setenv("TOKEN", "made-up-value")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")

    def plan(flags=None, **keys):
        project.scenario(CHECK, **(BASE | keys))
        [trial] = load_suite([], flags or {}, Project(project.root), Registry()).trials
        return trial

    return plan


def account(trial):
    calls = [ToolCall("Bash", {"command": "cd a && mytool go"})]
    return account_of(trial, Registry(), "salt") | called_programs(trial.scenario, calls)


def changed_parts(then, now):
    return [part for part in then if then[part] != now[part]]


@pytest.mark.parametrize("kind", BEARINGS, ids=lambda kind: kind.__name__)
def test_every_field_is_classified(kind):
    assert set(BEARINGS[kind]) == set(kind.__struct_fields__), "say in inputs/fields.py how the field bears on a trial"


def test_every_field_that_is_said_to_be_shown_changes_a_cassettes_inputs(trial_of, project):
    trial = trial_of()
    tool = StubTool(server="s", name="t", answers=(ToolAnswer(result="1"),))
    other = {
        **dict.fromkeys(["prompt", "system_prompt"], "Other."),
        **dict.fromkeys(["follow_ups", "pass_env", "allow_tools", "deny_tools", "setup"], ("other",)),
        **dict.fromkeys(["reruns", "should_trigger", "git"], True),
        "env": {"A": "1"},
        "files": {"a": "1"},
        "answers": (Answer(question="Which", answer=("A",)),),
        "user": Persona("Get it done."),
        "network": False,
        "services": (Service("serve", 8000),),
        "copies": ((project.root / "src", "ws:"),),
        "commands": {"gh": (CommandAnswer(),)},
        "tools": (tool,),
    }
    for holder in (None, "fixture", "stubs"):
        old = getattr(trial.scenario, holder) if holder else trial.scenario
        for name, bearing in BEARINGS[type(old)].items():
            if bearing == "shown" and name not in ("fixture", "stubs"):
                new = structs.replace(old, **{name: other[name]})
                changed = structs.replace(
                    trial, scenario=structs.replace(trial.scenario, **{holder: new}) if holder else new
                )
                assert shown_to_model(changed, (), 2) != shown_to_model(trial, (), 2), name
                assert "task" in changed_parts(account(trial), account(changed)), name


def test_a_field_that_nobody_classified_counts_all_the_same(trial_of, monkeypatch):
    monkeypatch.delitem(BEARINGS[Scenario], "tags")
    assert changed_parts(account(trial_of()), account(trial_of(tags=["a"]))) == ["task"]


@pytest.mark.parametrize(
    ("keys", "part"),
    [
        ({"assert": [CHECK, {"file_exists": "a.txt"}]}, "grading"),
        ({"replay": {"ignore": ["x"]}}, "grading"),
        ({"script": ["fine"]}, "task"),
        ({"background_wait": 1}, "task"),
        ({"model": "m"}, "task"),
        ({"max_turns": 3}, "options"),
        ({"timeout": 7}, "options"),
        ({"depends_on": ["src", "shared"]}, "skill"),
    ],
    ids=str,
)
def test_a_change_of_the_scenario_changes_its_part(trial_of, keys, part):
    flags = {"mode": "scripted"}
    assert changed_parts(account(trial_of(flags)), account(trial_of(flags, **keys))) == [part]


def test_so_does_a_checks_weight(trial_of):
    trial = trial_of()
    weighed = structs.replace(trial, scenario=structs.replace(trial.scenario, scoring=(Scoring(weight=2),)))
    assert changed_parts(account(trial), account(weighed)) == ["grading"]


@pytest.mark.parametrize("flags", [{"min_score": 0.5}, {"judge": False}, {"grader_model": "m"}], ids=str)
def test_so_does_a_flag_that_bears_on_the_result(trial_of, flags):
    assert changed_parts(account(trial_of()), account(trial_of(flags))) == ["options"]


@pytest.mark.parametrize(
    ("name", "change", "part"),
    [
        ("skills/notes/run.sh", "edit", "skill"),
        ("skills/notes/run.sh", "chmod", "skill"),
        ("skills/notes/out", "mkdir", "skill"),
        ("shared/real.txt", "edit", "skill"),
        ("src/cli.py", "edit", "skill"),
        ("data/a.txt", "chmod", "task"),
        ("data/out", "mkdir", "task"),
        ("bin/verify", "edit", "grading"),
        ("bin/seed", "edit", "machine"),
        ("bin/claude", "edit", "machine"),
        ("bin/mytool", "edit", "programs"),
    ],
)
def test_so_does_a_change_on_disk(trial_of, project, name, change, part):
    trial, path = trial_of(), project.root / name
    before = account(trial)
    {"edit": lambda: path.write_text("#!/bin/false"), "chmod": lambda: path.chmod(0o755), "mkdir": path.mkdir}[change]()
    assert changed_parts(before, account(trial)) == [part]


@pytest.mark.parametrize(
    ("name", "value", "parts"),
    [
        ("TOKEN", "another-value", ["machine"]),
        ("TZ", "Asia/Kathmandu", ["machine"]),
        ("ANTHROPIC_BASE_URL", "https://models.example.invalid", ["machine"]),
        ("ANTHROPIC_BASE_URL", "http://127.0.0.1:2", []),
        ("ANTHROPIC_API_KEY", "made-up-key", []),
    ],
)
def test_some_of_the_environment_counts_and_none_of_it_is_kept(trial_of, monkeypatch, name, value, parts):
    before = account(trial_of())
    monkeypatch.setenv(name, value)
    after = account(trial_of())
    assert (changed_parts(before, after), value in str(after)) == (parts, False)


def test_a_command_reads_a_file_by_a_variable_and_what_it_writes_is_no_input(trial_of, project):
    keys = {"env": {"AT": str(project.root)}, "assert": [{"command_succeeds": 'sh "$AT/shared/t" >> $AT/shared/log'}]}
    for name in ("t", "log"):
        project.write(f"shared/{name}", "1")
    before = account(trial_of(**keys))
    project.write("shared/log", "22")
    assert account(trial_of(**keys)) == before
    project.write("shared/t", "22")
    assert changed_parts(before, account(trial_of(**keys))) == ["grading"]


def test_a_plugins_code_is_its_module_and_the_helpers_that_it_imports(project, monkeypatch):
    helper = project.write("site/word_limits.py", "LIMIT = 3")
    text = "import yaml\nfrom word_limits import LIMIT\nfrom skillprobe_schema import Check\nclass Short(Check): pass"
    module = project.write("site/word_checks.py", text)
    monkeypatch.syspath_prepend(module.parent)
    try:
        assert code_of(importlib.import_module("word_checks").Short) == (module, helper)
    finally:
        del sys.modules["word_checks"], sys.modules["word_limits"]
    assert code_of(Registry().checks["judge"]) == ()


def test_what_cannot_change_the_result_leaves_it_alone(trial_of):
    flags = {"concurrency": 4, "json": True, "pass_threshold": 0.5, "keep_runs": 1}
    assert account(trial_of()) == account(trial_of(flags, tags=["a"], description="For people.", script=["unplayed"]))
