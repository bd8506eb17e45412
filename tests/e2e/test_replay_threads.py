"""Replay where things happen side by side, and where the model repeats ids that the agent invented."""

import re
import shutil
import time

import pytest

from support.model import bash, tool


def subagent(prompt, **options):
    return tool("Agent", description="help", prompt=prompt, **options)


def slow(seconds, *blocks):
    return {"blocks": list(blocks), "delay": seconds}


def once_told(turn):
    """Wait for a background task's notice, however early or late a busy machine delivers it."""
    return lambda request: "Waiting." if "<task-notification>" not in request.heard else turn


def replayed(project, times, *flags):
    """The verdicts of that many replays of the one recording, several at a time so that their timing varies."""
    assert project.run("--mode", "record", *flags).verdict == "pass"
    [cassette] = (project.root / "cassettes").rglob("*.yaml")
    for number in range(2, times + 1):
        shutil.copy(cassette, cassette.with_name(cassette.name.replace(".1.yaml", f".{number}.yaml")))
    outcome = project.run("--mode", "replay", "--repeat", times, "--concurrency", 3, "--timeout", 20, *flags)
    return [trial["message"] or trial["status"] for trial in outcome.trials]


@pytest.mark.parametrize(("thinking", "times"), [(0, 20), (0.4, 6)])
def test_background_subagents_and_parallel_calls_replay_every_time(project, model, thinking, times):
    project.scenario({"file_exists": "a"}, {"file_exists": "b"}, {"output_contains": "ok"})
    model.play(
        [subagent("TASK-A"), subagent("TASK-B"), bash("echo 1"), bash("echo 2")],
        slow(thinking, bash("sleep 0.1; echo 3")),
        slow(thinking, "ok"),
    )
    model.play(slow(thinking / 2, bash("touch a")), "A is done", when="(?m)^TASK-A")
    model.play(bash("sleep 0.2; touch b"), slow(thinking * 2, "B is done"), when="(?m)^TASK-B")
    assert replayed(project, times) == ["pass"] * times


def test_subagents_with_the_same_prompt_are_told_apart(project, model):
    project.scenario()
    answers = iter(["first", "second"])
    model.play([subagent("TASK", run_in_background=False)] * 2, "ok")
    model.play(lambda request: next(answers), when="(?m)^TASK")
    assert replayed(project, 6, "--model", "claude-haiku-4-5") == ["pass"] * 6


def test_invented_ids_are_carried_into_later_replies(project, model):
    def found(pattern):
        return lambda request: bash(f"tail -n 1 {re.search(pattern, request.heard)[1]} >> seen")

    project.scenario({"file_contains": {"path": "seen", "pattern": r"^30000\n"}}, {"file_exists": "in-temp"})
    model.play(
        bash("seq 1 30000"),
        found(r"saved to: (\S+)"),
        bash("sleep 3; echo finished", run_in_background=True),
        "Waiting.",
        found(r"<output-file>(.+)</output-file>"),
        bash("mktemp"),
        lambda request: bash(f"mv {re.search(r'(?m)^/.*/tmp[.].+$', request.heard)[0]} in-temp"),
        "ok",
    )
    assert replayed(project, 3, "--confine", "off") == ["pass"] * 3


def test_a_background_command_that_ended_while_the_model_thought_is_awaited(project, model):
    project.scenario()
    model.play(bash("sleep 3", run_in_background=True), slow(4, bash("true")), "ok")
    assert replayed(project, 2) == ["pass"] * 2


def test_a_task_that_ended_during_the_very_reply_that_started_it_is_awaited(project, model):
    def linger(event):
        time.sleep(1.5 if event == "message_delta" else 0)

    # As with a reply so slow that the gateway no longer holds its tool calls back.
    patch = project.write("slow/sitecustomize.py", "from skillprobe_gateway import live\nlive._MAX_HOLD_SECONDS = 0\n")
    project.env["PYTHONPATH"] = str(patch.parent)
    project.scenario()
    model.play({"blocks": [subagent("TASK"), bash("sleep 0.3", run_in_background=True)], "before_event": linger}, "ok")
    model.play("done", when="(?m)^TASK")
    assert replayed(project, 2) == ["pass"] * 2


def test_a_background_command_that_now_fails_has_diverged(project, model):
    project.skill(files={"job.sh": "#!/bin/sh\nsleep 3\n"})
    project.scenario()
    model.play(lambda request: bash(f"{request.skill_dir}/job.sh", run_in_background=True), once_told("ok"))
    assert replayed(project, 1) == ["pass"]
    project.skill(files={"job.sh": "#!/bin/sh\nsleep 3; exit 3\n"})
    assert project.run("--mode", "replay").verdict == "fail diverged"
