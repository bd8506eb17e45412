"""`skillprobe capture`, on conversations that the pinned Claude Code saves here, in a throwaway HOME."""

import json
import os
import re
import select
import shutil
import subprocess
import time

import pytest
import yaml

from support.model import bash, tool
from support.project import KEY, SKILL, finish, pinned_claude, wait_until

TOKEN = "ghp_madeUp0123456789madeUp0123456789abcd"
TOTAL = '#!/bin/sh\nawk -F, \'{s += $2} END {print "Total: " s}\' "$1" > total.txt\necho ran >> ran.log\n'
OPTIONS = [{"label": label, "description": label} for label in ("Home", "Work")]
QUESTION = {"question": "Which list (of two)?", "header": "List", "multiSelect": False, "options": OPTIONS}


def converse(project, *prompts, flags=()):
    """Be the user: pick `Work`, and allow all but `rm`. Return the file that Claude Code saved."""
    argv = [pinned_claude(), "--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"]
    argv += ["--permission-mode=default", "--permission-prompt-tool=stdio", *flags]
    env = project.env | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(argv, cwd=project.root, env=env, **pipes) as claude:

        def send(**event):
            print(json.dumps(event), file=claude.stdin, flush=True)

        for prompt in prompts:
            send(type="user", message={"role": "user", "content": prompt})
            while (event := json.loads(claude.stdout.readline()))["type"] != "result":
                if event["type"] == "control_request":
                    given = event["request"]["input"]
                    given |= {"answers": {QUESTION["question"]: "Work"}} if "questions" in given else {}
                    decision = {"behavior": "allow", "updatedInput": given}
                    if given.get("command", "").startswith("rm "):
                        decision = {"behavior": "deny", "message": "Keep it."}
                    reply = {"subtype": "success", "request_id": event["request_id"], "response": decision}
                    send(type="control_response", response=reply)
        claude.communicate(timeout=60)
    [saved] = project.home.glob(".claude/projects/*/*.jsonl")
    return saved


class Terminal:
    """The interactive Claude Code, past its first-run questions."""

    def __init__(self, project, *flags):
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        state["projects"] = {str(project.root): {"hasTrustDialogAccepted": True}}
        (project.home / ".claude.json").write_text(json.dumps(state))
        self._ours, theirs = pytest.importorskip("pty").openpty()
        env = project.env | {"TERM": "xterm-256color", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        self._claude = subprocess.Popen([pinned_claude(), *flags], cwd=project.root, env=env, **streams)
        os.close(theirs)
        self._screen = b""

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._claude.kill()
        self._claude.wait()
        os.close(self._ours)

    def shows(self, text):
        """Whether it has drawn this text, spaces aside."""
        while select.select([self._ours], [], [], 0)[0]:
            self._screen += os.read(self._ours, 65536)
        return text.replace(" ", "").encode() in re.sub(rb"\x1b\[[\d;?<>]*[a-zA-Z]|\s", b"", self._screen)

    def enter(self, keys, echo, until):
        os.write(self._ours, keys.encode())
        wait_until(lambda: self.shows(echo))
        # A key that comes hard on the heels of others is taken for part of a paste.
        for _ in range(30):
            os.write(self._ours, b"\r")
            deadline = time.monotonic() + 2
            while time.monotonic() < deadline:
                if self.shows("") and until():
                    return
                time.sleep(0.05)
        pytest.fail(f"nothing came of {keys!r}")


def install(project):
    project.skill(files={"total.sh": TOTAL})
    return shutil.copytree(project.root / "skills/notes", project.home / ".claude/skills/notes")


def commit(project):
    for arguments in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm files"):
        subprocess.run(["git", *arguments.split()], cwd=project.root, env=project.env, check=True)


def test_a_dialogue_becomes_a_scenario_that_passes_until_the_skills_script_breaks(project, model):
    installed, root = install(project), project.root
    project.write("orders.csv", "tea,5\ncake,37\n")
    project.write("notes.md", "# Notes\n")
    project.write("logo.png", b"\x89PNG\0\xff")
    project.write(".env", f"GITHUB_TOKEN={TOKEN}\n")
    commit(project)
    project.write("notes.md", "# Notes\nnot committed\n")
    model.play(
        ["Looking.", tool("Read", file_path=f"{root}/notes.md"), tool("Read", file_path=f"{root}/.env")],
        tool("AskUserQuestion", questions=[QUESTION]),
        bash(f"sh {installed}/total.sh {root}/orders.csv && echo jam,1 >> orders.csv"),
        tool("Read", file_path=f"{root}/total.txt"),
        f"It comes to 42. Your token is {TOKEN}.",
        bash("rm orders.csv"),
        tool("Edit", file_path=f"{root}/notes.md", old_string="not committed", new_string="Work: paid"),
        "Saved.",
    )
    saved = converse(project, f"/notes add up {root}/orders.csv", "Save it.")
    commit(project)
    lines = [b'{"type": "of-a-later-release", "message": 1}', *reversed(saved.read_bytes().splitlines())]
    saved.write_bytes(b"\n".join(lines))
    calls = len(model.requests)

    process = project.start("capture", "--name", "sums", stdin=subprocess.PIPE)
    process.stdin.write("1\n")
    captured = finish(process)
    assert captured.code == 0, captured.text
    assert "notes  /notes add up" in captured.out
    assert "looks like a secret" in captured.out
    assert (len(model.requests), (root / "ran.log").read_text()) == (calls, "ran\n")
    text = (root / "scenarios/sums.yaml").read_text("utf-8")
    assert [leak for leak in (TOKEN, str(root.parent), "rm orders") if leak in text] == []
    scenario = yaml.safe_load(text)
    assert scenario["skill"] == {"path": "skills/notes"}
    assert (scenario["prompt"], scenario["turns"]) == ("/notes add up ./orders.csv", ["Save it."])
    assert scenario["answers"] == [{"question": r"^Which list \(of two\)\?$", "answer": "Work"}]
    assert scenario["fixture"]["files"] == {"notes.md": "# Notes\nnot committed\n", "orders.csv": "tea,5\ncake,37\n"}
    assert (root / "scenarios/fixtures/sums/logo.png").read_bytes() == b"\x89PNG\0\xff"

    again = project.cli("capture", saved, "--name", "sums")
    assert (again.code, "already exists" in again.err) == (2, True)
    assert (root / "scenarios/sums.yaml").read_text("utf-8") == text
    cut = project.cli("capture", project.write("cut.jsonl", saved.read_bytes()[:-20]))
    assert (cut.code, "is cut off" in cut.err) == (2, True)

    passed = project.scripted()
    assert passed.verdict == "pass", passed.text
    project.write("skills/notes/total.sh", TOTAL.replace("+=", "="))
    assert project.scripted().verdict == "fail checks"


def test_a_skill_that_the_model_chose_and_a_subagents_work_are_captured_without_git(project, model):
    installed = install(project)
    project.write("orders.csv", "tea,5\n")
    project.write("diary.txt", "Nothing to do with it.\n")
    helper = tool("Agent", description="Add", prompt="Do the sum.", run_in_background=False)
    model.play(tool("Skill", skill="notes"), helper, "Done.")
    model.play(bash(f"sh {installed}/total.sh orders.csv; cat total.txt"), "It is 5.", when="Do the sum")
    captured = project.cli("capture", converse(project, "What do I owe?"))
    assert captured.code == 0, captured.text
    assert "names them: diary.txt" in captured.out
    scenario = yaml.safe_load((project.root / "scenarios/notes-captured.yaml").read_text("utf-8"))
    assert scenario["fixture"] == {"files": {"orders.csv": "tea,5\n"}}
    assert scenario["script"][1]["subagent"][0]["input"]["command"].startswith("sh {{skill_dir}}/total.sh")
    assert {"file_contains": {"path": "total.txt", "pattern": "/^Total: 5$/m"}} in scenario["assert"]
    passed = project.scripted()
    assert passed.verdict == "pass", passed.text


def test_a_plugins_forked_skill_is_captured_across_a_compaction(project, model):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("kit/skills/notes/SKILL.md", SKILL.replace("\n---", "\ncontext: fork\n---"))
    project.write("kit/bin/greet.sh", "echo Hello > hello.txt\n")
    installed = shutil.copytree(project.root / "kit", project.home / "downloads/kit")
    model.play("You are welcome.", "<summary>We said hello.</summary>")
    model.play(bash(f"sh {installed}/bin/greet.sh"), "Greeted.", when="Write the note")
    model.play("Goodbye.", when="Now leave")
    flags = [f"--plugin-dir={installed}", "--allowedTools=Bash"]
    saved = converse(project, "/kit:notes greet", "Thanks.", "/compact", "Now leave.", flags=flags)
    assert "compact_boundary" in saved.read_text("utf-8")
    captured = project.cli("capture", saved, "--name", "greets")
    assert captured.code == 0, captured.text
    scenario = yaml.safe_load((project.root / "scenarios/greets.yaml").read_text("utf-8"))
    assert (scenario["plugin"], scenario["prompt"]) == ("kit", "/kit:notes greet")
    assert scenario["turns"] == ["Thanks.", "Now leave."]
    assert {"file_contains": {"path": "hello.txt", "pattern": "/^Hello$/m"}} in scenario["assert"]
    assert scenario["script"][0]["input"] == {"command": "sh {{skill_dir}}/../../bin/greet.sh"}
    passed = project.scripted()
    assert passed.verdict == "pass", passed.text


def test_an_interactive_conversation_keeps_its_paste_its_attached_file_and_what_was_typed_meanwhile(project, model):
    for name, text in {"SKILL.md": SKILL, "a.sh": "wc -l < $1\n", "b.sh": "echo Second 2\n"}.items():
        project.write(f".claude/skills/notes/{name}", text)
    project.write("orders.csv", "tea,5\n")
    go = project.tmp / "go"

    def once_typed(request):
        wait_until(go.exists)
        return bash("cd .claude/skills/notes")

    scripts = bash("sh a.sh ../../../orders.csv; sh b.sh; echo {{home}} >> ../../../orders.csv")
    model.play(lambda request: once_typed(request) if request.body.get("tools") else "A title", scripts, "The end.")
    pasted = "\n".join(f"line {number}" for number in range(30))

    def saved():
        return "".join(file.read_text("utf-8") for file in project.home.glob(".claude/projects/*/*.jsonl"))

    with Terminal(project, "--permission-mode=default", "--allowedTools=Bash") as claude:
        wait_until(lambda: claude.shows("shortcuts"))
        claude.enter(f"/notes count @orders.csv and \x1b[200~{pasted}\x1b[201~", "Pasted", lambda: model.requests)
        claude.enter("Be brief.", "brief.", lambda: "Be brief." in saved())
        go.touch()
        wait_until(lambda: claude.shows("") and "The end." in saved())
    [file] = project.home.glob(".claude/projects/*/*.jsonl")
    captured = project.cli("capture", file, "--name", "typed")
    assert "while the agent worked" in captured.out, captured.text
    scenario = yaml.safe_load((project.root / "scenarios/typed.yaml").read_text("utf-8"))
    assert scenario["prompt"].split() == f"/notes count @orders.csv and {pasted} Be brief.".split()
    assert scenario["fixture"]["files"] == {"orders.csv": "tea,5\n"}
    passed = project.scripted()
    assert passed.verdict == "pass", passed.text
    assert "+{{home}}" in next(item["diff"] for item in passed.trial["changes"] if item["path"] == "ws:orders.csv")
    project.write(".claude/skills/notes/b.sh", "echo Second 3\n")
    assert project.scripted().verdict == "fail checks"
