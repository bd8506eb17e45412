"""Plugins that were written against release 0.1.0 keep working."""

import json
import shutil
from pathlib import Path

import pytest

from released import sample
from released.frozen import FOLDER, declare, install, read

FLAGS = ("--agent=one-call", "--model=claude-haiku-4-5")


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def third_party(project):
    install(project, "third_party", Path(__file__).with_name("third_party.py").read_text(encoding="utf-8"))


def test_the_released_example_checks_and_logs(project):
    shutil.copytree(FOLDER / "example", project.root / "site")
    declare(project, "skillprobe_example")
    project.scenario({"max_words": 3}, name="brief", script=["one two three"])
    project.scenario({"max_words": {"limit": 2}}, name="wordy", script=["one two three"])
    outcome = project.scripted(env={"SKILLPROBE_TRIAL_LOG": "trials.jsonl"})
    assert (outcome.code, outcome.statuses) == (1, {"brief": "pass", "wordy": "fail"})
    assert sorted(rows(project.root / "trials.jsonl"), key=str) == [
        {"version": 1, "scenario": "brief", "status": "pass", "origin": "scripted"},
        {"version": 1, "scenario": "wordy", "status": "fail", "origin": "scripted"},
    ]


def test_an_adapter_a_loader_checks_a_store_and_a_sink_work_together(project, model, third_party):
    project.skill()
    project.write("quiz.yaml", "quiz: {greets: Say hello}\n")
    model.play("hello")
    model.play('{"kind": true}', when=sample.JUDGED)

    outcome = project.run("quiz.yaml", *FLAGS, "--baseline=shelf")

    assert (outcome.code, outcome.statuses, outcome.report["totals"]["model_calls"]) == (0, {"greets": "pass"}, 2)
    assert "Write the note" in model.requests[0].body["system"]
    [compared] = outcome.report["baselines"]
    assert (compared["store"], compared["status"], compared["shared"]) == ("shelf", "held", 1)
    assert dict(rows(project.root / "events.jsonl")) == {
        "open": ["project", "shelf", 0.1],
        "run_started": ["notes/greets/one-call.claude-haiku-4-5.1"],
        "trial_started": "greets",
        "context": {
            "trial": ["Say hello", "hello", "notes", ["notes"], 1],
            "calls": [["Write", {"file_path": "said.txt"}, "written", False, False, False]],
            "changes": [["ws:said.txt", "added", None, True]],
            "files": [["ws:said.txt"], "hello"],
            "ran": [0, "hello", False],
        },
        "trial_finished": ["one-call", "pass", "hello"],
        "save": ["one-call", [["notes/greets", True]]],
        "run_finished": [1, 0],
    }


def test_a_check_can_say_that_it_does_not_know(project, model, third_party):
    project.scenario("unknowable", prompt="Say hello")
    outcome = project.run(*FLAGS)
    assert (outcome.code, outcome.verdict) == (3, "error unsupported")
    assert "nobody can tell" in outcome.trial["message"]


def test_a_command_is_added(project, third_party):
    outcome = project.cli("greet", "Ada")
    assert (outcome.code, outcome.out) == (0, "Hello, Ada\n")


def test_every_hook_is_called_with_its_arguments(project):
    hooks = read("hooks.json")
    source = "from pathlib import Path\nfrom skillprobe_schema import hookimpl\n"
    for name, arguments in hooks.items():
        listed, answer = "".join(f"{item}, " for item in arguments), None if name == "skillprobe_sandbox" else []
        source += f"@hookimpl(tryfirst=True)\ndef {name}({listed}):\n"
        source += f"    Path('{name}').write_text(' '.join(type(item).__name__ for item in ({listed})))\n"
        source += f"    return {answer}\n"
    install(project, "every_hook", source)
    project.scenario(script=["ok"])
    assert project.scripted().verdict == "pass"
    assert project.cli("history").code == 0
    called = {path.name: path.read_text() for path in project.root.glob("skillprobe_*")}
    types = {"settings": "Settings", "root": type(project.root).__name__}
    assert called == {name: " ".join(types[item] for item in arguments) for name, arguments in hooks.items()}
