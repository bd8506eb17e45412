"""A replay asks what caused a difference: the machine, or an edit of the skill."""

import difflib
import re
import shutil
import subprocess

import pytest
import yaml

from support.model import bash, tool
from support.project import KEY, SKILL

NO_KEY = {"ANTHROPIC_API_KEY": None}
NOISY = "#!/bin/sh\necho \"job $(od -An -N6 -tx8 /dev/urandom | tr -d ' ')\"\necho total 510\n"
STALE = "error cassette_stale"


def run_script(request):
    return bash(f"{request.skill_dir}/run.sh")


def record(project, model, script, *turns, checks=(), env=None, flags=(), **keys):
    project.skill(files={"run.sh": script})
    project.scenario(*checks, **keys)
    model.play(run_script, *turns, "ok")
    assert project.run("--mode=record", *flags, env=env).verdict == "pass"
    model.requests.clear()


def replay(project, *flags, **env):
    return project.run("--mode=replay", *flags, env=NO_KEY | env)


def edit(project, old, new, file="run.sh"):
    project.write(f"skills/notes/{file}", (project.root / "skills/notes" / file).read_text().replace(old, new))


def cassette(project):
    return project.root / "cassettes/notes/case/claude.1.yaml"


def git(project, *arguments):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@t.invalid", *arguments], cwd=project.root, check=True
    )


def test_noise_is_drift_while_the_skill_is_unchanged_and_is_measured_after_an_edit(project, model):
    def quote(request):
        job = re.search(r"job (\w+)", request.heard)[1]
        return bash(f"test {job} = $(cut -c5- job) && touch same")

    record(
        project,
        model,
        NOISY.replace('"\necho total', '" | tee job\necho total'),
        quote,
        checks=[{"file_exists": "same"}],
    )
    drifted = replay(project)
    assert (drifted.verdict, drifted.trial["control_runs"]) == ("pass", 0)
    assert re.search(r"-job \w+\n\+job \w+$", drifted.trial["drift"][0]["diff"])
    assert "with drift" in drifted.err
    assert replay(project, "--on-drift=error").verdict == "error drifted"
    edit(project, "echo total", "# The sum.\necho total")
    harmless = replay(project)
    assert (harmless.verdict, harmless.trial["control_runs"] >= 2) == ("pass", True)
    assert "tools acted for real" in harmless.err
    edit(project, "510", "430")
    broken = replay(project)
    assert (broken.verdict, "-total 510\n+total 430" in broken.trial["message"]) == (STALE, True)
    assert "{{@" not in broken.trial["message"]
    assert len(broken.trial["tool_calls"]) == 1


def test_what_breaks_with_the_machine_is_never_the_skills_failure(project, model):
    programs = project.home / "bin"
    programs.mkdir()
    for name in ("called", "checked"):
        shutil.copy("/bin/true", programs / name)
    env, flags = {"PATH": f"{programs}:{project.env['PATH']}"}, ["--confine=off"]
    record(project, model, "#!/bin/sh\ncalled\n", checks=[{"command_succeeds": "checked"}], env=env, flags=flags)
    for edited in (False, True):
        edit(project, "sh\n", "sh\n# Edited.\n" if edited else "sh\n")
        for name in ("called", "checked"):
            shutil.copy("/bin/false", programs / name)
            outcome = replay(project, *flags, TZ="Etc/GMT-5", **env)
            assert (outcome.verdict, "zone was UTC+0000, and is UTC+0500" in outcome.trial["message"]) == (
                "error drifted",
                True,
            )
            shutil.copy("/bin/true", programs / name)


@pytest.mark.parametrize("obstacle", ["forbidden", "passed", "not kept"])
def test_with_no_control_a_difference_is_stale_and_says_why(project, model, obstacle):
    keys = {"forbidden": {"replay": {"controls": False}}, "passed": {"pass_env": "TOKEN"}}.get(obstacle, {})
    record(project, model, NOISY, env={"TOKEN": "made-up-token"}, **keys)
    if obstacle == "not kept":
        shutil.rmtree(project.root / "cassettes/skill.files")
    assert replay(project, TOKEN="made-up-token").verdict == "pass"
    edit(project, "echo total", "# The sum.\necho total")
    outcome = replay(project, TOKEN="made-up-token")
    why = {"forbidden": "forbids controls", "passed": "controls: true", "not kept": "skill.files"}[obstacle]
    assert (outcome.verdict, outcome.trial["control_runs"], why in outcome.trial["message"]) == (STALE, 0, True)
    suggested = yaml.safe_load(outcome.trial["message"].partition("add this to the scenario:\n")[2])
    project.scenario(**keys | {"replay": keys.get("replay", {}) | suggested["replay"]})
    assert replay(project, TOKEN="made-up-token").verdict == "pass"
    edit(project, "# The sum.", "exit 3")
    assert replay(project, TOKEN="made-up-token").verdict == "fail diverged"


def test_an_edit_of_a_file_that_the_model_never_saw_is_a_warning_or_a_failed_check(project, model):
    record(project, model, NOISY.replace("\n", "\nexec > out.txt\n", 1))
    edit(project, "510", "430")
    outcome = replay(project)
    assert (outcome.verdict, "-total 510\n+total 430" in outcome.trial["warnings"][0]) == ("pass", True)
    project.scenario({"files_as_recorded": "out.txt"})
    assert replay(project).verdict == "fail checks"
    assert (project.run("--mode=refresh").verdict, model.requests) == ("pass", [])
    edit(project, "echo total", "# The sum.\necho total")
    assert replay(project).verdict == "pass"
    project.scenario({"file_contains": {"path": "out.txt", "pattern": "job 0\\n"}})
    assert project.cli("report", "--regrade", "--json").verdict == "error unsupported", "the file had drifted"
    project.scenario({"any_of": [{"files_as_recorded": "out.txt"}, {"file_exists": "none"}]}, {"output_contains": "ok"})
    for outcome in (project.run(), project.cli("report", "--regrade", "--json")):
        assert (outcome.verdict, outcome.trial["checks"][0]["status"]) == ("pass", "skip")


def test_refresh_goes_live_at_the_first_difference_and_the_cassette_changes_little(project, model):
    project.skill(files={"run.sh": "#!/bin/sh\necho one\n"})
    project.scenario()
    thinking = {"thinking": "Look first."}
    model.play([thinking, bash("echo $RANDOM")], bash("true"), run_script, bash("true"), "ok")
    project.run("--mode=record")
    before = cassette(project).read_text()
    edit(project, "one", "two")
    model.requests.clear()
    outcome = project.run("--mode=refresh")
    assert (outcome.verdict, [request.step for request in model.requests]) == ("pass", [3, 4])
    assert '"thinking": "Look first."' in model.requests[0].everything
    assert (outcome.trial["origin"], outcome.trial["saved_calls"], outcome.trial["model_calls"]) == ("replay", 3, 2)
    paid, saved = (outcome.trial[part]["cost_usd"] for part in ("usage", "saved_usage"))
    assert paid / 2 == pytest.approx(saved / 3)
    assert paid > 0
    changed = [
        line for line in difflib.ndiff(before.split("\n"), cassette(project).read_text().split("\n")) if line[0] == "+"
    ]
    assert len(changed) <= 6, changed
    assert b"echo one" not in b"".join(path.read_bytes() for path in (project.root / "cassettes/skill.files").iterdir())
    assert replay(project).verdict == "pass"

    edit(project, "two", "three")
    model.requests.clear()
    model.play(bash("true"), run_script, "ok")
    model.play({"status": 400}, when=r"\A(?s:.*)\n\d+\n(?s:.*)three")
    afresh = project.run("--mode=refresh")
    assert (afresh.verdict, afresh.trial["origin"], afresh.trial["model_calls"]) == (
        "pass",
        "live",
        len(model.requests),
    )


def test_refresh_plays_past_noise_to_an_edited_turn_and_runs_no_tool_twice(project, model):
    log, flags = project.home / "log", ["--confine=off"]
    project.scenario(prompt=None, turns=[{"prompt": "/notes one"}, {"prompt": "two"}], replay={"controls": False})
    model.play(bash(f"echo $RANDOM$RANDOM | tee -a {log}"), bash("true"), "ok")
    assert project.run("--mode=record", *flags).verdict == "pass"
    project.scenario(prompt=None, turns=[{"prompt": "/notes one"}, {"prompt": "three"}], replay={"controls": False})
    keyless = project.run("--mode=refresh", *flags, env=NO_KEY)
    assert (keyless.verdict, "turn 2 changed" in keyless.trial["warnings"][0]) == ("error auth", True)
    outcome = project.run("--mode=refresh", *flags)
    assert (outcome.verdict, outcome.trial["saved_calls"], outcome.trial["model_calls"]) == ("pass", 3, 1)
    assert len(log.read_text().split()) == 2


def test_refresh_says_how_to_try_a_recorded_failure_again(project, model):
    project.scenario({"output_contains": "never said"})
    project.run("--mode=record")
    outcome = project.run("--mode=refresh")
    assert (outcome.verdict, "--mode record" in outcome.trial["warnings"][0]) == ("fail checks", True)


def test_a_contributor_with_no_key_can_fix_a_typo(project, model):
    record(project, model, NOISY, lambda request: tool("Read", file_path=f"{request.skill_dir}/SKILL.md"))
    edit(project, "Write the note", "Please\nwrite the note", "SKILL.md")
    stale = replay(project)
    assert (stale.verdict, "+write the note" in stale.trial["message"]) == (STALE, True)
    unverified = replay(project, "--on-stale=warn")
    assert (unverified.verdict, unverified.code, unverified.report["scenarios"][0]["reason"]) == (
        "skip unverified",
        0,
        "unverified",
    )
    for old, new in (("510", "430"), ("echo total 430", "exit 2")):
        edit(project, old, new)
        assert replay(project, "--on-stale=warn").verdict == STALE


def test_what_git_ignores_and_secrets_are_not_kept(project, model):
    git(project, "init", "-q")
    project.write(".gitignore", "dist/\n")
    project.skill(files={"dist/made.txt": "BUILT one", "key.txt": KEY, ".env": "LOCAL=1"})
    record(project, model, "#!/bin/sh\ncat $(dirname $0)/dist/made.txt\n")
    kept = b"".join(path.read_bytes() for path in (project.root / "cassettes/skill.files").iterdir())
    assert [text.encode() in kept for text in (SKILL, "BUILT", KEY, "LOCAL")] == [True, False, False, False]
    edit(project, "one", "two", "dist/made.txt")
    outcome = replay(project)
    assert (outcome.verdict, "git ignores it" in outcome.trial["message"]) == (STALE, True)
