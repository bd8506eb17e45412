"""What is particular to Codex, with the real CLI. The conformance suite covers what every agent must do."""

import json
import os
import re
import subprocess

import pytest

from support.project import SKILL
from support.vendors import Vendors

CODEX = "--agent=codex"
DESCRIPTION = "Keeps the user's notes."


@pytest.fixture(autouse=True)
def vendors(project):
    with Vendors() as server:
        project.env |= server.env | {"SKILLPROBE_CODEX_BIN": os.environ["SKILLPROBE_CODEX_BIN"]}
        yield server


def shell(command):
    """As the default model runs a command: in JavaScript."""
    return {"tool": "exec", "input": f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}));"}


def call(name, **arguments):
    return {"tool": name, "input": arguments}


def names(trial):
    return [made["name"] for made in trial["tool_calls"]]


def test_the_report_says_whether_descriptions_were_shown(project, vendors):
    project.skill()
    queries = [{"query": "Remember milk", "should_trigger": True}, {"query": "List it", "should_trigger": False}]
    file = project.write("skills/notes/evals/trigger.json", json.dumps(queries))
    vendors.play(shell("cd ~/.agents/skills/notes && sed -n '1,200p' SKILL.md"), when="Remember milk")
    vendors.play(shell("ls ~/.agents/skills/notes/SKILL.md"), "No.", when="List it")

    hidden = project.cli("run", CODEX, file)
    assert hidden.code == 0, hidden.text
    assert "--show-descriptions" in hidden.text
    assert not any(DESCRIPTION in request.heard for request in vendors.requests)

    shown = project.run(CODEX, file, "--show-descriptions")
    [score] = shown.report["triggers"]
    assert (score["listing"], score["accuracy"]) == ("whole", 1)
    assert DESCRIPTION in vendors.requests[-1].heard
    [listed] = shown.trials[1]["tool_calls"]
    assert (listed["failed"], listed["result"].strip()[-14:]) == (False, "notes/SKILL.md"), "reading must still work"


@pytest.mark.parametrize("model", ["gpt-5.5", "a-model-it-does-not-know"])
def test_a_script_fits_the_tools_of_each_kind_of_model(project, model):
    project.scenario(
        {"file_contains": {"path": "a.txt", "pattern": "^one\\n2 \\$HOME 2\\n$"}},
        {"tool_used": {"name": "mcp__shop__price"}},
        stubs={"mcp": {"shop": {"price": {"result": "3"}}}},
        script=[
            call("Write", file_path="a.txt", content="one\ntwo $HOME two\n"),
            call("Edit", file_path="a.txt", old_string="two", new_string="2", replace_all=True),
            call("mcp__shop__price"),
            "ok",
        ],
    )
    outcome = project.scripted(CODEX, f"--model={model}")
    assert outcome.verdict == "pass", outcome.text
    assert [made["native_name"] for made in outcome.trial["tool_calls"][:2]] == ["apply_patch"] * 2
    assert names(outcome.trial) == ["Write", "Edit", "mcp__shop__price"]


def test_what_it_cannot_do_is_named(project):
    project.scenario(name="tool", script=[call("WebFetch", url="x"), "ok"])
    project.scenario(name="rule", tools={"deny": ["Bash(rm *)"]}, script=["ok"])
    project.scenario({"tool_used": "Grep"}, name="check", script=["ok"])
    project.scenario(name="config", fixture={"files": {"home:.codex/config.toml": "model = ["}}, script=["ok"])
    project.scenario(name="spawn", tools={"deny": ["Agent"]}, script=["ok"])
    rules = {"files": {".codex/rules/a.rules": 'prefix_rule(pattern=["touch"], decision="allow")'}}
    project.scenario(name="rules", tools={"deny": ["Bash"]}, fixture=rules, script=["ok"])
    project.scenario(name="typo", prompt="/note milk", script=["ok"])
    project.skill("Just text.\n", name="bare")
    project.scenario(name="flaw", skill={"path": "skills/bare"}, prompt="Go.", script=["ok"])
    report = project.scripted(CODEX).report
    found = {item["name"]: f"{item['reason']} {item['trials'][0]['message']}" for item in report["scenarios"]}
    assert found["tool"].startswith("unsupported the script calls `WebFetch`")
    assert found["check"].startswith("unsupported a check needs a call of `Grep`")
    assert found["config"].startswith("crash Codex could not look for skills"), "the skill is not to blame"
    assert found["rule"].startswith("unsupported")
    assert "`Bash(rm *)`" in found["rule"]
    assert found["spawn"].endswith("cannot be made to ask for permission to use `Agent`")
    assert found["rules"].startswith("unsupported the agent `codex` runs what ws:.codex/rules allows")
    assert found["typo"].startswith("skill_not_loaded `/note` is no skill")
    assert found["flaw"].startswith("skill_not_loaded Codex did not load `bare`: missing YAML frontmatter")


def test_commands_keep_our_path_and_see_nothing_from_above(project, vendors, confine):
    subprocess.run(["git", "init", "--quiet", project.tmp], check=True)
    (project.tmp / "AGENTS.md").write_text("FROM ABOVE")
    project.skill(SKILL.replace("notes", "skill-creator", 1), name="skill-creator")
    project.scenario(
        {"output_contains": "ok"},
        skill={"path": "skills/skill-creator"},
        prompt="/skill-creator go",
        fixture={"git": True, "files": {"AGENTS.md": "FROM THE FIXTURE", ".env": "A=1\n"}},
        stubs={"commands": {"git": [{"args": "push", "stdout": "STUBBED"}]}},
    )
    tamper = "mkdir -p ~/.codex/skills/new; echo x | tee ~/.codex/skills/new/SKILL.md ~/.codex/AGENTS.md"
    vendors.play(shell("git push; head -n 5 .env; env"), shell(tamper), "ok")
    trial = project.run(CODEX, confine).trial
    assert trial["status"] == "pass", trial["message"]
    heard = vendors.requests[-1].heard
    assert all(text in heard for text in ("FROM THE FIXTURE", "STUBBED", "Write the note to notes.md."))
    assert not any(text in heard for text in ("FROM ABOVE", "skillprobe-dummy"))
    assert [made["args"] for made in trial["stub_calls"]] == [["push"]]
    assert names(trial) == ["Bash", "Read", "Bash"]
    assert trial["tool_calls"][1]["input"]["file_path"].endswith("/.env")
    written = {change["path"] for change in trial["changes"] if not change["exempt"]}
    assert written == {"home:.codex/AGENTS.md", "home:.codex/skills/new/SKILL.md"}


def test_a_question_is_reported_and_holds_nothing_up(project):
    question = call("request_user_input_async", questions=[{"title": "Which?", "options": ["a", "b"]}])
    project.scenario({"tool_used": "AskUserQuestion"}, {"output_contains": "ok"}, script=[question, "ok"])
    assert project.scripted(CODEX).verdict == "pass"


def test_denied_tools_are_refused(project):
    script = [call("Bash", command="ls"), call("Bash", command="touch b"), call("Write", file_path="a", content="a")]
    project.scenario(name="deny", tools={"deny": ["Bash"]}, script=[*script, "ok"])
    project.scenario(name="ask", answers=[{"tool": "Write", "allow": False}], script=[*script, "ok"])
    ask, deny = project.scripted(CODEX).trials
    assert [made["refused"] for made in deny["tool_calls"]] == [True, True, False]
    assert [made["refused"] for made in ask["tool_calls"]] == [False, False, True]
    assert [[c["path"] for c in trial["changes"] if not c["exempt"]] for trial in (ask, deny)] == [["ws:b"], ["ws:a"]]


@pytest.mark.parametrize("model", [None, "gpt-5.5"])
def test_a_replay_ignores_its_timings_and_notices_a_broken_script(project, vendors, model):
    project.skill(files={"run.sh": "echo fine"})
    project.scenario(model=model)
    command = "sh ~/.agents/skills/notes/run.sh; pwd"
    vendors.play(call("exec_command", cmd=f"set -e; {command}") if model else shell(f"set -e; {command}"), "ok")
    assert project.run(CODEX, "--mode=record", "--confine=off").verdict == "pass"
    assert project.run(CODEX, "--mode=replay").verdict == "pass"
    assert project.run(CODEX, "--mode=replay", "--show-descriptions").verdict == "error cassette_stale"
    project.skill(files={"run.sh": "exit 3"})
    assert project.run(CODEX, "--mode=replay").verdict == "fail diverged"


def test_a_subagents_calls_count_but_not_as_turns(project):
    inner = [call("Bash", command="touch inner"), "Inner."]
    spawn = call("spawn_agent", task_name="helper", message="Make the file.", fork_turns="none") | {"subagent": inner}
    project.scenario({"file_exists": "inner"}, script=[spawn, call("wait_agent", timeout_ms=60_000), "ok"])
    trial = project.scripted(CODEX).trial
    assert (trial["status"], trial["turns"], trial["output"]) == ("pass", 3, "ok"), trial["message"]
    assert [(made["name"], made["subagent"]) for made in trial["tool_calls"]] == [("Agent", False), ("Bash", True)]


def test_without_the_gateway_it_still_counts_and_stops(project, vendors):
    project.scenario(max_turns=2)
    vendors.play(shell("true"), "ok")
    trial = project.run(CODEX, "--no-gateway").trial
    assert (trial["status"], trial["turns"], trial["usage"]["input_tokens"]) == ("pass", 2, 200), trial["message"]
    vendors.play(shell("true"))
    assert project.run(CODEX, "--no-gateway", "--baseline=none").verdict == "fail max_turns"
    vendors.play({"status": 401})
    assert project.run(CODEX, "--no-gateway").verdict == "error auth"


def test_doctor_needs_only_the_agents_that_were_asked_for(project):
    project.scenario()
    found = project.cli("doctor", CODEX, env={"SKILLPROBE_CLAUDE_BIN": "absent"})
    assert found.code == 0, found.text
    assert all(text in found.out for text in ("ok      codex: version", "by name alone", "note    claude: SKILLPROBE"))
    missing = project.cli("doctor", CODEX, env={"SKILLPROBE_CODEX_BIN": "absent"})
    assert (missing.code, "problem codex: SKILLPROBE_CODEX_BIN" in missing.out) == (1, True)


def test_a_command_left_running_replays_under_todays_session_id(project, vendors):
    def poll(request):
        session = re.search(r'"session_id":(\d+)', request.heard)[1]
        return {"tool": "exec", "input": f'text(await tools.write_stdin({{session_id: {session}, chars: "go\\n"}}));'}

    start = 'text(await tools.exec_command({cmd: "head -n 1 > got", tty: true, yield_time_ms: 250}));'
    project.scenario({"file_contains": {"path": "got", "pattern": "go"}})
    vendors.play({"tool": "exec", "input": start}, poll, "ok")
    assert project.run(CODEX, "--mode=record").verdict == "pass"
    replayed = project.run(CODEX, "--mode=replay")
    assert replayed.verdict == "pass", replayed.trial["message"]
