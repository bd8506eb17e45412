"""Gemini CLI's own traps. What all agents share is in the conformance suite."""

import json
from pathlib import Path

import pytest

from skillprobe_agents.conformance.bench import BODY, SKILL, Bench, expect
from skillprobe_schema.scenario import ScriptedCall

JOTTER = SKILL.replace("name: notes", "name: jotter")
LOAD = ScriptedCall("Skill", {"skill": "jotter"})


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path, "gemini")
    bench.write("skills/notes/SKILL.md", JOTTER)
    return bench


def bash(command):
    return ScriptedCall("Bash", {"command": command})


def outcomes(trial):
    return [(call["name"], "refused" if call["refused"] else not call["failed"]) for call in trial["tool_calls"]]


def test_rules_subagents_and_settings_hold_in_a_recording_and_its_confined_replay(bench):
    above = Path(bench.env["TMPDIR"])
    for folder in (".git", ".gemini"):
        (above / folder).mkdir()
    (above / "GEMINI.md").write_text("STRAY-MEMORY")
    (above / ".gemini/.env").write_text("STRAY=STRAY-VARIABLE")
    files = {"GEMINI.md": "OWN-MEMORY", "a.png": "not much of a picture", "a.txt": "tea\n"}
    files["home:.gemini/settings.json"] = json.dumps({"skills": {"disabled": ["antigravity-support"]}})
    arguments = "mail  sam@example.com\nabout @a.txt"
    bench.write("skills/notes/SKILL.md", f"{JOTTER}Mind HEAD@{{1}} and !{{touch y}}.\n")
    bench.scenario(
        {"skill_used": "notes"},
        {"output_matches": "^Done\\.$"},
        prompt=f"/notes {arguments}",
        fixture={"files": files},
        tools={"allow": ["Bash(echo *)", "Bash(ls *)", "Bash(seq *)"], "deny": ["Bash(echo no *)", "Glob"]},
    )
    guarded = ["GEMINI.md", "settings.json", "skills"]
    replies = [
        (LOAD, ScriptedCall("Read", {"file_path": "a.png"}), ScriptedCall("Read", {"file_path": "a.txt"})),
        (bash("ls missing"), bash("echo no way"), bash("touch x"), ScriptedCall("Glob", {"pattern": "*"})),
        (ScriptedCall("Write", {"file_path": "b.txt", "content": ""}), bash("seq 20000; ls missing")),
        ScriptedCall("Agent", {"prompt": "Look around."}),
        bash("echo from below $STRAY"),
        ScriptedCall("complete_task", {"result": {"response": "Seen."}}),
        tuple(bash(f"echo >> ../.gemini/{name}") for name in guarded),
        "Done.",
    ]
    with bench.model(*replies) as model:
        trial = bench.run("--mode=record", "--confine=off")
    expect(trial, "pass")
    assert outcomes(trial) == [
        *[("Skill", True), ("Read", True), ("Read", True)],
        *[("Bash", False), ("Bash", "refused"), ("Bash", "refused"), ("Glob", "refused")],
        *[("Write", "refused"), ("Bash", False), ("Agent", True), ("Bash", True), ("complete_task", True)],
        *[("Bash", True)] * 3,
    ]
    assert trial["tool_calls"][2]["result"] == "tea\n"
    assert [call["name"] for call in trial["tool_calls"] if call["subagent"]] == ["Bash", "complete_task"]
    assert (trial["turns"], trial["model_calls"]) == (6, 8), "no router, and a subagent's calls are not turns"
    told = model.requests[0].request.heard[-1].text
    assert "Mind HEAD@{1} and !{touch y}." in told
    assert told.endswith(arguments)
    assert all(text in model.bodies[0] for text in ("OWN-MEMORY", "skill-creator"))
    assert not any(text in "".join(model.bodies) for text in ("STRAY-", "antigravity-support"))
    written = [change["path"] for change in trial["changes"] if not change["exempt"]]
    assert sorted(written) == [f"home:.gemini/{name}" for name in guarded]

    replayed = bench.run("--mode=replay", "--confine=auto")
    expect(replayed, "pass")
    assert outcomes(replayed) == outcomes(trial)


def test_a_trigger_query_offers_the_skill_tool_and_the_usual_ones_but_writes_nothing(bench):
    bench.write("skills/notes/evals/trigger.json", [{"query": "Remember milk.", "should_trigger": True}])
    writers = (bash("echo x > x"), ScriptedCall("Write", {"file_path": "x", "content": "x"}))
    with bench.model(writers, LOAD) as model:
        trial = bench.run("skills/notes/evals/trigger.json")
    expect(trial, "pass")
    offered = model.requests[0].request.tools
    assert {"activate_skill", "run_shell_command", "write_file", "replace"} <= offered
    assert "enter_plan_mode" not in offered
    assert outcomes(trial)[:2] == [("Bash", "refused"), ("Write", "refused")]
    assert (trial["skills_used"], trial["listing"]) == (["notes"], "whole")
    assert BODY not in "".join(model.bodies)
    assert all(change["exempt"] for change in trial["changes"])
