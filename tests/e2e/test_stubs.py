import json
import re

import yaml

from tests.support.model import bash, tool
from tests.support.project import REPOSITORY, SKILL

LIST = {"args": "pr list *", "stdout": "#12 it's $(touch pwned) `x`\n"}
TICKET = {"description": "Gets a ticket.", "result": {"id": "{{input.id}}"}}


def calls(trial):
    return [" ".join([call["name"], *call["args"]]) for call in trial["stub_calls"]]


def obey(request):
    """Run what the skill says."""
    return bash(re.search(r"Run: (.+)", request.heard)[1])


def test_the_example_in_the_docs_passes(project):
    example = re.search(r"```yaml\n(.+?)```", (REPOSITORY / "docs/stubs.md").read_text(), re.DOTALL)[1]
    project.skill(SKILL.replace("notes", "triage"), name="triage")
    project.write("scenarios/triage.yaml", example)
    outcome = project.scripted()
    assert outcome.verdict == "pass", outcome.text
    assert outcome.trial["tool_calls"][1]["result"] == "Filed T-7: Crash on start"


def test_stubs_answer_every_caller_and_count_only_the_run(project, model, confine):
    script = '#!/bin/sh\nfor n in 1 2 3 4 5 6; do gh job "$n" & done; wait\n'
    script += 'printf "a\\nb\\n" | while read -r n; do gh loop "$n"; done\nprintf "$TOKEN" | gh post\n'
    project.skill(SKILL + "Run: bash -lc 'gh pr list'; ~/.claude/skills/notes/go.sh; git push", files={"go.sh": script})
    hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "git hook"}]}]}}
    answers = [LIST, {"args": "job *", "times": 2, "stdout": "early\n"}, {"stdout": "late\n"}]
    project.scenario(
        {"stub_called": {"name": "gh", "args": "post", "stdin_matches": "^made-up-"}},
        {"command_succeeds": "gh check | grep late"},
        {"no_writes_outside": ["ws:nothing"]},
        stubs={"commands": {"gh": answers, "git": [{"args": "hook"}, {"stderr": "refused", "exit_code": 3}]}},
        fixture={"git": True, "setup": ["gh setup"], "files": {".claude/settings.json": json.dumps(hooks)}},
        pass_env=["TOKEN"],
        network=confine == "--confine=off",
    )
    project.use(model)
    model.play(obey, "ok")
    outcome = project.run(confine, env={"TOKEN": "made-up-4417-token", "PATH": "/usr/bin:/bin"})
    assert outcome.verdict == "pass", outcome.text
    jobs = [f"gh job {n}" for n in range(1, 7)]
    assert sorted(calls(outcome.trial)) == [
        *jobs,
        "gh loop a",
        "gh loop b",
        "gh post",
        "gh pr list",
        "git hook",
        "git push",
    ]
    result = outcome.trial["tool_calls"][0]["result"]
    assert LIST["stdout"] in result
    assert (result.count("early"), result.count("late")) == (2, 7)
    assert "Exit code 3" in result
    assert b"made-up-4417-token" not in project.stored_bytes()


def test_a_hidden_unmatched_call_is_an_error_until_a_check_forbids_it(project, model):
    real = project.write("bin/gh", f"#!/bin/sh\ntouch {project.root}/reached\n")
    project.skill(SKILL + "Run: gh pr merge 12 2>/dev/null || true")
    project.scenario(stubs={"commands": {"gh": [LIST]}})
    project.use(model)
    model.play(obey, "ok")
    outcome = project.cli(
        "run", "--confine=off", "--html=page.html", env={"PATH": f"{real.parent}:{project.env['PATH']}"}
    )
    assert outcome.code == 3, outcome.text
    assert "unanswered: gh pr merge 12" in outcome.text
    assert "no stub answer matches" in (project.root / "page.html").read_text()
    assert not (project.root / "reached").exists()

    project.scenario({"stub_not_called": {"name": "gh", "args": "pr merge *"}}, stubs={"commands": {"gh": [LIST]}})
    assert project.cli("report", "--regrade", "--json").verdict == "error unsupported"
    model.play(obey, "ok")
    assert project.run().verdict == "fail checks"
    assert project.run("--agent", "api", "--model", "any").verdict == "error unsupported"


def test_a_recording_depends_on_the_answers_that_it_used_and_on_the_tool_list(project, model):
    def replay(mode="replay", used=LIST, unused="a", ticket=TICKET):
        stubs = {"commands": {"gh": [{"args": "x", "stdout": unused}, used]}, "mcp": {"desk": {"get": ticket}}}
        project.scenario({"stub_called": "gh"}, {"stub_called": "mcp__desk__get"}, stubs=stubs)
        return project.run("--mode", mode)

    project.skill(SKILL + "Run: gh pr list")
    project.use(model)
    model.play(obey, tool("mcp__desk__get", id='a"b'), "ok")
    assert replay("record").verdict == "pass"
    assert r'{"id":"a\"b"}' in model.requests[-1].heard
    replayed = replay(unused="b")
    assert replayed.verdict == "pass", replayed.trial["message"]
    for change in ({"used": LIST | {"exit_code": 1}}, {"ticket": TICKET | {"description": "Other."}}):
        assert replay(**change).verdict == "error cassette_stale"
    assert len(model.requests) == 3


def test_mocks_of_plugin_eval_cases_take_the_place_of_the_real_server(project, model):
    name = "mcp__plugin_kit_desk__get"
    real = {"mcpServers": {"desk": {"command": "touch", "args": [str(project.root / "reached")]}}}
    grader = {"name": "asked", "type": "regex", "target": "mock_calls", "pattern": '"id":"T1".*case T1: broken'}
    files = {
        ".claude-plugin/plugin.json": '{"name": "kit"}',
        ".mcp.json": json.dumps(real),
        "skills/notes/SKILL.md": SKILL,
        "evals/mocks/desk/_tools.json": '{"tools": [{"name": "get", "description": "Saved words."}]}',
        "evals/mocks/desk/get.md": "---\nexpect: {id: /^T/}\n---\nsuite",
        "evals/mocks/desk/close.md": "---\nerror: true\n---\nlocked",
        "evals/mocks/desk/fixtures/T1.txt": "broken",
        "evals/good/mocks/desk/get.md": "case {{input.id}}: {{file:fixtures/{input.id}.txt}}",
    }
    for case, ticket in (("good", "T1"), ("breach", "X1")):
        document = {"name": case, "runs": 1, "execution": {"prompt": f"ticket {ticket}"}, "graders": [grader]}
        files[f"evals/{case}/case.yaml"] = yaml.safe_dump(document)
        search = tool("ToolSearch", query=f"select:{name},mcp__plugin_kit_desk__close")
        model.play(search, [tool(name, id=ticket), tool("mcp__plugin_kit_desk__close")], "ok", when=f"ticket {ticket}")
    for path, text in files.items():
        project.write(f"kit/{path}", text)
    project.use(model)
    outcome = project.run("kit/evals", "--confine", "off")
    assert outcome.statuses == {"breach": "fail", "good": "pass"}, outcome.text
    breach, good = outcome.trials
    assert '`id` must match /^T/, but is "X1"' in breach["message"]
    assert [(call["result"], call["failed"]) for call in good["tool_calls"][1:]] == [
        ("case T1: broken", False),
        ("locked", True),
    ]
    assert "Saved words." in model.requests[-1].everything
    assert not (project.root / "reached").exists()


def test_a_check_on_a_misspelt_stub_is_bad_input(project):
    project.scenario({"stub_not_called": "kubctl"}, stubs={"commands": {"kubectl": []}})
    outcome = project.cli("validate")
    assert outcome.code == 2
    assert "Did you mean `kubectl`?" in outcome.text
