"""A replay is not green once the model would have seen something else, nor stale when nothing changed."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.model import bash, tool
from support.project import SKILL

STALE, DIVERGED = "error cassette_stale", "fail diverged"
SKILL_DIR = "~/.claude/skills/notes"
# The agent words its remarks in two ways, by model.
BOTH_WORDINGS = pytest.mark.parametrize("flags", [[], ["--model", "claude-haiku-4-5"]])
SERVER = """
import json, sys
tool = {"name": "look", "description": "Looks.", "inputSchema": {"type": "object", "title": "Shape"}}
hello = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}}
answers = {"initialize": hello | {"instructions": "Be calm."}, "tools/list": {"tools": [tool]}}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        answer = {"jsonrpc": "2.0", "id": message["id"], "result": answers.get(message["method"], {})}
        print(json.dumps(answer), flush=True)
"""


def record(project, *flags, **env):
    assert project.run("--mode", "record", *flags, env=env).verdict == "pass"
    [cassette] = (project.root / "cassettes").rglob("*.yaml")
    return cassette.read_text()


def replay(project, *flags, **env):
    return project.run("--mode", "replay", *flags, env={"ANTHROPIC_API_KEY": None} | env)


def replay_edited(project, name, old, new, *flags):
    before = (project.root / name).read_text()
    project.write(name, before.replace(old, new))
    outcome = replay(project, *flags)
    project.write(name, before)
    return outcome.verdict, outcome.trial["message"]


def test_the_order_of_a_search_is_noise_but_no_other_order_is(project, model):
    project.skill(files={"list.txt": "a\nb\n"})
    project.scenario(fixture={"files": {f"d{number}/f.txt": "TODO\n" for number in range(30)}})
    model.play([bash("grep -rn TODO ."), bash("find . -type f | shuf"), bash(f"cat {SKILL_DIR}/list.txt")], "ok")
    record(project)
    assert replay(project).verdict == "pass"
    assert replay_edited(project, "skills/notes/list.txt", "a\nb", "b\na")[0] == STALE


@BOTH_WORDINGS
def test_what_a_plugin_shows_the_model_is_compared(project, model, flags):
    server = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]}
    project.write("kit/.claude-plugin/plugin.json", json.dumps({"name": "kit", "agents": ["./team/editor.md"]}))
    project.write("kit/.mcp.json", json.dumps({"mcpServers": {"x": server}}))
    project.write("kit/team/editor.md", "---\nname: editor\ndescription: Edits.\n---\nBe calm.\n")
    project.write("kit/server.py", SERVER)
    project.scenario(plugin="kit")
    model.play(tool("ToolSearch", query="select:mcp__plugin_kit_x__look"), "ok")
    record(project, *flags)
    for name, old, new, verdict, said in [
        ("server.py", "import json, sys", "import json, sys, time; time.sleep(1)", "pass", ""),
        ("server.py", "calm", "wild", STALE, "+Be wild."),
        ("server.py", "Shape", "Other", STALE, "the list of MCP tools"),
        ("server.py", "[tool]", '[tool, tool | {"name": "more"}]', STALE, "+mcp__plugin_kit_x__more"),
        ("server.py", "import json", "import missing", DIVERGED, "`plugin:kit:x` failed to start"),
        ("team/editor.md", "calm", "wild", STALE, "the plugin file team/editor.md changed"),
    ]:
        found, message = replay_edited(project, f"kit/{name}", old, new, *flags)
        assert (found, said if said in message else message) == (verdict, said)


@BOTH_WORDINGS
def test_the_users_text_inside_the_agents_reminders_is_compared(project, model, flags):
    files = {
        "edit.sh": "echo edited calm >> a.txt",
        "nest.sh": "mkdir sub; echo x > sub/f; echo nested calm > sub/CLAUDE.md",
        "setup.sh": "(seq 9000; echo generated calm) > CLAUDE.md",
        "rules.md": "First.\n\nThe following skills matter.\n\n# Environment\nimported calm\n",
    }
    project.skill(files=files)
    imports = {"home:.claude/CLAUDE.md": f"@{SKILL_DIR}/rules.md\n"}
    project.scenario(fixture={"files": imports, "setup": [f"sh {SKILL_DIR}/setup.sh"]})
    scripts = bash(f"sh {SKILL_DIR}/edit.sh; sh {SKILL_DIR}/nest.sh")
    model.play(tool("Write", file_path="a.txt", content="x\n"), scripts, tool("Read", file_path="sub/f"), "ok")
    text = record(project, *flags)
    assert len(text) < 4000
    assert [words for words in ("OVERRIDE", "deliberate", "global instructions", "tokens left") if words in text] == []
    assert replay(project, "--confine=off", *flags).verdict == "pass"
    [cassette] = (project.root / "cassettes").rglob("*.yaml")
    cassette.write_text(text.replace(" calm", " wild").replace("[a long text, digest ", "[a long text, digest 0"))
    diffs = "\n".join(item["diff"] for item in replay(project, *flags).trial["drift"])
    for said in ("edited calm", "+nested calm", "+imported calm", "+[a long text, digest"):
        assert said in diffs


def test_a_value_edited_in_the_skill_is_not_taken_for_noise(project, model):
    tenant = "11111111-1111-4111-8111-111111111111"
    project.skill(files={"id.sh": f"echo tenant {tenant}", "ref.md": "It answers in 500ms here.\n"})
    project.scenario()
    model.play([bash(f"sh {SKILL_DIR}/id.sh"), bash(f"grep -o 'in .*ms' {SKILL_DIR}/ref.md")], "ok")
    record(project)
    assert "+tenant 2222" in replay_edited(project, "skills/notes/id.sh", "1", "2")[1]
    assert "+in 9ms" in replay_edited(project, "skills/notes/ref.md", "500", "9")[1]


def test_a_passed_value_that_was_the_models_own_word_is_not_swapped(project, model):
    project.scenario({"file_contains": {"path": "a", "pattern": "production build"}}, pass_env="REGION")
    model.play(tool("Write", file_path="a", content="the production build"), "ok")
    assert "production" not in record(project, REGION="production")
    assert replay(project, REGION="production").verdict == "pass"
    outcome = replay(project, REGION="staging-eu")
    assert (outcome.verdict, "the value of REGION changed" in outcome.trial["message"]) == (STALE, True)


def test_a_passed_variable_that_is_not_set_gets_a_stand_in(project, model):
    project.skill(files={"use.sh": 'echo "using $TOKEN, [$EMPTY]"'})
    project.scenario(pass_env=["TOKEN", "EMPTY"])
    model.play(bash(f"sh {SKILL_DIR}/use.sh"), "ok")
    record(project, TOKEN="real-secret", EMPTY="")
    assert [replay(project).verdict, replay(project, TOKEN="", EMPTY="").verdict] == ["pass", "pass"]
    verdict, message = replay_edited(project, "skills/notes/use.sh", "echo", 'test "$TOKEN" = real-secret && echo')
    assert (verdict, "`pass_env` names TOKEN, which is not set" in message) == ("error unsupported", True)


def test_a_command_that_now_fails_as_the_skill_loads_has_diverged(project, model):
    project.skill(SKILL + "State: !`sh ${CLAUDE_SKILL_DIR}/state.sh`\n", files={"state.sh": "echo calm"})
    project.scenario()
    record(project)
    verdict, message = replay_edited(project, "skills/notes/state.sh", "calm", "broke >&2; exit 1")
    assert (verdict, "broke" in message) == (DIVERGED, True)


@pytest.mark.parametrize("mode", ["record", "refresh"])
def test_cassettes_that_cannot_be_written_are_found_before_any_call(project, model, mode):
    project.scenario()
    project.write("cassettes", "a file")
    outcome = project.run("--mode", mode)
    assert (outcome.code, model.requests, "cannot be written" in outcome.err) == (2, [], True)


def test_the_machines_paths_stay_out_and_their_length_is_noise(project, model, confinable):
    path = os.pathsep.join([str(Path(sys.executable).parent), "/opt/private/bin", os.defpath])
    where = "which python3; python3 -c 'import yaml; print(yaml.__file__)'; env | grep PATH= | sort"
    project.skill(files={"list.sh": "for n in $(seq 3000); do echo $PWD/file$n; done"})
    project.scenario()
    model.play([bash(where), bash(f"sh {SKILL_DIR}/list.sh")], "ok")
    text = record(project, "--confine=off", PATH=path)
    assert "<persisted-output>" in text
    assert [private for private in (sys.prefix, "/opt/private", "_bundled") if private in text] == []
    other = os.pathsep.join([str(Path(sys.executable).parent), str(Path(shutil.which("bwrap")).parent), os.defpath])
    outcome = replay(project, "--confine=on", PATH=other)
    assert outcome.verdict == "pass", outcome.trial["message"]
    assert replay_edited(project, "skills/notes/list.sh", "file", "item", "--confine=on")[0] == STALE
