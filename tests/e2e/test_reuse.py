"""Stored results are used again only while they stand, and a paid failure is never forgotten."""

import json

from support.model import bash

API = ("--agent", "api", "--baseline", "none")


def regraded(project):
    return project.cli("report", "--regrade", "--json")


def test_regrading_compares_all_that_bears_on_the_evidence(project):
    project.skill(files={"scripts/run.sh": "echo 1", "unread.txt": "1"})
    project.write("bin/verify", "#!/bin/sh\n")
    project.env["PATH"] = f"{project.root / 'bin'}:{project.env['PATH']}"
    answers = [{"args": "pr", "stdout": "1"}, {"args": "issue", "stdout": "2"}]
    base = {"script": [bash("gh pr; sh {{skill_dir}}/scripts/run.sh"), "ok"], "stubs": {"commands": {"gh": answers}}}
    project.scenario({"command_succeeds": "verify"}, **base)
    assert project.scripted("--timeout", 100, "--confine", "off").verdict == "pass"

    def verdict(**keys):
        project.scenario({"command_succeeds": "verify"}, **(base | keys))
        outcome = regraded(project)
        return outcome.trial["message"] if outcome.trial["reason"] == "unsupported" else outcome.verdict

    assert verdict(stubs={"commands": {"gh": [answers[0], {"stdout": "3"}]}}, max_turns=5, timeout=0.001) == "pass"
    assert "the stub command `aws` was added" in verdict(stubs={"commands": {"gh": answers, "aws": answers}})
    assert "`env` was added, `tools.deny` was added" in verdict(env={"A": "1"}, tools={"deny": "Bash"})
    assert "the model changed" in verdict(model="other")
    assert "`max_turns` changed" in verdict(max_turns=1)
    project.write("bin/verify", "#!/bin/sh\nexit 1\n")
    assert "needs the trial's workdir" in verdict()

    project.write("skills/notes/unread.txt", "2")
    project.scenario(**base)
    assert regraded(project).verdict == (
        "pass" if project.cli("report", "--json").trial["opened_files"] else "error unsupported"
    )
    project.write("skills/notes/scripts/run.sh", "exit 1")
    assert "skill/notes/scripts/run.sh changed" in verdict()


def test_a_new_check_sees_a_link_as_the_run_did_and_never_a_redacted_call(project):
    project.env["MY_TOKEN"] = "tok-9fQ2xLm7Vb4Z"
    work = bash("ln -s /bin/sh python; gh auth $MY_TOKEN")
    keys = {"script": [work, "ok"], "pass_env": ["MY_TOKEN"], "stubs": {"commands": {"gh": [{"stdout": "1"}]}}}
    project.scenario(**keys)
    assert project.scripted().verdict == "pass"
    project.scenario({"file_absent": "**/*.tmp"}, {"stub_not_called": {"name": "gh", "args": "auth tok-*"}}, **keys)
    assert [check["status"] for check in regraded(project).trial["checks"]] == ["pass", "error"]


def test_an_unmeasured_trial_stays_unmeasured_and_a_stand_in_fails_nothing(project, model):
    model.play("ok")
    project.scenario({"command_succeeds": 'test "$TOKEN" = made-up-value'}, name="needs", pass_env="TOKEN")
    project.scenario(name="spare", pass_env="TOKEN")
    assert project.run("--mode", "record", env={"TOKEN": "made-up-value"}).code == 0
    assert project.run("--mode", "replay").statuses == {"needs": "error", "spare": "pass"}
    assert regraded(project).statuses == {"needs": "error", "spare": "pass"}
    project.scenario({"output_contains": "absent"}, name="spare", pass_env="TOKEN")
    assert regraded(project).statuses == {"needs": "error", "spare": "error"}


def test_regrading_takes_todays_gate_unless_a_flag_set_it(project, model):
    model.play("ok")
    project.scenario({"output_contains": "ok"}, {"output_contains": "absent"})
    assert project.run(*API).verdict == "fail checks"
    project.write("skillprobe.config.json", json.dumps({"min_score": 0.5}))
    assert regraded(project).verdict == "pass"
    assert project.run(*API, "--min-score", 0.9).verdict == regraded(project).verdict == "fail checks"


def test_resuming_a_part_leaves_the_rest_of_the_run_as_it_was(project, model):
    model.play("ok")
    project.scenario(name="a")
    project.scenario({"output_contains": "absent"}, name="b")
    assert project.run(*API).code == 1
    assert project.run(*API, "--tag", "none", "--allow-empty").code == 0
    part = project.run(*API, "--resume", "scenarios/a.yaml")
    assert (part.code, part.statuses, "1 did not pass" in part.report["warnings"][-1]) == (0, {"a": "pass"}, True)
    for flags in (["--json"], ["--json", "--regrade"]):
        assert project.cli("report", part.report["run_id"], *flags).statuses == {"a": "pass", "b": "fail"}
    assert project.run(*API, "--resume", "--last-failed").statuses == {"b": "fail"}
    assert len(model.requests) == 2


def test_a_killed_runs_failure_counts_until_a_later_run_passes(project, model):
    def failed_last():
        return len(project.run(*API, "--last-failed", "--allow-empty", "--dry-run").report["trials"])

    model.play("ok")
    project.scenario(name="a")
    project.scenario({"output_contains": "absent"}, name="b")
    run_id = project.run(*API).report["run_id"]
    (project.root / ".skillprobe/runs" / run_id / "report.json").unlink()
    assert project.run(*API, "--resume", "scenarios/a.yaml").code == 0
    assert failed_last() == 1
    project.scenario(name="b")
    assert (project.run(*API, "--last-failed").statuses, failed_last()) == ({"b": "pass"}, 0)


def test_only_a_paid_pass_with_the_same_model_clears_a_paid_failure(project, model):
    def failed_last():
        return len(project.run(*API, "--last-failed", "--allow-empty", "--dry-run").report["trials"])

    project.scenario(script=["ok"])
    model.play("ok")
    assert project.run(*API, "--mode", "record").code == 0
    model.play("no")
    assert project.run(*API).code == 1
    model.play("ok")
    for mode in ("scripted", "replay", "refresh"):
        assert project.run(*API, "--mode", mode, "--keep-runs", 1).code == 0
    assert project.run(*API, "--model", "other").code == 0
    assert failed_last() == 1
    assert project.run(*API).code == 0
    assert failed_last() == 0


def test_an_edit_of_a_plugins_check_is_never_resumed_past(project):
    code = (
        "from skillprobe_schema import Check, Verdict, hookimpl\n"
        "class Mine(Check, frozen=True):\n"
        "    type = 'mine'\n"
        "    def evaluate(self, context): return Verdict({}, 'anything')\n"
        "skillprobe_checks = hookimpl(lambda: [Mine])\n"
    )
    project.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    project.write("site/mine-1.dist-info/entry_points.txt", "[skillprobe]\nmine = mine\n")
    project.env["PYTHONPATH"] = str(project.root / "site")
    project.scenario("mine", script=["ok"])
    outcomes = []
    for passes in (True, True, False):
        project.write("site/mine.py", code.format(passes))
        outcomes.append(project.scripted(*API, "--resume").trial)
    assert [(trial["status"], trial["resumed"]) for trial in outcomes] == [
        ("pass", False),
        ("pass", True),
        ("fail", False),
    ]
