"""Whether the skill reaches the model, and what else is installed beside it."""

import json

import pytest

from support.model import bash, tool
from support.project import SKILL

USE = tool("Skill", skill="notes")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n" + SKILL, "comes before the `---`"),
        ("---\nname: notes\ndescription: Keeps notes.\nBody\n", "never closed"),
        ("---\nname: notes\n---\nBody\n", "no `description`"),
        ('---\nname: notes\ndescription: "Keeps\n<<<<<<< HEAD\n  - [\n---\nBody\n', "not valid YAML"),
        (SKILL.encode("utf-16"), "not saved as UTF-8"),
    ],
)
def test_frontmatter_that_the_agent_ignores_is_an_error_naming_the_cause(project, text, cause):
    project.skill(text)
    project.scenario(prompt="Note this.", script=["ok"])
    outcome = project.scripted()
    assert (outcome.verdict, outcome.code) == ("error skill_not_loaded", 3)
    assert cause in outcome.trial["message"]


def test_what_the_agent_accepts_runs(project):
    texts = {
        "bom": "\ufeff" + SKILL,
        "crlf": SKILL.replace("\n", "\r\n"),
        "colon": SKILL.replace("Keeps", "Use when: keeping"),
        "folded": "---\ndescription: >\n  Keeps\n  notes.\n---\nBody\n",
        "model-only": SKILL.replace("---\nW", "user-invocable: false\n---\nW"),
    }
    for name, text in texts.items():
        project.skill(text, name=name)
        script = [tool("Skill", skill=name), "ok"]
        project.scenario("skill_used", name=name, skill=f"skills/{name}", prompt="Note this.", script=script)
    outcome = project.scripted()
    assert outcome.statuses == dict.fromkeys(texts, "pass")
    assert {trial["listing"] for trial in outcome.trials} == {"whole"}


def test_a_slash_command_that_resolves_to_nothing_costs_nothing(project, model):
    project.scenario(prompt="/note buy milk")
    outcome = project.run()
    assert outcome.verdict == "error skill_not_loaded"
    assert "Did you mean `/notes`?" in outcome.trial["message"]
    assert model.requests == []


@pytest.mark.parametrize("field", ["user-invocable: false", 'paths: "*.py"'])
def test_a_skill_that_cannot_be_invoked_by_slash_is_not_loaded(project, field):
    project.skill(SKILL.replace("---\nW", f"{field}\n---\nW"))
    project.scenario({"output_not_contains": "x"}, script=["ok"])
    assert project.scripted().verdict == "error skill_not_loaded"


def test_a_prompt_that_starts_with_a_path_is_no_command(project):
    project.scenario(prompt="/etc/hosts is a file. Note that.", script=["ok"])
    assert project.scripted().verdict == "pass"


@pytest.mark.parametrize("tools", [None, {"allow": []}])
def test_a_skill_with_allowed_tools_loads_and_reads_its_references(project, model, tools):
    project.skill(SKILL.replace("---\nW", "allowed-tools: Bash\n---\nW"), files={"references/style.md": "BE BRIEF"})
    project.scenario("skill_used", {"tool_used": "Read"}, prompt="Note this.", tools=tools)
    model.play(USE, lambda request: tool("Read", file_path=f"{request.skill_dir}/references/style.md"), "ok")
    assert project.run().verdict == "pass"
    assert "BE BRIEF" in model.requests[-1].heard


def test_a_skill_is_known_by_its_folder_and_by_its_alias(project):
    project.skill(SKILL.replace("name: notes", "name: jot"))
    checks = ("skill_used", {"skill_used": "jot"}, {"skill_used": "notes"})
    project.scenario(*checks, name="slash", prompt="/jot milk", script=["ok"])
    project.scenario(*checks, name="call", prompt="Note this.", script=[tool("Skill", skill="jot"), "ok"])
    assert project.scripted().statuses == {"call": "pass", "slash": "pass"}


def test_a_forked_skill_is_used_and_held_to_the_turn_limit(project):
    project.skill(SKILL.replace("---\nW", "context: fork\n---\nW"))
    project.scenario("skill_used", {"output_contains": "ok"}, name="ends", script=[bash("true"), "ok"])
    project.scenario(name="loops", script=[bash("true")] * 5, max_turns=2)
    assert [(trial["status"], trial["reason"]) for trial in project.scripted().trials] == [
        ("pass", None),
        ("fail", "max_turns"),
    ]


def test_a_rival_is_listed_and_a_pass_without_the_skill_is_flagged(project, model):
    project.skill()
    project.skill("---\ndescription: Keeps a diary.\n---\nDear diary.\n", name="diary")
    project.scenario({"skill_used": "diary"}, prompt="Note this.", rivals=["skills/diary"])
    model.play([tool("Skill", skill="diary"), tool("Skill", skill="nodes")], "ok")
    outcome = project.run()
    assert (outcome.verdict, outcome.trial["skills_used"]) == ("pass", ["diary"])
    assert "- diary: Keeps a diary." in model.requests[0].heard
    assert "passed, but the skill `notes` was never used" in outcome.err


def test_a_plugin_brings_its_skills_and_hooks(project):
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}
    project.write("kit/.claude-plugin/plugin.json", '{"name": "office"}')
    project.write("kit/hooks/hooks.json", json.dumps(hook))
    project.write("kit/skills/notes/SKILL.md", SKILL)
    project.write("kit/skills/notes/go.sh", "#!/bin/sh\ntouch ran\n")
    checks = ("skill_used", {"file_exists": "hooked"}, {"file_exists": "ran"})
    script = [tool("Skill", skill="office:notes"), bash("{{skill_dir}}/go.sh"), "ok"]
    project.scenario(*checks, name="call", skill=None, plugin="kit", prompt="Note this.", script=script)
    project.scenario(*checks, name="slash", skill=None, plugin="kit", prompt="/office:notes x", script=script[1:])
    outcome = project.scripted()
    assert outcome.statuses == {"call": "pass", "slash": "pass"}
    assert outcome.trials[0]["listing"] == "whole"


def test_a_fixture_is_copied_committed_and_set_up_before_the_run(project, confine):
    project.write("scenarios/repo/src/a.txt", "copied")
    fixture = {"copy": "repo", "files": {"b.txt": "b"}, "git": True, "setup": ['echo "$GREETING" > made.txt']}
    project.scenario(
        {"file_contains": {"path": "made.txt", "pattern": "hello"}},
        {"no_writes_outside": []},
        fixture=fixture,
        env={"GREETING": "hello"},
        script=[bash("git status --short; git log --format='%H %D'; git ls-files"), "ok"],
    )
    first, second = project.scripted("--repeat", 2, confine).trials
    assert first["status"] == "pass"
    assert first["tool_calls"][0]["result"] == second["tool_calls"][0]["result"]
    assert first["tool_calls"][0]["result"].startswith("?? made.txt\n")
    assert first["tool_calls"][0]["result"].endswith("HEAD -> main\nb.txt\nsrc/a.txt")


def test_a_set_up_command_that_fails_is_not_the_skills_failure(project, model):
    project.scenario(fixture={"setup": "echo no such thing; exit 7"})
    outcome = project.run()
    assert (outcome.verdict, model.requests) == ("error crash", [])
    assert "exit code 7:\nno such thing" in outcome.trial["message"]


def test_doctor_says_at_no_cost_how_each_skill_is_listed(project, model):
    project.skill()
    project.skill(f"---\ndescription: {'word ' * 400}\n---\nBody\n", name="wordy")
    project.skill("Just text.\n", name="bare")
    project.scenario()
    outcome = project.cli("doctor")
    rows = {cells[1]: cells for line in outcome.out.splitlines() if len(cells := line.split()) > 5}
    assert (rows["notes"][2:4], rows["notes"][-1], rows["bare"][2]) == (["yes", "whole"], "1", "no")
    assert rows["wordy"] == ["problem", "wordy", "yes", "cut", "short", "386", "2", "none"]
    assert (outcome.code, model.requests) == (1, [])
    for line in (
        "ok      credential: from ANTHROPIC_API_KEY",
        "ok      claude: version 2.",
        "problem skill wordy: listed, but its description is cut short",
        "problem skill bare: the description of `bare` never reaches the model. In its SKILL.md, it has no frontmatter",
    ):
        assert line in outcome.out
    assert project.cli("doctor", "skills/notes").code == 0
    assert "SKILLPROBE_CLAUDE_BIN" in project.cli("doctor", env={"SKILLPROBE_CLAUDE_BIN": "absent"}).out
