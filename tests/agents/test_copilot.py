"""What is particular to Copilot CLI, with the real CLI. The conformance suite covers what every agent must do."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from skillprobe_sandbox import confinement_problem
from support.project import SKILL
from support.vendors import OPENAI_KEY, Vendors

COPILOT = "--agent=copilot"


@pytest.fixture(autouse=True)
def vendors(project, tmp_path):
    with Vendors() as server:
        project.env |= server.env | {"SKILLPROBE_COPILOT_BIN": os.environ["SKILLPROBE_COPILOT_BIN"]}
        project.env["PATH"] += os.pathsep + os.environ["PATH"]  # For `node`.
        project.env["SKILLPROBE_CACHE_DIR"] = str(tmp_path.with_name("cache"))  # It is unpacked once for all tests.
        yield server


def call(tool_name, /, **arguments):
    return {"tool": tool_name, "input": arguments}


def bash(command, **more):
    return call("bash", command=command, description="Run", **more)


def task(prompt, **more):
    return call("task", description="Help", name="helper", agent_type="general-purpose", prompt=prompt, **more)


def turn(*blocks, **more):
    return {"blocks": list(blocks), **more}


def outcomes(trial):
    return [(made["name"], "refused" if made["refused"] else made["failed"]) for made in trial["tool_calls"]]


def test_a_run_sees_nothing_of_the_users_and_replays_in_another_folder(project, vendors):
    for top in (project.tmp, project.home):
        for name, text in {
            ".agents/skills/stray/SKILL.md": SKILL.replace("notes", "stray-skill"),
            ".github/skills/stray/SKILL.md": SKILL.replace("notes", "stray-skill-too"),
            ".copilot/copilot-instructions.md": "A stray instruction.",
            "AGENTS.md": "A stray instruction.",
        }.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)
    subprocess.run(["git", "init", "-q", project.tmp], check=True)
    project.env |= {"GH_TOKEN": "stray-token", "COPILOT_HOME": str(project.home / ".copilot")}
    project.skill(files={"check.sh": "#!/bin/sh\nexit 0\n", "a.md": "", "b.md": ""})
    project.scenario(
        {"skill_used": "notes"},
        {"file_contains": {"path": "b.txt", "pattern": "thé"}},
        {"file_contains": {"path": "last.txt", "pattern": "^20000"}},
        {"tool_used": {"name": "Bash", "input_matches": "touch two"}},
        prompt="Note oat milk.",
        fixture={"files": {"AGENTS.md": "Sign with a quill."}},
    )
    patch = "*** Begin Patch\n*** Add File: a.txt\n+tea\n*** Add File: b.txt\n+thé\n*** End Patch\n"
    vendors.play(
        turn(call("skill", skill="notes"), {"tool": "apply_patch", "input": patch}),
        turn(task("Be helper one."), task("Be helper two.")),
        turn(bash("env | grep -c stray-token; seq 20000"), bash("echo {} > ~/.copilot/settings.json")),
        turn(bash("tail -1 $TMPDIR/*-copilot-tool-output-* > last.txt; ~/.agents/skills/notes/check.sh")),
        "Done.",
    )
    for name in ("one", "two"):
        vendors.play(turn(bash(f"touch {name}")), f"Helped {name}.", when=f"Be helper {name}")

    recorded = project.run(COPILOT, "--mode=record", "--confine=off")
    trial = recorded.trial
    assert recorded.verdict == "pass", trial
    assert "Sign with a quill." in vendors.requests[0].heard
    assert not [line for request in vendors.requests for line in request.heard.split("\n") if "stray" in line]
    assert [made["name"] for made in trial["tool_calls"]][:5] == ["Skill", "Write", "Write", "Agent", "Agent"]
    assert sorted(made["input"]["command"] for made in trial["tool_calls"] if made["subagent"]) == [
        "touch one",
        "touch two",
    ]
    assert ([said["text"] for said in trial["messages"]], trial["turns"]) == (["Note oat milk.", "Done."], 5)
    outside = [change["path"] for change in trial["changes"] if not change["exempt"] and "home:" in change["path"]]
    assert outside == ["home:.copilot/settings.json"]
    [cassette] = (project.root / "cassettes").rglob("*.yaml")
    assert "current_datetime" not in cassette.read_text()
    assert OPENAI_KEY.encode() not in project.stored_bytes()

    project.root = shutil.move(project.root, project.root.with_name("elsewhere"))
    replayed = project.run(COPILOT, "--mode=replay", env={"OPENAI_API_KEY": None})
    assert (replayed.verdict, replayed.trial["drift"]) == ("pass", []), replayed.trial["message"]

    project.skill(files={"check.sh": "#!/bin/sh\nexit 1\n"})
    assert project.run(COPILOT, "--mode=replay", env={"OPENAI_API_KEY": None}).verdict == "fail diverged"


def test_after_a_refusal_the_model_goes_on(project):
    script = [
        call("Bash", command="rm keep.txt"),
        call("Read", file_path="{{workdir}}/keep.txt"),
        call("Write", file_path="{{workdir}}/a.txt", content="a"),
        call("Bash", command="git tag v1 && ls"),
        call("Bash", command="gh pr merge"),
        call("mcp__my-shop__get_price"),
        call("Agent", prompt="Clean up.") | {"subagent": [call("Bash", command="rm keep.txt"), "Could not."]},
        "ok",
    ]
    project.scenario(
        {"file_exists": "keep.txt"},
        {"file_absent": "a.txt"},
        {"stub_not_called": "gh"},
        fixture={"files": {"keep.txt": "x"}, "git": True},
        tools={"allow": ["Bash(git *)", "Bash(gh *)"], "deny": ["Read"]},
        answers=[{"tool": "Bash", "input_matches": "merge", "allow": False, "message": "Not on a Friday."}],
        stubs={
            "commands": {"gh": [{"stdout": ""}], "git": [{"args": "tag v1", "stdout": "tagged"}]},
            "mcp": {"my-shop": {"get_price": {"result": "3"}}},
        },
        network=confinement_problem() is not None,
        script=script,
    )
    run = project.scripted(COPILOT, "--model=local-model")
    assert run.verdict == "pass", run.trial
    assert outcomes(run.trial) == [
        *(("Bash", "refused"), ("Read", "refused"), ("Write", "refused"), ("Bash", False), ("Bash", "refused")),
        *(("mcp__my-shop__get_price", False), ("Agent", False), ("Bash", "refused")),
    ]
    assert "Not on a Friday." in run.trial["tool_calls"][4]["result"]
    assert [made["name"] for made in run.trial["stub_calls"]] == ["git", "mcp__my-shop__get_price"]


def test_what_cannot_be_tested_is_named(project):
    project.skill(SKILL.replace("notes", "review"), name="review")
    project.skill("---\nname: a: b\n---\nText.\n", name="broken")
    project.skill()
    project.scenario(name="built-in", skill={"path": "skills/review"}, prompt="/review this", script=["ok"])
    project.scenario(name="broken", skill={"path": "skills/broken"}, prompt="Go.", script=["ok"])
    project.scenario(name="rule", tools={"deny": ["Read(.env)"]}, script=["ok"])
    project.scenario(name="variable", env={"NODE_ENV": "test"}, script=["ok"])
    project.scenario(name="question", answers=[{"question": "Which", "answer": "A"}], script=["ok"])
    project.scenario(
        name="no-hooks",
        tools={"deny": ["Bash"]},
        fixture={"files": {".github/copilot/settings.json": json.dumps({"disableAllHooks": True})}},
        script=[call("Bash", command="touch a.txt"), "ok"],
    )
    project.scenario(
        name="lost-hook",
        tools={"deny": ["Write"]},
        script=[call("Bash", command="rm -r ~/.copilot/skillprobe"), call("Bash", command="ls"), "ok"],
    )
    trials = {scenario["name"]: scenario["trials"][0] for scenario in project.scripted(COPILOT).report["scenarios"]}
    for name, reason, words in (
        ("built-in", "skill_not_loaded", "built-in command"),
        ("broken", "skill_not_loaded", "did not load `broken`"),
        ("rule", "unsupported", "`Read(.env)`"),
        ("variable", "unsupported", "NODE_ENV"),
        ("question", "unsupported", "questions"),
        ("no-hooks", "unsupported", "disableAllHooks"),
        ("lost-hook", "crash", "could not reach skillprobe"),
    ):
        assert (trials[name]["reason"], words in trials[name]["message"]) == (reason, True), trials[name]
    assert [change for change in trials["no-hooks"]["changes"] if not change["exempt"]] == []


def test_background_work_hides_no_result_and_a_server_does_not_hold_the_turn(project):
    waiting = "touch go; until [ -f done ]; do sleep 0.1; done; sleep 1"
    script = [
        call("Bash", command="until [ -f go ]; do sleep 0.1; done; touch done", run_in_background=True),
        [call("Bash", command=waiting), call("Bash", command="cat ~/.agents/skills/notes/SKILL.md")],
        call("Bash", command="sleep 500", run_in_background=True),
        "Serving.",
        "ok",
    ]
    project.scenario(
        {"skill_used": "notes"},
        {"output_contains": "ok"},
        prompt="Serve.",
        turns=[{"prompt": "And now?"}],
        background_wait=0.5,
        script=script,
    )
    run = project.scripted(COPILOT)
    assert run.verdict == "pass", run.trial
    assert outcomes(run.trial) == [("Bash", False)] * 4
    assert run.trial["dialogue"][0]["unfinished"] == ["sleep 500"]


def test_a_background_subagent_and_a_summary_replay_over_responses(project, vendors):
    project.scenario({"output_contains": "ok"}, prompt="Go.")
    full = {"input_tokens": 125_000, "output_tokens": 20, "total_tokens": 125_020}
    vendors.play(turn(task("Be a helper.", mode="background"), usage=full), *["ok"] * 4)
    vendors.play(turn(bash("sleep 0.5")), "Helped.", when="Be a helper")
    vendors.play(*["A summary."] * 3, when="detailed summary of the conversation")
    model = "--model=openai-responses/gpt-6.2-sol"
    recorded = project.run(COPILOT, model, "--mode=record")
    assert (recorded.verdict, {request.path for request in vendors.requests}) == ("pass", {"/v1/responses"})
    assert {made["name"] for made in recorded.trial["tool_calls"]} == {"Bash", "Agent"}
    text = next((project.root / "cassettes").rglob("*.yaml")).read_text()
    assert ("kind: notice" in text, "A summary." in text, "detailed summary" in text) == (True, True, False)
    replayed = project.run(COPILOT, model, "--mode=replay")
    assert (replayed.verdict, replayed.trial["drift"]) == ("pass", []), replayed.trial["message"]


def test_subagents_that_end_together_replay(project, vendors):
    project.scenario({"output_contains": "ok"}, prompt="Go.")
    vendors.play(turn(*(task(f"Be helper {name}.", mode="background") for name in ("one", "two"))), *["ok"] * 3)
    for name in ("one", "two"):
        meeting = f"sleep 0.3; touch {name}; until [ -f one -a -f two ]; do sleep 0.01; done"
        vendors.play(turn(bash(meeting)), f"Helped {name}.", when=f"Be helper {name}")
    recorded, replayed = (project.run(COPILOT, f"--mode={mode}").trial for mode in ("record", "replay"))
    assert (recorded["status"], replayed["status"], replayed["drift"]) == ("pass", "pass", []), replayed["message"]
    assert (replayed["turns"], len(replayed["messages"])) == (recorded["turns"], len(recorded["messages"]))


def test_it_is_unpacked_once_and_a_damaged_copy_is_not_used(project, confinable):
    cache = Path(project.env["SKILLPROBE_CACHE_DIR"])
    command = "cd $COPILOT_CLI_RESOLVED_DIST_DIR && pwd -P && ! touch new"
    project.scenario(script=[call("Bash", command=command), "ok"])
    [made] = project.scripted(COPILOT).trial["tool_calls"]
    folder = Path(made["result"].split("\n")[0])
    assert (made["failed"], folder.is_relative_to(cache)) == (False, True)

    (folder / "index.js").chmod(0o644)
    (folder / "index.js").write_text("process.exit(3)")
    assert project.scripted(COPILOT, "--confine=off").verdict == "pass"


def test_a_cli_that_hangs_as_it_starts_runs_out_of_time(project):
    program = project.write("../bin/copilot", '#!/bin/sh\n[ "$1" = --version ] || exec sleep 100\n')
    project.scenario(script=["ok"])
    run = project.scripted(COPILOT, "--timeout=1", env={"SKILLPROBE_COPILOT_BIN": str(program)})
    assert run.verdict == "error timeout"
