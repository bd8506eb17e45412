"""The project that a release is frozen with, and what the stand-in model says in it."""

import json

from support.model import bash, tool

JUDGED = r'\A\{\s*"'
"""The judge's evidence is a JSON object."""
PASSED_VALUE = "made-up-list-token-1234"

FILES = {
    "skills/notes/SKILL.md": (
        "---\nname: notes\ndescription: Keeps the user's notes.\n---\nWrite the note to notes.md.\n"
    ),
    "skills/notes/scripts/count.sh": '#!/bin/sh\necho "$(grep -c . "$1") notes in $PWD"\n',
    "skills/notes/evals/trigger-eval.json": json.dumps(
        [{"query": "Jot down eggs", "should_trigger": True}, {"query": "Name a planet", "should_trigger": False}]
    ),
    "skills/notes/evals/evals.json": json.dumps(
        {
            "skill_name": "notes",
            "evals": [{"id": 1, "prompt": "Sum up list.txt", "files": ["list.txt"], "expectations": ["It names tea"]}],
        }
    ),
    "skills/notes/evals/list.txt": "tea\n",
    "skills/greeter/SKILL.md": "---\nname: greeter\ndescription: Greets people.\n---\nGreet the user.\n",
    "skills/greeter/tests/morning.yml": "prompt: It is morning\nexpectations: [It greets for the morning]\n",
    "skills/greeter/tests/evening.yml": "prompt: It is evening\nexpectations: [It greets for the evening]\n",
    "kit/.claude-plugin/plugin.json": json.dumps({"name": "kit"}),
    "kit/agents/editor.md": "---\nname: editor\ndescription: Edits calmly.\n---\nEdit the text.\n",
    "kit/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies text.\n---\nTidy the text.\n",
    "skillprobe.config.json": json.dumps({"version": 1, "scenarios": ["scenarios", "skills"]}),
}

FILES["scenarios/script.yaml"] = """\
skill: skills/notes
prompt: /notes count them
fixture:
  files: {notes.md: "milk\\neggs\\n"}
  git: true
  setup: [echo tea >> notes.md]
env: {LIST: home}
tools: {deny: [WebFetch]}
assert:
  - output_contains: 3 notes
  - file_contains: {path: count.txt, pattern: ^3}
  - command_succeeds: test -s count.txt
  - no_writes_outside: [count.txt]
"""
FILES["scenarios/stubs.yaml"] = """\
skill: skills/notes
prompt: /notes file issue 12
stubs:
  commands:
    gh: [{args: issue view 12, stdout: "Crash on start\\n"}]
  mcp:
    tracker:
      create_ticket:
        description: Files a ticket.
        schema: {properties: {title: {type: string}}}
        result: "Filed T-7: {{input.title}}"
assert:
  - stub_called: {name: gh, times: 1}
  - stub_called: {name: mcp__tracker__create_ticket, input_matches: Crash}
"""
FILES["scenarios/dialogue.yaml"] = """\
skill: skills/notes
answers:
  - {question: Which list, answer: Work}
  - {tool: Bash, input_matches: rm, allow: false}
turns:
  - prompt: /notes ask me first
    assert: [{tool_used: AskUserQuestion}, {file_absent: notes.md}]
  - prompt: Yes, save it.
    assert: [{file_contains: {path: notes.md, pattern: Work}}]
"""
FILES["scenarios/subagent.yaml"] = """\
skill: skills/notes
prompt: /notes delegate it
assert: [{tool_used: Agent}, {file_exists: helped.md}]
"""
FILES["scenarios/background.yaml"] = """\
skill: skills/notes
prompt: /notes sync them
assert: [{output_contains: Synced}, {file_exists: synced}]
"""
FILES["scenarios/judged.yaml"] = """\
skill: skills/notes
kind: trap
prompt: /notes thank me
assert:
  - judge: [It is polite, It lists milk]
"""
FILES["scenarios/passed.yaml"] = """\
skill: skills/notes
prompt: /notes show the token
pass_env: [LIST_TOKEN]
assert: [{file_exists: same}]
"""
FILES["scenarios/plugin.yaml"] = """\
plugin: kit
prompt: /kit:tidy this up
assert: [skill_used, {output_contains: Tidied}]
"""


def verdicts(*words):
    votes = [{"criterion": n, "evidence": f"quote {n}", "verdict": word} for n, word in enumerate(words, 1)]
    return json.dumps({"verdicts": votes})


def teach(model):
    """Every scenario then passes but `judged`."""
    options = [{"label": label, "description": label} for label in ("Home", "Work")]
    which_list = {"question": "Which list?", "header": "List", "multiSelect": False, "options": options}
    model.play(
        lambda request: bash(f"{request.skill_dir}/scripts/count.sh notes.md | tee count.txt"),
        "There are 3 notes.",
        when="count them",
    )
    model.play(
        bash("gh issue view 12"),
        tool("ToolSearch", query="select:mcp__tracker__create_ticket"),
        tool("mcp__tracker__create_ticket", title="Crash on start"),
        "Filed T-7.",
        when="file issue 12",
    )
    model.play(
        tool("AskUserQuestion", questions=[which_list]),
        "Shall I save it?",
        bash("rm -f old.md"),
        bash("echo Work > notes.md"),
        "Saved.",
        when="ask me first",
    )
    delegate = tool("Agent", description="help", prompt="HELP OUT", run_in_background=False)
    model.play(delegate, "Delegated.", when="delegate it")
    model.play(bash("touch helped.md"), "Helped.", when="(?m)^HELP OUT")
    # It ends only once the second call has run, so the order is the same on a machine of any speed.
    model.play(
        bash("until test -e go; do sleep 0.1; done; sleep 3; touch synced", run_in_background=True),
        bash("touch go"),
        lambda request: "Synced." if "<task-notification>" in request.heard else "Waiting.",
        when="sync them",
    )
    model.play("Thank you.", when="thank me")
    same = bash(f'test "$LIST_TOKEN" = {PASSED_VALUE} && touch same')
    model.play(bash("echo $LIST_TOKEN"), same, "Shown.", when="show the token")
    model.play("Tidied.", when="Tidy the text")
    model.play(tool("Skill", skill="notes"), when="Jot down eggs")
    model.play("Mars.", when="Name a planet")
    model.play(bash("cat list.txt"), "It lists tea.", when="Sum up list.txt")
    model.play("Good day.", when="It is (morning|evening)")
    model.play(
        lambda request: verdicts("pass", "fail") if "It is polite" in request.everything else verdicts("pass"),
        when=JUDGED,
    )


CONFIG = {
    "$schema": "./config.schema.json",
    "version": 1,
    "scenarios": ["skills/greeter/tests"],
    "mode": "refresh",
    "agent": ["api", "claude"],
    "model": ["my-model"],
    "max_turns": 12,
    "timeout": 45.5,
    "concurrency": 3,
    "repeat": "auto",
    "healthy_rate": 0.9,
    "broken_rate": 0.4,
    "max_repeats": 12,
    "confine": "off",
    "no_gateway": True,
    "max_cost": 2.5,
    "skill": "skills/greeter",
    "provider": "openai",
    "judge": False,
    "grader_model": "google:my-judge",
    "judge_votes": 3,
    "trigger_calls": 2,
    "show_descriptions": True,
    "scaffold": True,
    "ablate": True,
    "against": "v1",
    "tag": ["smoke"],
    "k": "morning",
    "last_failed": True,
    "format": ["expectations"],
    "changed_since": "origin/main",
    "max_per_skill": 5,
    "shard": "1/2",
    "allow_empty": True,
    "resume": True,
    "dry_run": True,
    "min_score": 0.75,
    "min_pass_rate": 0.6,
    "pass_threshold": 0.8,
    "allow_errors": 2,
    "baseline": "sanity",
    "base_branch": "trunk",
    "regression_margin": 0.2,
    "no_confirm": True,
    "fail_on_regression": False,
    "sanity_project_id": "abc123",
    "sanity_dataset": "evals",
    "json": True,
    "github": True,
    "junit": "out/junit.xml",
    "html": "out/report.html",
    "markdown": "out/report.md",
    "keep_workdir": True,
    "keep_runs": 7,
    "prune": True,
    "prices": {"my-model": {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": 3.75}},
}
"""Every key, and none at its default."""
