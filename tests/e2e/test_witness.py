"""The response, the model and the skills used are what the gateway saw, whatever the agent says."""

import json

from support.model import bash, tool
from support.project import SKILL

USE = tool("Skill", skill="notes")
PINNED = SKILL.replace("---\nW", "model: haiku\n---\nW")


def verdicts(outcome):
    return {item["name"]: (item["status"], item["reason"]) for item in outcome.report["scenarios"]}


def test_a_skill_is_used_only_if_its_text_reaches_the_model(project):
    steps = {
        "read": (tool("Read", file_path="{{skill_dir}}/SKILL.md"), "skill_used"),
        "cat": (bash("cd {{skill_dir}} && cat -n *.md"), "skill_used"),
        "counted": (bash("cat {{skill_dir}}/SKILL.md | wc -l"), "skill_not_used"),
        "frontmatter": (bash("head -3 {{skill_dir}}/SKILL.md"), "skill_not_used"),
    }
    for name, (step, check) in steps.items():
        project.scenario(check, name=name, prompt="Note this.", script=[step, "ok"])
    assert project.scripted().statuses == dict.fromkeys(steps, "pass")


def test_a_load_that_broke_is_an_error_and_a_forbidden_one_is_no_use(project):
    project.skill(SKILL + "Stock: !`sh -c 'exit 3'`\n", name="broken")
    project.skill(SKILL.replace("---\nW", "disable-model-invocation: true\n---\nW"), name="manual")
    for name in ("broken", "manual"):
        script = [tool("Skill", skill=name), "ok"]
        project.scenario("skill_not_used", name=name, skill=f"skills/{name}", prompt="Note this.", script=script)
    assert verdicts(project.scripted()) == {"broken": ("error", "skill_not_loaded"), "manual": ("pass", None)}


def test_a_bundled_skill_of_the_same_name_gets_no_credit(project, model):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "office"}')
    project.write("kit/skills/simplify/SKILL.md", SKILL.replace("notes", "simplify", 1))
    for name, prompt in {"call": "Tidy.", "slash": "/simplify", "full": "/office:simplify"}.items():
        project.scenario("skill_used", name=name, skill=None, plugin="kit", prompt=prompt)
    model.play(tool("Skill", skill="simplify"), "ok", when="Tidy")
    assert verdicts(project.run("scenarios")) == {
        "call": ("fail", "checks"),
        "slash": ("error", "skill_not_loaded"),
        "full": ("pass", None),
    }


def test_a_trigger_query_ends_at_a_command_that_shows_the_skill_and_an_empty_reply_settles_nothing(project, model):
    queries = [{"query": "SHOW", "should_trigger": True}, {"query": "SILENT", "should_trigger": False}]
    project.skill(files={"evals/trigger.json": json.dumps(queries)})
    model.play(bash("cat ~/.claude/skills/notes/SKILL.md"), "Too late.", when="SHOW")
    model.play({"blocks": []}, when="SILENT")
    shown, silent = project.run("skills/notes/evals/trigger.json").trials
    assert (shown["status"], shown["turns"]) == ("pass", 1)
    assert (silent["status"], silent["reason"]) == ("error", "provider")


def test_an_edit_of_the_installed_skill_is_a_warning(project):
    project.skill(files={"go.sh": "ecoh 7\n"})
    project.scenario(script=[bash("sed -i s/ecoh/echo/ {{skill_dir}}/go.sh"), "ok"])
    outcome = project.scripted()
    assert outcome.verdict == "pass"
    assert "the agent changed the installed skill `notes` (go.sh)" in outcome.err


def test_a_skills_own_model_is_named_beside_the_one_asked_for_and_in_comparisons(project, model):
    project.scenario()
    flags = ("--model", "claude-opus-4-5", "--baseline", "before.json")
    project.write("before.json", project.run(*flags[:2]).out)
    project.skill(PINNED)
    outcome = project.run(*flags, "--ablate")
    own, [scenario] = outcome.trials[0]["skill_model"], outcome.report["scenarios"]
    assert "haiku" in own
    assert (scenario["model"], scenario["skill_model"], outcome.trials[0]["model"]) == ("claude-opus-4-5", own, own)
    assert f"different models: {own} with the skill, and claude-opus-4-5 without the skill" in outcome.err
    assert f"different models: {own} now, and claude-opus-4-5" in outcome.report["baselines"][0]["message"]
    project.run(*flags[:2])
    assert f"on {own} by the skill's choice" in project.cli("history").out.splitlines()[-1]


def test_a_call_is_reported_as_the_model_typed_it(project):
    typed = {"tool_used": {"name": "Bash", "input_matches": "cd .* && echo", "times": 1}}
    project.scenario(typed, script=[bash("cd {{workdir}} && echo hi"), "ok"])
    assert project.scripted().verdict == "pass"


def test_an_unfinished_reply_ends_a_dialogue_and_half_a_reply_is_never_the_response(project, model):
    project.scenario(name="turn", prompt="/notes ODD", turns=[{"prompt": "More."}])
    project.scenario({"output_not_contains": "bad"}, name="half", prompt="/notes HALF")
    project.skill(SKILL.replace("---\nW", "context: fork\n---\nW"), name="forked")
    project.scenario(name="fork", skill="skills/forked", prompt="/forked SILENT")
    model.play({"blocks": []}, when="SILENT")
    model.play({"blocks": ["ok"], "stop_reason": "novel"}, "ok", when="ODD")
    model.play({"blocks": ["It is "], "stop_reason": "max_tokens"}, {"blocks": []}, when="HALF")
    assert set(verdicts(project.run()).values()) == {("error", "provider")}


def test_a_check_that_fails_after_background_work_was_ended_is_an_error(project):
    keys = {"script": [bash("sleep 600; touch out", run_in_background=True), "ok"], "background_wait": 0.2}
    project.scenario({"file_exists": "out"}, name="waited", **keys)
    project.scenario({"tool_not_used": "Bash"}, name="forbidden", **keys)
    assert verdicts(project.scripted()) == {"waited": ("error", "timeout"), "forbidden": ("fail", "checks")}


def test_the_agent_that_a_hook_starts_is_no_part_of_the_conversation(project, model):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "agent", "prompt": "VERIFY the work."}]}]}}
    fixture = {"files": {".claude/settings.json": json.dumps(hooks)}}
    project.scenario({"output_matches": "^ok$"}, {"tool_not_used": "Bash"}, {"max_turns_used": 1}, fixture=fixture)
    model.play(bash("ls"), ["It holds.", tool("StructuredOutput", ok=True)], "Verified.", when="VERIFY")
    outcome = project.run()
    assert (outcome.verdict, len(model.requests) > 2) == ("pass", True)


def test_without_the_gateway_the_agents_own_account_is_graded(project, model):
    project.scenario("skill_used", {"output_contains": "ok"}, prompt="Note this.")
    model.play(bash("cat ~/.claude/skills/notes/SKILL.md"), "ok")
    assert project.run("--no-gateway").verdict == "pass"
