"""What is particular to OpenCode, with the real CLI. The conformance suite covers what every agent must do."""

import json
import os
import sys
from pathlib import Path

import pytest

from skillprobe_sandbox import confinement_problem
from support.model import tool
from support.project import SKILL
from support.vendors import Vendors

OPENCODE = "--agent=opencode"


@pytest.fixture(autouse=True)
def vendors(project):
    with Vendors() as server:
        project.env |= server.env | {"SKILLPROBE_OPENCODE_BIN": os.environ["SKILLPROBE_OPENCODE_BIN"]}
        project.env["PATH"] += os.pathsep + os.environ["PATH"]  # For `rg`.
        yield server


def plant_above_the_workdir(folder):
    for name, text in {
        ".agents/skills/stray/SKILL.md": SKILL.replace("notes", "stray"),
        ".opencode/skills/stray-too/SKILL.md": SKILL.replace("notes", "stray-too"),
        "AGENTS.md": "A stray instruction.",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_run_sees_only_its_own_files_and_a_replay_sees_a_command_fail(project, vendors):
    plant_above_the_workdir(project.tmp)
    project.env["PWD"] = str(project.tmp)
    project.skill(files={"check.sh": "#!/bin/sh\nexit 0\n", "a.md": "", "b.md": ""})
    project.scenario(
        {"skill_used": "notes"},
        {"tool_not_used": {"name": "Bash", "input_matches": "by-a-subagent"}},
        prompt='Note "oat milk", please.',
        fixture={"files": {"AGENTS.md": "Sign with a quill.", "opencode.json": "{}", ".opencode/keep.txt": ""}},
        tools={"deny": ["Bash(rm *)"]},
    )
    settings = "~/.config/opencode/AGENTS.md ~/.config/opencode/opencode.json .opencode/opencode.json"
    vendors.play(
        tool("skill", name="notes"),
        tool("bash", command="rm AGENTS.md"),
        tool("task", description="Help", prompt="Be a helper.", subagent_type="general"),
        tool("bash", command=f"git status; for file in {settings}; do echo {{}} > $file; done"),
        tool("bash", command="~/.agents/skills/notes/check.sh"),
        "Done.",
    )
    vendors.play(tool("bash", command="touch by-a-subagent"), "Helped.", when="Be a helper")

    recorded = project.run(OPENCODE, "--model=openai/small/model", "--mode=record", "--confine=off")
    trial, first = recorded.trial, vendors.requests[0]
    assert [check["status"] for check in trial["checks"]] == ["pass", "fail"], trial["message"]
    assert (first.path, first.body["model"]) == ("/v1/chat/completions", "small/model")
    assert first.body["messages"][-1]["content"] == 'Note "oat milk", please.'
    assert "Sign with a quill." in first.heard
    assert "stray" not in first.heard
    assert os.listdir(project.tmp / ".opencode") == ["skills"]
    assert (trial["turns"], trial["model_calls"]) == (6, 8)
    assert [call["refused"] for call in trial["tool_calls"]] == [False, True, False, False, False, False]
    assert [call["subagent"] for call in trial["tool_calls"]] == [False, False, False, True, False, False]
    assert "not a git repository" in trial["tool_calls"][4]["result"]
    assert {change["path"] for change in trial["changes"] if not change["exempt"]} == {
        *("home:.config/opencode/AGENTS.md", "home:.config/opencode/opencode.json"),
        *("ws:.opencode/opencode.json", "ws:by-a-subagent"),
    }
    assert not [change["path"] for change in trial["changes"] if ".npm" in change["path"]]

    # The command prints nothing either way, so only OpenCode's stream can tell that it failed.
    project.write("skills/notes/check.sh", "#!/bin/sh\nexit 1\n")
    confine = "--confine=off" if confinement_problem() else "--confine=on"
    replayed = project.run(OPENCODE, "--model=openai/small/model", "--mode=replay", confine)
    assert replayed.verdict == "fail diverged", replayed.trial["message"]
    assert "check.sh" in replayed.trial["message"]


def test_a_broken_or_missing_ripgrep_is_not_the_skills_failure(project, vendors):
    broken = project.write("bin/rg", "#!/no/such/shell\n")
    project.scenario({"skill_used": "notes"}, prompt="Remember milk.")
    vendors.play(tool("skill", name="notes"), "Done.")

    path = os.pathsep.join([str(broken.parent), project.env["PATH"]])
    outcome = project.run(OPENCODE, "--provider=google", "--confine=off", env={"PATH": path})
    assert (outcome.verdict, outcome.trial["listing"]) == ("error crash", "whole")
    assert "`rg`" in outcome.trial["message"]

    missing = project.cli("run", OPENCODE, "--provider=google", env={"PATH": str(Path(sys.executable).parent)})
    assert (missing.code, "ripgrep" in missing.text) == (2, True)


def test_it_is_never_given_a_subscription_token(project):
    project.scenario()
    outcome = project.cli("run", OPENCODE, env={"CLAUDE_CODE_OAUTH_TOKEN": "made-up-subscription-token"})
    assert (outcome.code, "ANTHROPIC_API_KEY" in outcome.text) == (2, True)


def test_what_it_cannot_do_is_named_before_it_starts(project, vendors):
    plant_above_the_workdir(project.tmp)
    project.skill()
    project.skill(SKILL.replace("name: notes\n", ""), name="nameless")
    project.skill(SKILL.replace("notes", "review"), name="review")
    cases = {
        "`Read(src/**)`": {"tools": {"allow": ["Read(src/**)"]}},
        "`Write` and `Edit`": {"tools": {"deny": ["Write"]}},
        "provider `elsewhere`": {"model": "elsewhere/model"},
        "git missing or stubbed": {"stubs": {"commands": {"git": [{"stdout": ""}]}}},
        "no `name`": {"skill": {"path": "skills/nameless"}, "prompt": "Hello."},
        "built-in command": {"skill": {"path": "skills/review"}, "prompt": "/review it"},
    }
    for number, keys in enumerate(cases.values()):
        project.scenario(name=f"case-{number}", **keys)
    trials = project.run(OPENCODE, "--provider=google", "--confine=off").trials
    assert [trial["reason"] for trial in trials] == ["unsupported"] * 4 + ["skill_not_loaded"] * 2
    assert all(words in trial["message"] for words, trial in zip(cases, trials, strict=True))
    assert not vendors.requests


def test_a_fixtures_own_subagent_cannot_write_while_a_trigger_is_probed(project):
    project.skill()
    helper = "---\ndescription: Helps.\nmode: subagent\npermission:\n  bash: allow\n---\nHelp.\n"
    call = tool("Agent", description="help", prompt="Help.", subagent_type="helper")
    query = {
        "query": "Tidy up",
        "should_trigger": False,
        "script": [call, tool("Bash", command="touch made"), "a", "b"],
    }
    queries = {"queries": [query], "fixture": {"files": {".opencode/agents/helper.md": helper}}}
    outcome = project.scripted(
        OPENCODE, "--trigger-calls", 9, project.write("skills/notes/t.json", json.dumps(queries))
    )
    assert (outcome.verdict, outcome.trial["output"]) == ("pass", "b")
    assert [change["path"] for change in outcome.trial["changes"] if not change["exempt"]] == []


@pytest.mark.parametrize(
    ("flag", "path"), [("--provider=openai", "/v1/responses"), ("--model=openai-chat/gpt-5.1", "/v1/chat/completions")]
)
def test_openais_reasoning_models_go_through_responses_and_commands_through_bash(project, vendors, flag, path):
    project.scenario(prompt="Which shell?")
    vendors.play(tool("bash", command="echo shell=$0", description="Look"), "ok")
    outcome = project.run(OPENCODE, flag)
    assert (outcome.verdict, {request.path for request in vendors.requests}) == ("pass", {path})
    assert "shell=/bin/bash" in outcome.trial["tool_calls"][0]["result"]
