"""When a recording holds. All cassettes here come from a stand-in model."""

import json
import re
import shutil
import sys

import pytest

from support.model import bash, tool
from support.project import KEY, SKILL

NO_KEY = {"ANTHROPIC_API_KEY": None}
COUNT = "#!/bin/sh\nwc -l < list.txt\n"
FILES = {"count.sh": COUNT, "references/style.md": "Wait 1.5 s between notes.\n", "references/unread.md": "Unread.\n"}
CHECKS = ({"file_contains": {"path": "notes.md", "pattern": "milk"}}, {"output_contains": "ok"})
KEYS = {"prompt": "Note milk.", "fixture": {"files": {"list.txt": "a\nb\n"}}}


def cassettes(project):
    return sorted((project.root / "cassettes").rglob("*.yaml"))


def replay(project, *flags, **env):
    return project.run("--mode", "replay", *flags, env=NO_KEY | env)


def set_up(project, model):
    project.skill(files=FILES)
    project.scenario(*CHECKS, **KEYS)
    model.play(
        [{"thinking": "A THOUGHT"}, tool("Skill", skill="notes")],
        lambda request: tool("Read", file_path=f"{request.skill_dir}/references/style.md"),
        lambda request: [bash(f"{request.skill_dir}/count.sh"), bash("ls -la; date; pwd; git --version >/dev/null")],
        lambda request: tool("Write", file_path=f"{request.workdir}/notes.md", content="milk\r\n\t🎉 {{workdir}}\n"),
        "ok",
    )


@pytest.fixture
def recorded(project, model):
    set_up(project, model)
    assert project.run("--mode", "record").verdict == "pass"
    model.requests.clear()
    return project


@pytest.mark.parametrize(
    ("variable", "recording", "replaying", "flags"),
    [
        ("ANTHROPIC_API_KEY", "on", "off", []),
        ("CLAUDE_CODE_OAUTH_TOKEN", "off", "on", []),
        ("ANTHROPIC_AUTH_TOKEN", "off", "off", ["--model", "claude-haiku-4-5"]),
    ],
)
def test_it_replays_elsewhere_with_no_key_and_no_call(
    project, model, confinable, variable, recording, replaying, flags
):
    set_up(project, model)
    live = project.run(
        "--mode=record", f"--confine={recording}", *flags, env=NO_KEY | {variable: KEY, "TZ": "Etc/GMT+12"}
    )
    [cassette] = cassettes(project)
    text = cassette.read_text()
    assert len(text.encode()) < 20_000
    assert "thinking: A THOUGHT" in text
    for private in (KEY, str(project.root.parent), sys.prefix, "dummy-", "You are", "127.0.0.1"):
        assert private not in text
    model.requests.clear()
    project.root = project.root.rename(project.root.with_name("moved elsewhere"))
    outcome = replay(project, f"--confine={replaying}", *flags, TZ="Etc/GMT-14")
    assert (outcome.verdict, outcome.trial["origin"], model.requests) == ("pass", "replay", [])
    assert outcome.trial["model"] == live.trial["model"]
    assert outcome.trial["tool_calls"][-1]["input"]["content"] == "milk\r\n\t🎉 {{workdir}}\n"
    totals = outcome.report["totals"]
    assert (totals["model_calls"], totals["usage"]["cost_usd"], totals["saved_calls"]) == (0, 0, 5)
    assert totals["saved_usage"] == live.report["totals"]["usage"]
    assert "Replay saved 5 calls" in outcome.err


def edit(name, text):
    return lambda project: project.write(f"skills/notes/{name}", text)


def rewrite(*checks, **keys):
    return lambda project: project.scenario(*(checks or CHECKS), **(KEYS | keys))


STALE, DIVERGED = "error cassette_stale", "fail diverged"
RULE = [
    (rewrite(prompt="Note milk!"), STALE, "the prompt changed"),
    (rewrite(fixture={"files": {"list.txt": "a\nc\n"}}), STALE, "the fixture file ws:list.txt changed"),
    (rewrite(model="haiku"), STALE, "the model changed"),
    (rewrite(env={"A": "1"}), STALE, "`env` was added"),
    (rewrite(tools={"deny": "WebFetch"}), STALE, "`tools.deny` was added"),
    (edit("SKILL.md", SKILL.replace("Keeps", "Saves")), STALE, "the description of notes changed"),
    (edit("SKILL.md", SKILL + "Be brief.\n"), STALE, "the SKILL.md of notes changed"),
    (edit("SKILL.md", SKILL.replace("---\nW", "allowed-tools: Bash\n---\nW")), STALE, "the SKILL.md of notes"),
    (edit("references/style.md", "Wait 2.5 s between notes.\n"), STALE, "+1\tWait 2.5 s"),
    (edit("count.sh", "#!/bin/sh\necho 3\n"), STALE, "-2\n+3"),
    (edit("count.sh", "#!/bin/sh\nmissing-command | tee\n"), STALE, "missing-command"),
    (edit("count.sh", "#!/bin/sh\necho broken; exit 2\n"), DIVERGED, "broken"),
    (
        lambda project: (edit("SKILL.md", SKILL + "More.")(project), edit("count.sh", "#!/bin/sh\nexit 2")(project)),
        STALE,
        "",
    ),
    (edit("count.sh", "#!/bin/sh\ngrep -c . list.txt\n"), "pass", ""),
    (edit("references/unread.md", "Edited.\n"), "pass", ""),
    (edit("SKILL.md", SKILL.replace("\n", "\r\n")), "pass", ""),
    (rewrite({"file_exists": "notes.md"}), "pass", ""),
    (rewrite({"file_exists": "other.md"}), "fail checks", ""),
    (edit("count.sh", f"{COUNT}touch ~/.claude/skills/extra\n"), "pass", ""),
    (rewrite(max_turns=2), "fail max_turns", ""),
]


def test_every_branch_of_the_rule(recorded, model):
    seen = []
    for change, _, said in RULE:
        recorded.skill(files=FILES)
        rewrite()(recorded)
        change(recorded)
        outcome = replay(recorded)
        seen.append((outcome.verdict, said if said in outcome.trial["message"] else outcome.trial["message"]))
    assert seen == [(verdict, said) for _, verdict, said in RULE]
    assert model.requests == []


def test_checks_see_what_the_scripts_really_did_this_time(recorded):
    edit("count.sh", f"{COUNT}touch ~/.claude/skills/extra\n")(recorded)
    rewrite({"no_writes_outside": "ws:"})(recorded)
    assert replay(recorded).trial["checks"][0]["found"] == "added home:.claude/skills/extra"


def test_an_unloaded_rivals_body_may_change_but_not_its_description(project, model):
    project.skill()
    project.skill(SKILL.replace("notes", "diary"), name="diary")
    project.scenario(rivals="skills/diary")
    project.run("--mode", "record")
    project.skill(SKILL.replace("notes", "diary") + "More.\n", name="diary")
    assert replay(project).verdict == "pass"
    project.skill(SKILL.replace("notes", "diary").replace("Keeps", "Hides"), name="diary")
    assert "the description of diary changed" in replay(project).trial["message"]


def test_a_long_skill_is_not_copied_but_what_it_runs_at_load_is_compared(project, model):
    body = "".join(f"Rule {number}: be kind to the user's notes.\n" for number in range(800))
    project.skill(f"{SKILL}{body}State: !`cat ${{CLAUDE_SKILL_DIR}}/state.txt`\n{body}", files={"state.txt": "calm"})
    project.scenario()
    project.run("--mode", "record")
    assert cassettes(project)[0].stat().st_size < 3000
    assert replay(project).verdict == "pass"
    edit("state.txt", "stormy")(project)
    assert "+State: stormy" in replay(project).trial["message"]


@pytest.mark.parametrize("flags", [[], ["--model", "claude-haiku-4-5"]])
def test_what_a_hook_tells_the_model_is_compared(project, model, flags):
    hook = {"type": "command", "command": "cat ~/.claude/skills/notes/said.txt"}
    settings = json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    project.skill(files={"said.txt": "First.\n\nBe calm."})
    project.scenario(fixture={"files": {".claude/settings.json": settings}})
    project.run("--mode", "record", *flags)
    assert replay(project, *flags).verdict == "pass"
    edit("said.txt", "First.\n\nBe wild.")(project)
    assert "+Be wild." in replay(project, *flags).trial["message"]


def test_a_passed_secret_is_not_recorded_and_may_differ_on_replay(project, model):
    project.scenario({"file_contains": {"path": "seen", "pattern": "^second-secret$"}}, pass_env="TOKEN")
    model.play(bash("env | grep -E 'TOKEN=first|TOKEN=second|ANTHROPIC'"), bash("printf first-secret > seen"), "ok")
    project.run("--mode", "record", env={"TOKEN": "first-secret"})
    assert b"first-secret" not in project.stored_bytes()
    assert replay(project, TOKEN="second-secret").verdict == "pass"


def test_a_new_agent_version_replays_with_a_note(recorded):
    [cassette] = cassettes(recorded)
    cassette.write_text(re.sub(r"agent_version: .*", "agent_version: 2.0.1", cassette.read_text()))
    outcome = replay(recorded)
    assert outcome.verdict == "pass"
    assert "recorded with claude 2.0.1" in outcome.err


def test_a_cassette_that_cannot_be_used_says_why(recorded):
    [cassette] = cassettes(recorded)
    whole = cassette.read_text()
    for text, verdict, said in [
        (whole[: whole.rindex("- heard:")], STALE, "it is truncated"),
        (whole.replace("cassette_version: 2", "cassette_version: 3"), "error unsupported", "Upgrade skillprobe"),
        (whole.replace("calls:", "<<<<<<< HEAD\ncalls:"), STALE, "is damaged"),
        ("\ufeff" + whole.replace("\n", "\r\n"), "pass", ""),
    ]:
        cassette.write_bytes(text.encode())
        outcome = replay(recorded)
        assert (outcome.verdict, said in outcome.trial["message"]) == (verdict, True)
    shutil.rmtree(recorded.root / "cassettes")
    assert (replay(recorded).verdict, replay(recorded).code) == ("error cassette_missing", 3)


def test_only_a_measured_trial_is_recorded_and_each_repeat_by_itself(project, model):
    project.scenario(env={"CLAUDE_CODE_MAX_RETRIES": "0"})
    answers = iter(["ok", "no"])
    model.play(lambda request: next(answers, {"status": 500}))
    project.run("--mode", "record", "--repeat", 3)
    assert [path.name for path in cassettes(project)] == ["claude.1.yaml", "claude.2.yaml"]
    assert [trial["reason"] for trial in replay(project, "--repeat", 3).trials] == [None, "checks", "cassette_missing"]


def test_refresh_pays_only_for_what_changed_and_prunes_only_what_is_gone(project, model):
    project.skill(files={"say.sh": "#!/bin/sh\necho one\n"})
    for name in ("same", "edited", "gone"):
        project.scenario(name=name)
    project.scenario(name="script", prompt="/notes RUN")
    model.play(lambda request: bash(f"{request.skill_dir}/say.sh"), "ok", when="RUN")
    project.run("--mode", "refresh")
    project.scenario(name="edited", prompt="/notes buy bread")
    edit("say.sh", "#!/bin/sh\necho two\n")(project)
    (project.root / "scenarios" / "gone.yaml").unlink()
    model.requests.clear()
    outcome = project.run("--mode", "refresh")
    assert [trial["origin"] for trial in outcome.trials] == ["live", "replay", "replay"]
    assert (outcome.code, len(model.requests), outcome.report["totals"]["saved_calls"]) == (0, 2, 2)
    assert outcome.report["unused_cassettes"] == ["cassettes/notes/gone/claude.1.yaml"]
    assert len(cassettes(project)) == 4
    assert project.run("--mode", "refresh", "--prune", "scenarios/same.yaml", env=NO_KEY).code == 0
    assert [path.parent.name for path in cassettes(project)] == ["edited", "same", "script"]
    assert replay(project).code == 0
