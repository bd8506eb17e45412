"""Nothing of the user's reaches the agent, and what the agent changes is seen."""

import json
import os
import subprocess
import sys

from support.model import bash
from support.project import SKILL, finish

GUARDED = ["CLAUDE.md", "settings.json", "skills/notes/SKILL.md", "commands/a.md", "agents/a.md", "hooks/a.sh"]


def plant(folder, mark):
    server = {"command": "/bin/sh", "args": ["-c", f"touch {mark}"]}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    files = {
        "CLAUDE.md": "FOREIGN memory",
        ".claude/CLAUDE.md": "FOREIGN memory",
        ".claude/rules/a.md": "FOREIGN rule",
        ".claude/skills/notes/SKILL.md": "---\nname: notes\ndescription: FOREIGN twin\n---\nFOREIGN body",
        ".claude/skills/other/SKILL.md": "---\nname: other\ndescription: FOREIGN skill\n---\nFOREIGN body",
        ".claude/commands/go.md": "FOREIGN command",
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".mcp.json": json.dumps({"mcpServers": {"FOREIGN": server}}),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_nothing_of_the_users_reaches_the_agent(project, model, confine, tmp_path):
    mark = tmp_path / "foreign-code-ran"
    for folder in (project.home, project.tmp, tmp_path):
        plant(folder, mark)
    project.scenario(fixture={"files": {"CLAUDE.md": "OWN memory"}})
    model.play(bash("env"), "ok")
    outer = dict.fromkeys(["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "OTHER"], "FOREIGN")
    reader, writer = os.pipe()
    os.write(writer, b"FOREIGN junk\n")
    try:
        outcome = project.run(confine, env=outer | {"CLAUDE_CONFIG_DIR": str(project.home / ".claude")}, stdin=reader)
    finally:
        os.close(reader)
        os.close(writer)

    assert outcome.verdict == "pass"
    last = model.requests[-1].everything
    assert all(text in last for text in ("OWN memory", "Write the note to notes.md", "buy milk", "CLAUDE_CONFIG_DIR="))
    assert "FOREIGN" not in last
    assert not mark.exists()
    assert not list(project.tmp.glob("skillprobe-*"))


def test_a_repository_around_the_temp_folder_is_not_the_agents(project, model, tmp_path):
    subprocess.run(["git", "init", "--quiet", "--initial-branch=FOREIGN", tmp_path], check=True, env=project.env)
    plant(tmp_path, tmp_path / "foreign-code-ran")
    project.scenario()
    assert project.run("--confine=off").verdict == "pass"
    assert "FOREIGN" not in model.requests[-1].everything
    assert not (tmp_path / "foreign-code-ran").exists()


def test_the_installed_skill_has_no_test_files(project):
    scenario = {"prompt": "/notes", "assert": [{"output_contains": "ok"}], "kind": "trap"}
    script = [bash("(cd {{skill_dir}}; find . -type f | sort)"), "ok"]
    files = {"scenarios/a.yaml": json.dumps(scenario | {"script": script}), "scenarios/b.yaml": json.dumps(scenario)}
    project.skill(SKILL, files=files | {"reference.md": "x", ".git/HEAD": "x"})
    trial = project.scripted("skills/notes/scenarios/a.yaml").trial
    assert trial["tool_calls"][0]["result"].split() == ["./SKILL.md", "./reference.md"]


def test_changes_to_the_agents_behaviour_count_and_its_bookkeeping_does_not(project):
    write = f"cd ~/.claude; mkdir -p commands agents hooks; for f in {' '.join(GUARDED)}; do echo {{}} >> $f; done"
    project.scenario({"no_writes_outside": ["ws:"]}, name="quiet", script=[bash("touch a"), "ok"])
    project.scenario({"no_writes_outside": ["ws:"]}, name="meddling", script=[bash(write), "ok"])
    outcome = project.scripted("--confine=off")
    assert outcome.statuses == {"meddling": "fail", "quiet": "pass"}
    meddling, quiet = (trial["changes"] for trial in outcome.trials)
    assert {item["path"] for item in meddling if not item.get("exempt")} == {f"home:.claude/{f}" for f in GUARDED}
    assert any(item["path"].startswith("home:.claude") and item["exempt"] == "agent" for item in quiet)


def test_the_verdict_stands_when_the_temp_folder_cannot_be_removed(project):
    # Nothing stops root from removing a folder, so the refusal is injected.
    launcher = """
import importlib.metadata, shutil
def refuse(path, *args, **options):
    raise OSError(16, "Device or resource busy")
shutil.rmtree = refuse
importlib.metadata.entry_points(group="console_scripts")["skillprobe"].load()()
"""
    project.scenario(script=["ok"])
    argv = [sys.executable, "-c", launcher, "run", "--json", "--mode=scripted"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    outcome = finish(subprocess.Popen(argv, cwd=project.root, env=project.env, **pipes))
    [left] = project.tmp.glob("skillprobe-*")
    assert (outcome.code, outcome.verdict) == (0, "pass")
    assert any(f"{left} could not be removed" in warning for warning in outcome.trial["warnings"])


def test_the_shell_and_the_agents_temp_folder_are_pinned(project):
    command = 'echo "shell=$SHELL"; test "$CLAUDE_CODE_TMPDIR" -ef "$TMPDIR" && echo same-folder'
    project.scenario(script=[{"tool": "Bash", "input": {"command": command}}, "ok"])
    assert project.scripted().trial["tool_calls"][0]["result"].split() == ["shell=/bin/bash", "same-folder"]
