"""The parts of `capture` that need no saved conversation. tests/e2e/test_capture.py has those that do."""

import io
import json
import os
import subprocess
import time

import openpyxl
import pytest
import yaml

from skillprobe_capture.command import capture
from skillprobe_capture.conversation import MadeCall, SavedConversation, TypedTurn, UsedSkill
from skillprobe_capture.draft import draft_scenario
from skillprobe_capture.records import read_log
from skillprobe_capture.secrets import is_secret_file, secrets_in
from skillprobe_gateway.scripted import Script
from skillprobe_runner.project import Project
from skillprobe_schema import InputError, search


@pytest.fixture
def draft(project, monkeypatch):
    """Draft a scenario of these calls. By default they were made before any of the project's files was last written."""
    project.skill()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(project.home))

    def make(*calls, began=1e9, prompt="/notes go", skill="notes"):
        turn = TypedTurn(prompt, [*([call] for call in calls), ["Done."]])
        used = UsedSkill(skill, str(project.home / ".claude/skills" / skill))
        conversation = SavedConversation(str(project.root), "main", began, [turn], [used])
        return draft_scenario(conversation, "case", Project(project.root.resolve()))

    return make


def ran(command, output="", **more):
    return MadeCall("Bash", {"command": command}, output, {}, **more)


def read(path, content, total=1):
    file = {"content": content, "startLine": 1, "numLines": 1, "totalLines": total}
    return MadeCall("Read", {"file_path": path}, content, {"file": file})


def files_of(made):
    return made.document.get("fixture", {}).get("files", {})


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("use sk-ant-made-up-5f2c9e71b3a04d68 now", "sk-ant-made-up-5f2c9e71b3a04d68"),
        ("DB_PASSWORD=made&up!word\n", "made&up!word"),
        ('{"apiKey": "made up; value"}', "made up; value"),
        ("postgres://app:madeup@db/x", "madeup"),
        ("-H 'Authorization: Bearer madeup123'", "madeup123"),
        ('export DB_PASS="made up!"', "made up!"),
        ("curl -s -u ann:madeup localhost", "madeup"),
        ("login --password madeup1", "madeup1"),
        ("My password is madeup1.", "madeup1"),
        *(
            (text, None)
            for text in (
                "token = tokens[0]",
                "secret = base64.b64decode(text)",
                'SORT_KEY = "created"',
                "max_tokens: 100000",
                "API_KEY=$OTHER_KEY",
                'password: "password"',
                "the token bucket-v2",
                "task-runner-for-the-whole-project",
            )
        ),
    ],
)
def test_what_looks_like_a_secret(text, secret):
    assert list(secrets_in([text]).values()) == ([secret] if secret else [])


def test_which_files_hold_secrets():
    names = [".env", "app/.env.local", "home:.ssh/config", "tls.pem", ".env.example", "environment.md"]
    assert [name for name in names if not is_secret_file(name)] == [".env.example", "environment.md"]


def test_a_secret_is_hidden_wherever_it_recurs_and_is_in_no_check(draft):
    calls = read("app.ini", "password = made.up1\n"), ran("sh ~/.claude/skills/notes/in.sh made.up1", "Hi made.up1\nOK")
    made = draft(*calls, prompt="/notes log in with made.up1")
    assert "up1" not in made.text
    assert "left out of: fixture, prompt, script" in made.text
    assert [check["tool_used"]["result_matches"] for check in made.document["assert"][1:]] == ["/^OK$/m"]


def test_a_binary_file_with_a_secret_is_left_out(project, draft):
    project.write("a.db", b"\0API_KEY=madeup1 ")
    project.write("b.db", b"\0plain")
    made = draft(ran("sum a.db b.db"), began=time.time() + 5)
    assert list(made.binaries) == ["fixtures/case/b.db"]
    assert "a.db is left out" in made.text


def test_a_check_allows_for_what_varies_and_not_for_another_figure(draft):
    made = draft(ran("python3 ~/.claude/skills/notes/sum.py a.csv", "On 2026-01-02 (a.csv) it took 0.3s: 5"))
    check = made.document["assert"][1]["tool_used"]
    assert check["input"] == {"command": r"sum\.py"}
    assert search(check["result_matches"], "On 2031-11-30 (a.csv) it took 12.1s: 5")
    assert not search(check["result_matches"], "On 2026-01-02 (a.csv) it took 0.3s: 50")


def test_a_script_that_failed_gets_a_note_and_no_check(draft):
    made = draft(ran("sh ~/.claude/skills/notes/sum.sh", "Exit code 1", failed=True))
    assert made.document["assert"] == ["skill_used", {"output_matches": r"/^Done\.$/m"}]
    assert "sum.sh failed in the conversation" in made.text


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("sh SKILL/a.sh SKILL/form.json && python3 'SKILL/bin/b.py' | tail -1", ["a.sh", "b.py"]),
        ("cat SKILL/a.sh; cd SKILL && ./a.sh; python -m bin.b", ["a.sh", "bin.b"]),
        ('S=SKILL; chmod +x $S/a.sh\nDEBUG=1 bash -c "python $S/bin/b.py x"', ["b.py"]),
        ("ls SKILL/bin && cat SKILL/README.md", []),
        ("sh a.sh", []),
    ],
)
def test_each_script_that_a_command_runs_gets_a_check(project, draft, command, scripts):
    project.skill(files={"a.sh": "", "bin/b.py": "", "form.json": ""})
    made = draft(ran(command.replace("SKILL", "~/.claude/skills/notes")))
    checked = [check["tool_used"]["input"]["command"] for check in made.document["assert"] if "tool_used" in check]
    assert (checked, "no script was recognised" in made.text) == ([name.replace(".", r"\.") for name in scripts], False)


def test_a_command_that_uses_the_skill_in_an_unknown_way_gets_a_note(draft):
    assert "no script was recognised" in draft(ran("make -C ~/.claude/skills/notes")).text


@pytest.mark.parametrize(
    ("cwd", "command", "written"),
    [
        ("skills/notes", "sh a.sh ../../in.csv a..b", 'cd "{{skill_dir}}"; sh a.sh {{workdir}}/in.csv a..b'),
        ("skills/notes", "cd ../.. && sh a.sh ../x", 'cd "{{skill_dir}}"; cd {{workdir}} && sh a.sh ../x'),
        ("data", "sh ../skills/notes/a.sh in.csv", "sh {{skill_dir}}/a.sh in.csv"),
    ],
)
def test_a_command_after_a_separate_cd_finds_the_same_files(project, draft, cwd, command, written):
    project.skill(files={"a.sh": ""})
    made = draft(ran(command, "Total: 5", cwd=str(project.root.resolve() / cwd)))
    assert made.document["script"][0]["input"]["command"] == written
    assert made.document["assert"][1]["tool_used"]["result_matches"] == "/^Total: 5$/m"


def test_only_whole_paths_become_placeholders(project, draft):
    made = draft(ran(f"cp {project.root} {project.root}2 {project.home} skills/notes/a my-skills/notes"))
    expected = f"cp {{{{workdir}}}} {project.root}2 {{{{home}}}} {{{{skill_dir}}}}/a my-skills/notes"
    assert made.document["script"][0]["input"]["command"] == expected


def test_a_file_is_in_the_fixture_only_if_it_was_seen_whole_before_a_command_could_make_it(project, draft):
    project.write("part.md", "changed since")
    made = draft(ran("ls -l"), read("in.md", "in"), read("part.md", "p", total=9), ran("make"), read("out.md", "out"))
    assert files_of(made) == {"in.md": "in"}
    assert {"file_contains": {"path": "out.md", "pattern": "/^out$/m"}} in made.document["assert"]
    assert "never shown whole: part.md" in made.text


def test_files_come_from_the_last_commit_before_the_conversation(project, draft):
    for text, second in (("then", 999_999_000), ("later", 1_000_001_000)):
        project.write("a.txt", text)
        env = os.environ | {"GIT_COMMITTER_DATE": f"@{second} +0000"}
        for arguments in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm files"):
            subprocess.run(["git", *arguments.split()], cwd=project.root, env=env, check=True)
    assert draft().document["fixture"] == {"files": {"a.txt": "then"}, "git": True}


@pytest.mark.parametrize("text", ["a\r\nb\r\n", " lead\n\ttab \n\n", "no", "\x1b[0m é 🙂\u2028x\x85\n"])
def test_any_text_survives_the_yaml(draft, text):
    assert yaml.safe_load(draft(read("a.txt", text)).text)["fixture"]["files"] == {"a.txt": text}


def test_a_skill_that_the_project_lacks_is_named_where_it_is_installed(project, draft):
    with pytest.raises(InputError, match="is no longer at"):
        draft(skill="other")
    project.write("../user/.claude/skills/other/SKILL.md", "Go.")
    made = draft(skill="other")
    assert made.document["skill"] == {"path": "~/.claude/skills/other"}
    assert "only this machine has" in made.text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "holds no messages"),
        ("# Notes\n", ":1 is not JSON"),
        ('{}\n{"type": "us', "cut off in the middle of line 2"),
        ('{"type": "user"}', ":1 is not a message"),
    ],
)
def test_a_file_that_is_no_whole_conversation_is_refused(project, content, said):
    with pytest.raises(InputError, match=said):
        read_log(project.write("a.jsonl", content))


def workbook(*rows):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(data)
    return data.getvalue()


def wrote(command="sh make.sh"):
    """A command during which every file of the project's was written."""
    return ran(command, began=1e9, ended=time.time() + 5)


def patterns_of(made):
    return [check["file_contains"]["pattern"] for check in made.document["assert"] if "file_contains" in check]


def test_a_written_workbook_is_checked_by_its_figures(project, draft):
    project.write("out.xlsx", workbook(["Total", 42], *(["a", "b"] for _ in range(4))))
    assert "/^Sheet!B1: 42$/m" in patterns_of(draft(wrote()))


def test_a_file_whose_content_has_no_check_gets_a_note(project, draft):
    project.write("chart.png", b"\x89PNG\r\n\x1a\n\0")
    project.write("big.txt", "kept\n" * 300_000)
    project.write("notes:v1.txt", "A scenario cannot name this.")
    made = draft(read("big.txt", "kept\n"), wrote())
    assert made.document["assert"] == ["skill_used", {"file_exists": "chart.png"}]
    assert "Written, but given no check: big.txt, notes:v1.txt." in made.notes
    assert "Checked only for being there, so wrong content would pass: chart.png." in made.notes


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("5", "-5"), ("/a\\/b: 1/2", "/a\\/b: 1/3"), ("Sum: 5", "Sum: 5.5"), ("  valid ", "  invalid ")],
)
def test_a_check_takes_the_whole_line_whatever_the_bom_and_line_ends(project, draft, right, wrong):
    project.write("out.csv", f"\ufeff{right}\r\n".encode())
    [pattern] = patterns_of(draft(wrote()))
    assert search(pattern, f"{right}\r\n")
    assert not search(pattern, f"{wrong}\r\n")


def test_a_checks_path_fits_no_other_file(project, draft):
    for name in ("2026-01-02.md", "log-2026-01-02.txt", "out/tmp/a.txt"):
        project.write(name, "Sum: 5")
    made = draft(read("old.md", "Sum: 5"), wrote("sh make.sh out/tmp"))
    paths = [check["file_contains"]["path"] for check in made.document["assert"][1:]]
    assert paths == ["2026-01-02.md", "log-*.txt", "out/tmp/a.txt"]
    assert made.document["fixture"]["setup"] == ["mkdir -p ./out/tmp"]
    assert "add `file_absent`: old.md" in made.text


def test_what_a_file_of_secrets_or_a_variable_holds_is_hidden(project, draft, monkeypatch):
    project.write(".env", "SIGNING=madeup111\nMODE=production\n")
    monkeypatch.setenv("SHOP_TOKEN", "madeup222")
    write = MadeCall("Write", {"file_path": ".env.local", "content": "PHRASE=madeup words"}, "", {})
    made = draft(write, ran("sh ~/.claude/skills/notes/in.sh", "Hi madeup111\nHi madeup222\nproduction"))
    assert "madeup" not in made.text
    assert "production" in made.text


def test_a_secret_in_a_document_a_files_name_or_a_key_is_left_out(project, draft):
    token = "ghp_madeUp0123456789madeUp"
    project.write("a.xlsx", workbook([token]))
    project.write("b.txt", f"{token}x".encode("utf-16"))
    project.write(f"{token}.txt", "plain")
    made = draft(ran(f"sum a.xlsx b.txt {token}.txt"), MadeCall("Tool", {token: 1}, "", {}), began=time.time() + 5)
    assert (made.binaries, files_of(made), "madeUp" in made.text) == ({}, {}, False)


def test_the_list_hides_a_secret_that_only_a_later_line_gives_away(project, monkeypatch, capsys):
    said = [
        ("user", "log in with madeup1"),
        ("user", "Base directory for this skill: /s"),
        ("assistant", "token=madeup1"),
    ]
    common = {"cwd": str(project.root), "timestamp": "2026-01-01T00:00:00Z"}
    lines = [
        common
        | {"type": who, "uuid": f"u{n}", "parentUuid": f"u{n - 1}", "isMeta": n == 1, "message": {"content": text}}
        for n, (who, text) in enumerate(said)
    ]
    project.write("config/projects/p/a.jsonl", "\ufeff" + "\r\n".join(map(json.dumps, lines)))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.root / "config"))
    monkeypatch.setattr("sys.stdin", io.StringIO())
    monkeypatch.chdir(project.root)
    with pytest.raises(InputError, match="none was chosen"):
        capture.callback(None, None)
    assert "log in with [redacted:" in capsys.readouterr().out


def test_what_a_run_would_take_otherwise_gets_a_note(project, draft):
    made = draft(read("app.ini", f"out = {project.root}/out"))
    assert "takes no placeholders: app.ini" in made.text


def test_text_that_looks_like_a_placeholder_is_played_as_it_was_said(project, draft):
    said = "echo {{home}} {{ workdir }} {{!skill_dir}} {{other}} {{!other}} {{{home}}}"
    script = Script(())
    script.names = {"home": "/h", "workdir": "/w", "skill_dir": "/s"}
    [call, _] = draft(ran(f"{said} {project.home}")).document["script"]
    assert script._fill(call["input"]["command"]) == f"{said} /h"


def test_a_file_keeps_the_line_ends_that_the_conversation_does_not_show(project, draft):
    project.write("a.csv", b"a\r\nchanged\r\n")
    project.write("b.csv", b"\xef\xbb\xbfb\r\n")
    made = draft(read("a.csv", "a\nb\n"), read("b.csv", "b\n"))
    assert files_of(made) == {"a.csv": "a\r\nb\r\n", "b.csv": "\ufeffb\r\n"}


@pytest.mark.parametrize("odd", [None, 7, "text", ["text"], [{"options": 1}], {"a": {}}])
def test_a_field_of_an_unexpected_type_stops_nothing(draft, odd):
    given = {"questions": odd, "file_path": "a.txt", "old_string": "t", "new_string": "u"}
    details = dict.fromkeys(("answers", "file", "originalFile"), odd)
    made = draft(*(MadeCall(tool, given, "", details) for tool in ("AskUserQuestion", "Read", "Edit")))
    assert len(made.document["script"]) == 4
    assert "saved in an unknown form" in made.text
