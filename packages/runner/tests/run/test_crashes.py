from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_runner.run.engine import Engine
from skillprobe_runner.run.sources import ScriptedReplies


def test_the_traceback_of_an_internal_crash_is_stored_without_secrets(project, monkeypatch):
    def broken_step(*arguments):
        raise KeyError("hunter22")

    monkeypatch.setattr(ScriptedReplies, "run", broken_step)
    monkeypatch.setenv("PASSED", "hunter22")
    project.scenario(script=["ok"], pass_env=["PASSED"])
    suite = load_suite([], {"mode": "scripted", "agent": ("api",)}, Project(project.root), Registry())
    with Engine(suite.project, suite.registry, suite.settings, suite.trials) as engine:
        [(trial, result)] = engine.run(suite.trials)
    assert (result.status, result.reason) == ("error", "crash")
    assert suite.project.shown(engine.stored_run.trial_path(trial.id)) in result.message
    assert "in broken_step" in engine.stored_run.trial(trial.id).traceback
    assert b"hunter22" not in project.stored_bytes()
