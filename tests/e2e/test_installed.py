"""A skill runs as it is installed, and is known by the same name in every clone."""

import json
import shutil
import subprocess

from support.model import bash, tool
from support.project import SKILL

OK = {"type": "contains", "value": "ok"}
EVALS = json.dumps({"evals": [{"id": 1, "prompt": "Note milk.", "assertions": [OK]}]})
TEST = "kind: trap\nprompt: {}\nassert: [{{output_contains: ok}}]\n"
PRINTS_NEIGHBOUR = "#!/usr/bin/env python3\nimport stock\nprint(stock.COUNT)\n"


def commit(project):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "all"]):
        subprocess.run(git + arguments, cwd=project.root, env=project.env, check=True)


def test_evals_get_the_marketplaces_plugin_and_working_links(project, model):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "echo HOOKED"}]}]}
    entry = {"name": "kit", "source": "./", "skills": ["./skills/notes", "./skills/sibling"], "hooks": hooks}
    project.write(".claude-plugin/marketplace.json", json.dumps({"plugins": [entry]}))
    files = {
        "evals/evals.json": EVALS,
        "eval/key.md": "KEY-41",
        "lib/cli.py": PRINTS_NEIGHBOUR,
        "lib/stock.py": "COUNT=7",
    }
    project.skill(SKILL + "See ${CLAUDE_PLUGIN_ROOT}/x.", files=files)
    for name in ("sibling", "stranger"):
        project.skill(SKILL.replace("notes", name), name)
    for name, target in {"count": "lib/cli.py", "dead": "/nowhere"}.items():
        (project.root / "skills/notes" / name).symlink_to(target)
    model.play(
        tool("Skill", skill="notes"),
        lambda asked: bash(f"{asked.skill_dir}/count; grep -rl KEY-41 ~/.claude/pl*; :"),
        "ok",
    )

    result = project.run("skills")

    assert (result.verdict, result.trial["skills_used"]) == ("pass", ["notes"])
    assert result.trial["tool_calls"][1]["result"] == "7"
    heard = model.requests[-1].heard
    assert [text for text in ("HOOKED", "kit:sibling", "/kit/x.", "stranger") if text in heard] == [
        "HOOKED",
        "kit:sibling",
        "/kit/x.",
    ]

    model.play("ok")
    alone = project.run("skills", "--agent", "api")
    assert alone.verdict == "pass"
    assert "ran without `kit`, though its SKILL.md uses CLAUDE_PLUGIN_ROOT" in " ".join(alone.trial["warnings"])


def test_starter_scenarios_load_the_plugin(project):
    for plugin in ("a", "b"):
        project.write(f"{plugin}/.claude-plugin/plugin.json", json.dumps({"name": plugin}))
        project.write(f"{plugin}/skills/notes/SKILL.md", SKILL)
        assert project.cli("init", "--skill", f"{plugin}/skills/notes").code == 0
    result = project.scripted("-k", "happy")
    assert sorted((item["skill"], item["status"]) for item in result.report["scenarios"]) == [
        ("a/skills/notes", "pass"),
        ("b/skills/notes", "pass"),
    ]
    assert {trial["tool_calls"][0]["input"]["skill"] for trial in result.trials} == {"a:notes", "b:notes"}


def test_a_recording_holds_no_checkouts_name_and_replays_in_another(project, model, tmp_path):
    project.write("SKILL.md", SKILL)
    project.write("scenarios/alone.yaml", TEST.format("Note milk."))
    project.write("scenarios/plugin.yaml", TEST.format("Note milk.") + "plugin: ..")
    commit(project)
    first, second = project.root.rename(tmp_path / "first-clone"), tmp_path / "second-clone"
    model.play(tool("Skill", skill="notes"), lambda asked: bash(f"ls -d {asked.skill_dir}"), "ok")
    assert project.run("--mode", "record", cwd=first).code == 0
    assert [path for path in first.glob("cassettes/**/*.yaml") if "first-clone" in path.read_text()] == []
    shutil.copytree(first, second)
    replayed = project.run("--mode", "replay", cwd=second)
    assert [(trial["status"], trial["warnings"]) for trial in replayed.trials] == [("pass", [])] * 2


def test_a_baseline_stays_with_its_skill_when_a_namesake_arrives(project, model):
    def add(plugin):
        project.write(f"{plugin}/notes/SKILL.md", SKILL)
        project.write(f"{plugin}/notes/tests/case.yaml", TEST.format("hi"))

    def run(*arguments):
        return project.run("--agent", "api", "--pass-threshold", "0", *arguments).report

    add("a")
    model.play("ok")
    assert run("a")["scenarios"][0]["id"] == "notes/case"
    add("b")
    model.play("no")
    found = {item["skill"]: item["status"] for item in run("a", "b")["baselines"]}
    assert found == {"a/notes": "regression", "b/notes": "no_baseline"}
    model.play("ok")
    run("a")
    assert [item["skill"] for item in run("a", "b", "--last-failed")["scenarios"]] == ["b/notes"]
    assert {point["skill"] for point in json.loads(project.cli("history", "notes", "--json").out)["history"]} == {
        *("notes", "a/notes", "b/notes")
    }


def test_against_compares_trigger_scores(project, model):
    queries = [{"query": "Note milk.", "should_trigger": True}, {"query": "Sing.", "should_trigger": False}]
    project.skill(files={"evals/trigger.json": json.dumps(queries)})
    commit(project)
    project.skill(SKILL.replace("Keeps", "JOTS"))
    model.play(lambda asked: tool("Skill", skill="notes") if "JOTS" in asked.heard and "milk" in asked.heard else "No.")

    [found] = project.run("skills", "--against", "main").report["comparisons"]

    rates = [
        found["rate"],
        found["other_rate"],
        found["trigger_rates"]["recall"],
        found["other_trigger_rates"]["recall"],
    ]
    assert [(rate["hits"], rate["total"]) for rate in rates] == [(2, 2), (1, 2), (1, 1), (0, 1)]


def test_a_scaffold_script_reaches_its_suite_and_leaves_nothing(project, model):
    case = "context: {scaffold_script: setup.sh}\nexecution: {prompt: hi, allowed_tools: [Bash]}\nruns: 1\n"
    project.skill()
    project.write("evals/one/case.yaml", case + "graders: [{type: regex, name: g, pattern: ok}]")
    project.write("evals/one/setup.sh", 'suite=$(dirname "$0")/..\n. "$suite/lib/common.sh"\n')
    project.write("evals/lib/common.sh", 'cp "$suite/two/stock.txt" .\nfind "$suite" -name case.yaml >> stock.txt\n')
    project.write("evals/two/case.yaml", "execution: {prompt: hi}\ngraders: [{type: regex, name: g, pattern: ok}]")
    project.write("evals/two/stock.txt", "7\n")
    model.play(bash("cat stock.txt; ls -A ~ | grep scaffold; :"), "ok")
    result = project.run("evals/one", "--scaffold")
    assert (result.verdict, result.trial["tool_calls"][0]["result"]) == ("pass", "7")


def test_a_rival_of_the_same_name_is_not_the_plugins_skill(project):
    project.skill(SKILL + "The rival.")
    project.write("kit/skills/notes/SKILL.md", SKILL + "The plugin's.")
    keys = {"skill": None, "plugin": "kit", "rivals": ["skills/notes"], "prompt": "Note milk."}
    for name, called in {"own": "kit:notes", "rival": "notes"}.items():
        project.scenario("skill_used", name=name, script=[tool("Skill", skill=called), "ok"], **keys)
    assert project.scripted().statuses == {"own": "pass", "rival": "fail"}


def test_a_control_has_the_skills_links(project, model):
    noisy = PRINTS_NEIGHBOUR + "import os\nprint(os.urandom(8).hex())\n"
    project.skill(files={"lib/cli.py": noisy, "lib/stock.py": "COUNT = 7\n"})
    (project.root / "skills/notes/count").symlink_to("lib/cli.py")
    project.scenario()
    model.play(lambda asked: bash(f"{asked.skill_dir}/count"), "ok")
    assert project.run("--mode", "record").verdict == "pass"
    project.write("skills/notes/lib/stock.py", "COUNT = 3 + 4\n")
    replayed = project.run("--mode", "replay")
    assert (replayed.verdict, replayed.trial["control_runs"] > 0) == ("pass", True)
