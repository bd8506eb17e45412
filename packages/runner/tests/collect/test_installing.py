"""What a trial gets of a skill, and what is said when that is not how its users have it."""

import json

import pytest

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_sandbox.copying import walk

REGISTRY = Registry()
SKILL = "---\ndescription: Counts.\n---\n"
TEST = "kind: trap\nskill: kit/skills/a\nprompt: hi\nassert: [{output_contains: ok}]\n"
EVALS = json.dumps({"evals": [{"id": 1, "prompt": "hi", "assertions": [{"type": "contains", "value": "ok"}]}]})
MANIFEST = {"kit/.claude-plugin/plugin.json": '{"name": "depot"}'}


def market(*entries):
    return json.dumps({"plugins": list(entries)})


def load(project, files, path, **flags):
    for name, text in {"kit/skills/a/SKILL.md": SKILL, "kit/skills/b/SKILL.md": SKILL, **files}.items():
        project.write(name, text)
    found = Project(project.root, options=REGISTRY.options)
    return collect([str(project.root / path)], found, REGISTRY, found.settings(flags))


def installed(scenario, folder):
    return {name for name, real in walk(folder, scenario.withheld) if real.is_file()}


@pytest.mark.parametrize(
    ("files", "skills"),
    [
        ({}, ["a"]),
        (MANIFEST, ["depot:a", "depot:b"]),
        ({"kit/hooks/hooks.json": "{}"}, ["kit:a", "kit:b"]),
        ({".claude-plugin/marketplace.json": market({"name": "m", "source": "./kit"})}, ["m:a", "m:b"]),
        ({".claude-plugin/marketplace.json": market({"name": "m", "source": {"source": "github"}})}, ["a"]),
        (
            {
                "kit/.claude-plugin/marketplace.json": market(
                    {"name": "one", "source": "./", "skills": ["./skills/b"]},
                    {"name": "two", "source": "./", "skills": ["./skills/a"]},
                )
            },
            ["two:a"],
        ),
        ({".claude-plugin/plugin.json": '{"name": "outer"}'}, ["a"]),
    ],
)
def test_evals_run_with_the_plugin_that_brings_the_skill(project, files, skills):
    found = load(project, {**files, "kit/skills/a/evals/evals.json": EVALS}, "kit")
    assert [skill.listed_name for skill in found.scenarios[0].skills] == skills
    assert found.problems == []


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [("{}", "needs a `name`"), ('{"name": "a b"}', "space"), ('{"name": "a", "skills": "x"}', "`./`"), ("{,}", "JSON")],
)
def test_a_manifest_that_the_agent_refuses_is_named(project, manifest, cause):
    files = {"kit/.claude-plugin/plugin.json": manifest, "kit/skills/a/evals/evals.json": EVALS}
    [warning] = load(project, files, "kit").problems
    [error] = load(project, {"scenarios/a.yaml": TEST + "plugin: kit"}, "scenarios").problems
    assert [(item.severity, cause in item.message) for item in (warning, error)] == [("warning", True), ("error", True)]


@pytest.mark.parametrize(
    ("files", "need"),
    [
        ({}, None),
        ({"kit/skills/a/run.sh": "cat $CLAUDE_PLUGIN_ROOT/x"}, "run.sh uses CLAUDE_PLUGIN_ROOT"),
        ({"kit/skills/a/SKILL.md": SKILL + "Then use depot:b."}, "`depot:b`"),
        ({"kit/skills/a/SKILL.md": SKILL + "See ../b/SKILL.md."}, "`../b/SKILL.md`"),
        ({"kit/skills/a/SKILL.md": SKILL + "Ask `auditor`.", "kit/agents/auditor.md": ""}, "agent `auditor`"),
        ({"kit/hooks/hooks.json": "{}"}, "hooks"),
    ],
)
def test_a_scenario_that_names_only_the_skill_is_told_what_it_lacks(project, files, need):
    found = load(project, {**MANIFEST, **files, "scenarios/a.yaml": TEST}, "scenarios")
    assert found.scenarios[0].plugins == ()
    assert [need in item.message and "`plugin: kit`" in item.message for item in found.problems] == [True] * bool(need)


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([], {"notes/key.md"}),
        (["notes"], set()),
        (["**/*.md"], set()),
        (["!eval/tools/score.py"], {"notes/key.md", "eval/tools/score.py"}),
        (["!eval", "eval/tools"], {"notes/key.md", "eval/key.md"}),
    ],
)
def test_eval_folders_are_withheld_and_a_key_adjusts_that(project, patterns, expected):
    names = ("notes/key.md", "eval/key.md", "eval/tools/score.py", "evals/odd.toml")
    files = {f"kit/skills/a/{name}": "" for name in names} | {"scenarios/a.yaml": f"{TEST}withhold: {patterns}"}
    [by_key] = load(project, files, "scenarios").scenarios
    [by_flag] = load(project, {"scenarios/a.yaml": TEST}, "scenarios", withhold=tuple(patterns)).scenarios
    assert installed(by_key, by_key.skill.path) == installed(by_flag, by_key.skill.path) == {"SKILL.md", *expected}


def test_an_implied_plugin_brings_no_answers_and_no_secrets(project):
    hidden = ("kit/.env", "kit/eval/key.md", "kit/skills/b/evals/key.md", "kit/skills/a-workspace/iteration-1/out")
    hidden += ("kit/evals-extra/01.md", "kit/more/c/evals/key.md")
    files = {**MANIFEST, **dict.fromkeys(hidden, ""), "kit/skills/a/evals/evals.json": EVALS, "kit/more/c/SKILL.md": ""}
    [scenario] = load(project, files, "kit").scenarios
    expected = {".claude-plugin/plugin.json", "skills/a/SKILL.md", "skills/b/SKILL.md", "more/c/SKILL.md"}
    assert installed(scenario, project.root / "kit") == expected


@pytest.mark.parametrize(("withhold", "let_in"), [([], set()), (["!.env"], {".env"})])
def test_a_named_plugin_that_is_the_whole_project_brings_no_secrets(project, withhold, let_in):
    local = {".env", ".env.production", ".npmrc", ".claude/settings.local.json", ".env.example"}
    files = {".claude-plugin/plugin.json": '{"name": "all", "skills": "./kit/skills"}', **dict.fromkeys(local, "")}
    [scenario] = load(project, {**files, "a.yaml": f"{TEST}plugin: .\nwithhold: {withhold}"}, "a.yaml").scenarios
    assert installed(scenario, project.root) & local == {".env.example", *let_in}


@pytest.mark.parametrize(("withhold", "warns"), [([], True), ([".env"], False), (["!.env"], False)])
def test_a_skill_that_is_the_whole_project_is_warned_of_its_env_file(project, withhold, warns):
    files = {"SKILL.md": SKILL, ".env": "", "a.yaml": f"{TEST.replace('kit/skills/a', '.')}withhold: {withhold}"}
    found = load(project, files, "a.yaml")
    assert not found.errors
    assert any("the agent can read it" in item.message for item in found.problems) == warns


@pytest.mark.parametrize(("artifacts", "left"), [("kit/out", set()), ("kit/skills", {"out/a/made.txt"})])
def test_an_earlier_runs_reports_and_artifacts_are_withheld(project, artifacts, left):
    files = {**MANIFEST, "kit/out/a/made.txt": "", "kit/report.html": "", "scenarios/a.yaml": TEST + "plugin: kit"}
    outputs = {"artifacts": str(project.root / artifacts), "html": str(project.root / "kit/report.html")}
    [scenario] = load(project, files, "scenarios", **outputs).scenarios
    expected = {".claude-plugin/plugin.json", "skills/a/SKILL.md", "skills/b/SKILL.md", *left}
    assert installed(scenario, project.root / "kit") == expected


def test_a_dead_link_an_idle_pattern_and_a_withheld_script_are_warnings(project):
    files = {"kit/skills/a/SKILL.md": SKILL + "Run eval/score.py.", "kit/skills/a/eval/score.py": ""}
    project.write("kit/skills/a/x", "").with_name("dead").symlink_to("/nowhere/at/all")
    found = load(project, {**files, "scenarios/a.yaml": TEST + "withhold: anwsers"}, "scenarios")
    said = " ".join(item.message for item in found.problems)
    assert not found.errors
    assert [part for part in ("a/dead points to nothing", "`anwsers`", '"!eval/score.py"') if part not in said] == []
