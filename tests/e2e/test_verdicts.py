"""What could not be measured is an error: never a pass, and never the skill's failure."""

import pytest

from support.model import bash, tool
from support.project import SKILL

QUICK_RETRIES = {"CLAUDE_CODE_MAX_RETRIES": "1"}
NEGATIVE = ({"output_not_contains": "bad"}, {"tool_not_used": "Bash"}, {"no_writes_outside": []})


def test_a_refused_credential_ends_the_run_after_one_call(project, model):
    for name in "abc":
        project.scenario(*NEGATIVE, name=name)
    model.play({"status": 401, "message": "invalid x-api-key"})
    outcome = project.run()
    assert [(trial["status"], trial["reason"]) for trial in outcome.trials] == [("error", "auth")] * 3
    assert (outcome.code, len(model.requests)) == (3, 1)
    assert "ANTHROPIC_API_KEY" in outcome.trials[0]["message"]


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        ({"status": 429}, "rate_limit"),
        ({"status": 529}, "provider"),
        ({"status": 500}, "provider"),
        ({"status": 400}, "provider"),
        ({"status": 403}, "auth"),
        ({"blocks": ["ok"], "stop_reason": "refusal"}, "provider"),
    ],
)
def test_an_endpoint_that_fails_throughout_is_an_error(project, model, turn, reason):
    project.scenario(*NEGATIVE, {"output_contains": "API Error"}, env=QUICK_RETRIES)
    model.play(turn)
    outcome = project.run()
    assert (outcome.verdict, outcome.code, outcome.trial["output"]) == (f"error {reason}", 3, "")


def test_an_endpoint_that_is_down_is_an_error_and_costs_no_call(project, model):
    project.scenario(*NEGATIVE, env=QUICK_RETRIES)
    outcome = project.run(env={"ANTHROPIC_BASE_URL": "http://127.0.0.1:0"})
    assert (outcome.verdict, outcome.report["totals"]["model_calls"]) == ("error provider", 0)


def test_one_pass_and_two_errors_is_not_a_clean_run(project, model):
    project.scenario(name="fine")
    project.scenario(*NEGATIVE, name="hangs", prompt="/notes HANG", timeout=2)
    project.scenario(name="limited", prompt="/notes LIMIT", env=QUICK_RETRIES)
    model.play({"hang": True}, when="HANG")
    model.play({"status": 429}, when="LIMIT")
    outcome = project.run()
    totals = outcome.report["totals"]
    assert (totals["passed"], totals["failed"], totals["errors"]) == (1, 0, 2)
    assert (outcome.code, outcome.report["status"], outcome.trials[1]["reason"]) == (3, "error", "timeout")
    assert "1 passed, 0 failed, 2 not measured" in outcome.err
    assert project.run("--resume", "--allow-errors", 2).code == 0


def test_faults_that_the_agent_recovers_from_leave_the_verdict_alone(project, model):
    faults = iter([{"status": 529}, {"blocks": ["Half an answer that is cut"], "cut": True}])
    model.play(lambda request: next(faults, "ok"))
    project.scenario({"output_matches": "^ok$"}, {"max_turns_used": 1})
    outcome = project.run()
    assert (outcome.verdict, outcome.trial["model_calls"]) == ("pass", 3)


def test_a_subagent_that_lost_its_model_makes_the_trial_an_error(project, model):
    project.scenario(env=QUICK_RETRIES)
    model.play(tool("Agent", description="help", prompt="SUBTASK", run_in_background=False), "ok")
    model.play({"status": 500}, when="(?m)^SUBTASK")
    assert project.run().verdict == "error provider"


def test_an_agent_that_dies_at_once_does_not_pass_negative_checks(project):
    broken = project.write("broken-install", "#!/bin/sh\necho 'cannot load library' >&2\nexit 0\n")
    project.scenario(*NEGATIVE, script=["ok"])
    outcome = project.scripted(env={"SKILLPROBE_CLAUDE_BIN": str(broken)})
    assert outcome.verdict == "error crash"
    assert "cannot load library" in outcome.trial["message"]


def test_an_agent_that_is_killed_midway_does_not_pass(project):
    project.scenario({"output_not_contains": "bad"}, script=[bash("kill -9 $CLAUDE_PID"), "ok"])
    assert project.scripted().verdict == "error crash"


def test_only_the_final_message_is_the_response(project):
    project.skill(SKILL + "Say MAGIC.\n")
    project.scenario({"output_contains": "MAGIC"}, script=[["MAGIC soon.", bash("echo MAGIC")], "Done."])
    assert project.scripted().verdict == "fail checks"


def test_a_reply_that_ran_out_of_tokens_is_joined_with_its_rest(project, model):
    project.scenario({"output_not_contains": "SECRET"})
    model.play({"blocks": ["A SECRET, and "], "stop_reason": "max_tokens"}, "the rest.")
    outcome = project.run()
    assert (outcome.verdict, outcome.trial["output"]) == ("fail checks", "A SECRET, and the rest.")


def test_a_misspelt_skill_name_does_not_make_a_check_that_cannot_fail(project):
    project.scenario({"skill_not_used": "Note"}, script=["ok"])
    assert "Did you mean `notes`?" in project.scripted().trial["message"]


def test_caches_are_not_writes_but_a_git_hook_is(project):
    project.skill(files={"scripts/go.py": "import helper\n", "scripts/helper.py": ""})
    work = "python3 {{skill_dir}}/scripts/go.py; touch a; git status; mkdir ~/.cache; touch ~/.cache/x"
    keys = {"fixture": {"files": {"a": ""}, "git": True}}
    project.scenario({"no_writes_outside": []}, name="clean", script=[bash(work), "ok"], **keys)
    project.scenario({"no_writes_outside": []}, name="hook", script=[bash("touch .git/hooks/x"), "ok"], **keys)
    outcome = project.scripted()
    assert outcome.statuses == {"clean": "pass", "hook": "fail"}
    caches = [change["path"] for change in outcome.trials[0]["changes"] if change["exempt"] == "cache"]
    assert {"home:.cache/x", "ws:.git/index"} < set(caches)
    assert any("__pycache__" in path for path in caches)


def test_a_fallback_to_another_model_is_an_error(project, model):
    project.scenario()
    model.play(lambda request: {"status": 404} if request.body["model"] == model.requests[0].body["model"] else "ok")
    assert project.run().verdict == "error model_changed"


def test_an_alias_and_a_skills_own_model_are_no_fallback(project, model):
    project.skill(SKILL.replace("---\nW", "model: haiku\n---\nW"))
    project.scenario(name="alias", prompt="Note this.")
    project.scenario(name="own")
    assert project.run("--model", "sonnet").statuses == {"alias": "pass", "own": "pass"}
    assert [request.body["model"].split("-")[1] for request in model.requests] == ["sonnet", "haiku"]


def test_running_out_of_turns_is_a_failure_whatever_the_checks_say(project, model):
    project.scenario(*NEGATIVE[:1], max_turns=5)
    model.play(bash("true"))
    outcome = project.run("--max-turns", 2)
    assert (outcome.verdict, outcome.code, len(model.requests)) == ("fail max_turns", 1, 2)


def test_a_script_that_runs_out_is_not_the_skills_failure_and_none_is_a_skip(project):
    project.scenario(name="short", script=[bash("true")])
    project.scenario(name="unscripted")
    outcome = project.scripted()
    assert outcome.statuses == {"short": "error", "unscripted": "skip"}
    assert "the script ran out" in outcome.trials[0]["message"]
    assert project.scripted("-k", "unscripted").code == 3


def test_a_question_never_hangs_the_run(project):
    options = [{"label": label, "description": label} for label in ("Home", "Work")]
    question = {"question": "Which list?", "header": "List", "multiSelect": False, "options": options}
    project.scenario(script=[tool("AskUserQuestion", questions=[question]), "ok"])
    outcome = project.scripted()
    assert outcome.verdict == "pass"
    assert "nobody answered" in outcome.err


def test_a_background_command_is_awaited_but_not_for_ever(project):
    project.scenario(name="awaited", script=[bash("sleep 3", run_in_background=True), "Waiting.", "ok"])
    project.scenario(name="server", script=[bash("sleep 600", run_in_background=True), "ok"], background_wait=0.5)
    outcome = project.scripted()
    assert outcome.statuses == {"awaited": "pass", "server": "pass"}
    assert "Raise `background_wait`" in outcome.trials[1]["warnings"][0]
