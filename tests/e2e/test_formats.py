"""One case of each other tool's format, unchanged, through the real agent."""

import json
import re

from support.model import bash, text_of, tool
from support.project import SKILL

USE = tool("Skill", skill="notes")
JUDGE = "final response|the user's prompt"


def judging(verdict="pass"):
    def reply(request):
        count = int(re.search(r"(\d+) in all", text_of(request.body["system"]))[1])
        votes = [{"criterion": number + 1, "evidence": "seen", "verdict": verdict} for number in range(count)]
        return json.dumps({"verdicts": votes})

    return reply


def statuses(trial):
    return [(check["type"], check["status"]) for check in trial["checks"]]


def test_cases_json_installs_under_the_eval_name_and_has_no_turn_cap(project, model):
    project.write("plugins/kit/skills/01-notes/SKILL.md", SKILL)
    project.write("plugins/kit/hooks/start.txt", "HOOK")
    expect = {"fileContains": {"out.md": ["name: xnotes", "hook"]}, "filesUnchanged": ["in.md"], "repeat": True}
    expect |= {"stdoutContains": ["SAVED"], "judge": "It is polite."}
    case = {"skill": "01-notes", "plugin": "kit", "evalName": "xnotes", "name": "saves", "prompt": "/{{SKILL}} milk"}
    path = project.write("eval/cases.json", json.dumps([case | {"setup": {"files": {"in.md": ""}}, "expect": expect}]))
    copy = "test -f out.md || cat ~/.claude/skills/xnotes/{SKILL.md,hooks/start.txt} > out.md"
    model.play(bash(copy), *[tool("Glob", pattern="*")] * 8, "Saved.")
    outcome = project.run(path, "-k", "01-notes")
    assert (outcome.verdict, outcome.code) == ("pass", 0), outcome.text
    assert statuses(outcome.trial)[-2:] == [("repeat", "pass"), ("judge", "skip")]


def test_an_expectations_file_is_one_call_with_no_tools_unless_an_agent_is_named(project, model):
    test = "prompt: Note the milk\ncontext: It is Monday.\nexpectations: [Confirms it, Is short]\n"
    project.skill(files={"tests/milk.yml": test, "references/style.md": "BE BRIEF"})
    model.play("Noted.")
    model.play(judging(), when=JUDGE)
    assert project.run("skills").verdict == "pass"
    asked, judged = model.requests
    assert (asked.heard, asked.body.get("tools")) == ("Note the milk\n\nIt is Monday.", None)
    assert "BE BRIEF" in asked.everything
    assert "Monday" not in judged.everything
    model.play(judging("fail"), when=JUDGE)
    assert project.run("skills", "--agent", "claude").verdict == "fail checks"
    assert model.requests[2].body["tools"]


def test_a_trigger_set_runs_and_regrades_against_the_skill_that_is_named(project, model):
    project.skill()
    project.skill(name="other")
    queries = [{"query": "Note this", "should_trigger": True}, {"query": "Say hello", "should_trigger": False}]
    path = project.write("sets/trigger-eval.json", json.dumps(queries))
    model.play(USE, when="Note this")
    assert project.run(path).code == 2
    passed = {"Note this": "pass", "Say hello": "pass"}
    assert project.run(path, "--skill", "skills/notes").statuses == passed
    assert project.cli("report", "--regrade", "--json").statuses == passed


def test_evals_json_gets_its_inputs_but_not_its_answers(project, model):
    case = {"id": 0, "prompt": "Note what list.txt says", "files": ["evals/files/list.txt"], "expected_skill": "notes"}
    case["assertions"] = ["SECRET ANSWER", {"type": "contains", "value": "Noted"}]
    files = {"evals/evals.json": json.dumps({"evals": [case]}), "evals/files/list.txt": "OAT MILK"}
    project.skill(files=files | {"evals/key.md": "SECRET ANSWER"})
    model.play(USE, bash("cat list.txt > notes.md; grep -r ANSWER ~/.claude/skills"), "Noted.")
    model.play(judging(), when=JUDGE)
    outcome = project.run("skills")
    assert statuses(outcome.trial) == [("skill_used", "pass"), ("output_contains", "pass"), ("judge", "pass")]
    *agent, judge = model.requests
    assert "SECRET" not in agent[-1].everything
    assert "+OAT MILK" in judge.heard


def test_a_plugin_eval_case_is_weighted_and_scaffolded_only_on_request(project, model):
    project.skill()
    project.write(".claude-plugin/plugin.json", '{"name": "kit"}')
    parts = {
        "prompt.md": "---\nruns: 1\nallowed_tools: [Bash]\n---\nNote the seed",
        "case.yaml": "context: {scaffold_script: seed.sh}",
        "seed.sh": 'cp "$(dirname "$0")/seed.txt" .\r\n',
        "seed.txt": "SEED",
        "graders/a.md": "---\ntype: tool_used\ntool: Skill\ninput_match: kit:notes\n---\n",
        "graders/b.md": "---\ntype: regex\ntarget: {source: file, path: notes.md}\n---\n^SEED$",
        "graders/c.md": "---\ntype: file_exists\npath: seed.txt\n---\n",
        "graders/d.md": "---\ntype: llm\nweight: 2\n---\nSECRET RUBRIC",
    }
    for name, text in parts.items():
        project.write(f"evals/group/seed/{name}", text)
    unasked = project.run("evals")
    assert (unasked.verdict, model.requests) == ("skip", [])
    assert "--scaffold" in unasked.trial["message"]
    model.play(tool("Skill", skill="kit:notes"), bash("cp seed.txt notes.md; grep -r RUBRIC ~ --include=*.md"), "Done.")
    model.play(judging(), when=JUDGE)
    outcome = project.run("evals", "--scaffold", "--min-score", 0.8)
    assert [status for _, status in statuses(outcome.trial)] == ["pass", "pass", "fail", "pass"], outcome.text
    assert (outcome.verdict, outcome.trial["score"]) == ("pass", 0.8)
    assert ["SECRET" in request.everything for request in model.requests] == [False] * 3 + [True] * 3
