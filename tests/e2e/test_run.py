"""Selection, stored runs, regrading, and what is printed."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema

from support.model import bash

HOSTILE = "日本語 🎉 </script>\x1b[2J\n::error::boom\n##[error]boom"


def test_selection_by_tag_name_and_last_failure(project):
    project.scenario(name="alpha", tags=["fast"], script=["ok"])
    project.scenario(name="beta", script=["no"])
    project.scenario(name="gamma", script=["ok"], skip="not yet")

    def listed(*flags):
        return [trial["name"] for trial in project.scripted("--dry-run", *flags).report["trials"]]

    assert (listed("--tag", "fast"), listed("-k", "BET"), len(listed("-k", "notes"))) == (["alpha"], ["beta"], 3)
    assert project.scripted("--tag", "absent").code == 2
    assert not (project.root / ".skillprobe").exists()
    assert project.scripted().statuses == {"alpha": "pass", "beta": "fail", "gamma": "skip"}
    assert project.scripted("-k", "alpha").code == 0
    assert listed("--last-failed") == ["beta"]
    assert project.scripted("--pass-threshold", 0.5).code == 0


def test_a_matrix_with_repeats_runs_every_trial_no_more_than_concurrency_at_once(project, model):
    talking, most = set(), []

    def begin(request):
        talking.add(request.headers["x-claude-code-session-id"])
        most.append(len(talking))
        return {"blocks": [bash("true")], "delay": 0.5}

    def end(request):
        talking.remove(request.headers["x-claude-code-session-id"])
        return "ok" if "haiku" in request.body["model"] else "no"

    project.scenario()
    model.play(begin, end)
    outcome = project.run("--model", "haiku", "--model", "sonnet", "--repeat", 3, "--concurrency", 2)
    rows = [(item["model"], item["status"], len(item["trials"])) for item in outcome.report["scenarios"]]
    assert rows == [("haiku", "pass", 3), ("sonnet", "fail", 3)]
    assert max(most) == 2


def test_resume_runs_again_only_what_has_changed(project, model):
    project.scenario(name="same")
    project.scenario(name="edited")
    project.run()
    project.scenario(name="edited", prompt="/notes buy bread")
    assert [trial["name"] for trial in project.run("--resume", "--dry-run").report["trials"]] == ["edited"]
    assert [trial["resumed"] for trial in project.run("--resume").trials] == [False, True]
    project.skill(files={"references/new.md": "new"})
    assert [trial["resumed"] for trial in project.run("--resume").trials] == [False, False]
    assert len(model.requests) == 5


def test_a_free_run_neither_overwrites_nor_clears_a_paid_failure(project, model):
    project.scenario(script=["ok"])
    model.play("no")
    paid = project.run("--mode", "record").report["run_id"]
    assert project.scripted("--resume").verdict == "pass"
    assert project.cli("report", paid, "--json").verdict == "fail checks"
    assert project.run("--last-failed", "--mode", "replay").verdict == "fail checks"
    shutil.rmtree(project.root / "cassettes")
    assert project.run("--mode", "replay", "--resume").verdict == "error cassette_missing"


def test_old_runs_are_pruned_and_the_folder_ignores_itself(project):
    project.scenario(script=["ok"])
    ids = [project.scripted("--keep-runs", 2).report["run_id"] for _ in range(3)]
    assert sorted(path.name for path in (project.root / ".skillprobe" / "runs").iterdir()) == ids[1:]
    assert (project.root / ".skillprobe" / ".gitignore").read_text() == "*\n"
    assert list(project.tmp.iterdir()) == []


def test_report_shows_a_stored_run_again_and_it_fits_its_schema(project):
    project.scenario(script=[bash("echo 1 > a"), "no"])
    first = project.scripted()
    again = project.cli("report", "--json")
    assert (again.code, again.report) == (1, first.report)
    saved = project.write("saved.json", first.out)
    for arguments in ([first.report["run_id"]], [saved]):
        assert "found:    no" in project.cli("report", *arguments).out
    jsonschema.validate(first.report, project.cli("schema", "report").report)
    newer = project.cli("report", project.write("newer.json", json.dumps({"schema_version": 2})))
    assert (newer.code, "newer skillprobe" in newer.err) == (2, True)
    assert project.cli("report", "absent").code == 2


def test_regrading_applies_edited_checks_with_no_agent(project):
    keys = {"script": [bash("echo milk > a.txt; yes z | head -c 2000000 > big"), "ok"]}
    command, big = {"command_succeeds": "test -f a.txt"}, {"file_not_contains": {"path": "big", "pattern": "x"}}
    project.scenario(command, big, {"output_contains": "typo"}, **keys)
    assert project.scripted().verdict == "fail checks"

    def regrade(*checks, **changes):
        project.scenario(*checks, **keys, **changes)
        return project.cli("report", "--regrade", "--json", env={"SKILLPROBE_CLAUDE_BIN": "absent"})

    fixed = regrade(command, big, {"output_contains": "ok"}, {"file_contains": {"path": "*.txt", "pattern": "milk"}})
    assert (fixed.verdict, fixed.code, fixed.report["regraded"]) == ("pass", 0, True)
    assert regrade({"file_contains": {"path": "a.txt", "pattern": "bread"}}).verdict == "fail checks"
    assert regrade({"command_succeeds": "true"}).verdict == "error unsupported"
    assert regrade({"file_not_contains": {"path": "big", "pattern": "y"}}).verdict == "error unsupported"
    assert regrade({"output_contains": "ok"}, prompt="/notes another task").verdict == "error unsupported"
    assert project.cli("report", "--json").verdict == "fail checks"


def test_a_check_sees_a_leaked_secret_and_a_regrade_does_not_pretend_to(project, model):
    model.play("The token is ghp_0123456789.")
    project.scenario({"output_not_contains": "ghp_"}, pass_env="TOKEN")
    outcome = project.run(env={"TOKEN": "ghp_0123456789"})
    assert (outcome.verdict, outcome.trial["output"]) == ("fail checks", "The token is [redacted:TOKEN].")
    assert project.cli("report", "--regrade", "--json").verdict == "fail checks"
    project.scenario({"output_not_contains": "ghp"}, pass_env="TOKEN")
    assert project.cli("report", "--regrade", "--json").verdict == "error unsupported"


def test_any_text_gets_the_same_verdict_under_any_locale_and_stays_text(project):
    checks = ({"output_contains": "日本語 🎉"}, {"file_contains": {"path": "メモ/*.md", "pattern": "🎉"}})
    keys = {"fixture": {"files": {"メモ/é.md": "🎉"}}, "script": [bash("touch $'bad\\xff'"), HOSTILE]}
    project.scenario(*checks, name="日本語", **keys)
    project.scenario({"output_contains": "absent"}, name="::warning::shown", **keys)
    ascii_locale = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    outcome = project.scripted(env=ascii_locale)
    assert outcome.statuses == {"日本語": "pass", "::warning::shown": "fail"}
    assert outcome.trials[0]["output"] == HOSTILE
    assert "日本語 🎉 </script>\\x1b[2J" in outcome.err
    assert "\x1b" not in outcome.text
    assert "##[" not in outcome.err
    assert not any(line.lstrip().startswith("::") for line in outcome.text.splitlines())


def test_a_terminal_gets_live_progress_and_a_pipe_plain_lines(project):
    project.scenario(name="[bold]case", script=[bash("sleep 0.5"), "ok"])
    ours, theirs = pty.openpty()
    argv = [Path(sys.executable).with_name("skillprobe"), "run", "--mode", "scripted"]
    process = subprocess.Popen(argv, cwd=project.root, env=project.env | {"TERM": "xterm"}, stdout=theirs)
    os.close(theirs)
    screen = b""
    with open(ours, "rb", buffering=0) as terminal:
        try:
            while piece := terminal.read(4096):
                screen += piece
        except OSError:
            pass
    assert process.wait() == 0
    assert b"0/1 [bold]case" in screen
    assert b"\x1b[32mPASS  [bold]case" in screen
    assert project.cli("run", "--mode", "scripted").out.startswith("PASS  [bold]case  (scripted, ")


def test_the_summary_warns_of_a_skill_with_no_trap(project):
    project.scenario(kind="happy", script=["ok"])
    assert "`notes` has only happy-path scenarios" in project.cli("run", "--mode", "scripted").out
