"""However a trial ends, nothing that the agent started lives on."""

import signal

import pytest

from support.children import Children
from support.model import bash
from support.project import finish, wait_until


@pytest.fixture
def children():
    with Children() as made:
        yield made


def test_no_survivor_at_a_normal_end(project, model, confine, children):
    seen = []
    model.play(bash(children.command), lambda request: seen.append(children.all_alive()) or "ok")
    project.scenario()
    assert project.run(confine).verdict == "pass"
    assert seen == [True]
    assert not children.alive()


def test_no_survivor_at_a_timeout(project, model, children):
    model.play(bash(children.command), {"hang": True})
    project.scenario()
    process = project.start("run", "--json", "--confine=off", "--timeout=10")
    try:
        wait_until(children.all_alive)
    finally:
        outcome = finish(process)
    assert (outcome.code, outcome.verdict) == (3, "error timeout")
    assert not children.alive()


def test_no_survivor_when_skillprobe_is_killed(project, model, confine, children, request):
    model.play(bash(children.command), {"hang": True})
    project.scenario()
    with project.start("run", confine) as process:
        try:
            wait_until(children.all_alive)
        finally:
            process.kill()
    wait_until(lambda: not children.alive(), timeout=10)
    if confine.startswith("--image"):  # The engine removes a container just after its processes have ended.
        wait_until(lambda: not request.getfixturevalue("podman").containers_of(project.tmp), timeout=30)


def test_ctrl_c_keeps_finished_trials_and_resume_runs_the_rest(project, model, confine, children):
    for name in "abc":
        project.scenario(name=name, prompt=f"/notes task-{name}")
    model.play(bash(children.command), {"hang": True}, when="task-b")
    process = project.start("run", "--json", confine)
    try:
        wait_until(children.all_alive)
        process.send_signal(signal.SIGINT)
    finally:
        outcome = finish(process, timeout=30)

    assert outcome.code == 130
    assert [(trial["status"], trial["reason"]) for trial in outcome.trials] == [
        ("pass", None),
        *[("error", "interrupted")] * 2,
    ]
    assert not children.alive()
    assert not list(project.tmp.glob("skillprobe-*"))

    model.requests.clear()
    model.play("ok")
    resumed = project.run(confine, "--resume")
    assert (resumed.code, resumed.statuses) == (0, dict.fromkeys("abc", "pass"))
    assert [[name for name in "abc" if f"task-{name}" in call.heard] for call in model.requests] == [["b"], ["c"]]
