"""The Action's real step, on a depth-1 clone. The installed skillprobe takes the place of the install step."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from skillprobe_github.inputs import Inputs
from support.project import KEY, REPOSITORY, finish
from support.sanity import TOKEN, Sanity, action_document

ACTION = yaml.safe_load((REPOSITORY / "ci/action/action.yml").read_text(encoding="utf-8"))
HOSTILE = "$(touch pwned) `touch pwned` 100%\n::error::forged\npass-rate=1\n<script>x</script>"
TEST = "# A comment.\nprompt: Hello\nexpectations: [It is polite]\n"


def git(project, *arguments, cwd=None):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.check_output(command, cwd=cwd or project.root, env=project.env, text=True).strip()


def commit(project):
    git(project, "add", "-A")
    git(project, "commit", "-qm", "change")
    return git(project, "rev-parse", "HEAD")


def pull_request(project):
    """It edits a reference that `a` links to, and main has edited `b` since. Returns the clone, and main before it."""
    for name in "ab":
        project.skill(name=name, files={"tests/one.yml": TEST, "tests/two.yml": TEST})
    project.write("shared/style.md", "Dashes.")
    (project.root / "skills/a/references").symlink_to("../../shared")
    git(project, "init", "-qb", "main")
    commit(project)
    git(project, "checkout", "-qb", "topic")
    project.write("shared/style.md", "Stars.")
    commit(project)
    git(project, "checkout", "-q", "main")
    project.write("skills/b/more.md", "More.")
    before = commit(project)
    git(project, "checkout", "-qb", "merged")
    git(project, "merge", "-q", "--no-edit", "topic")
    git(project, "clone", "-q", "--depth=1", project.root.as_uri(), "../clone")
    return project.root.parent / "clone", before


def act(project, clone, inputs, **github):
    assert inputs.keys() <= ACTION["inputs"].keys()
    [step] = [step for step in ACTION["runs"]["steps"] if step.get("id") == "run"]
    output, summary = project.tmp / "output", project.tmp / "summary"
    values = {f"inputs.{name}": inputs.get(name, spec.get("default", "")) for name, spec in ACTION["inputs"].items()}
    values["steps.install.outputs.command"] = str(Path(sys.executable).with_name("skillprobe"))
    env = {name: re.sub(r"\$\{\{ (\S+) }}", lambda found: values[found[1]], text) for name, text in step["env"].items()}
    env |= {name: value for name, value in project.env.items() if name != "ANTHROPIC_API_KEY"}
    context = {"EVENT_NAME": "pull_request", "BASE_REF": "main", "SHA": git(project, "rev-parse", "HEAD", cwd=clone)}
    context |= {"WORKSPACE": clone, "OUTPUT": output, "STEP_SUMMARY": summary, **github}
    env |= {f"GITHUB_{name}": str(value) for name, value in context.items()}
    for file in (output, summary):
        file.write_text("")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    outcome = finish(subprocess.Popen(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=clone, env=env, **pipes))
    outputs = {name: value for name, _, value in re.findall(r"(.+)<<(.+)\n(.*)\n\2\n", output.read_text())}
    assert outputs.keys() == ACTION["outputs"].keys(), outcome.text
    return outcome, outputs, summary.read_text()


def test_a_pull_request_runs_the_right_skill_and_a_fork_replays(project, model):
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])
    clone, _ = pull_request(project)
    model.play(HOSTILE)
    ballot = {"verdicts": [{"criterion": 1, "evidence": HOSTILE, "verdict": "fail"}]}
    model.play(json.dumps(ballot), when="the agent's final response")
    outcome, outputs, _ = act(project, clone, {})
    assert (outcome.code, outputs["pass-rate"]) == (2, "")
    assert "fork gets no secrets" in outcome.err
    project.env |= {"OPENAI_API_KEY": KEY, "SKILLPROBE_CODEX_BIN": "no-such-codex"}
    assert "SKILLPROBE_CODEX_BIN" in act(project, clone, {"agent": "codex"})[0].err, "its own key was overlooked"
    del project.env["OPENAI_API_KEY"]

    inputs = {"max-evals-per-skill": "1", "model": "$(touch pwned)"}
    outcome, outputs, summary = act(project, clone, inputs | {"api-key": KEY, "mode": "record"})
    [skill] = json.loads(outputs["results-json"])
    assert (outcome.code, outputs["pass-rate"], skill["path"], skill["failed"]) == (1, "0.000", "skills/a", 1)
    assert skill["results"][0]["response"] == HOSTILE
    assert "::error file=skills/a/tests/one.yml,line=2,title=a%3A one failed::It is polite: " in outcome.err
    assert not re.search(r"^\s*::error::forged", outcome.text, re.MULTILINE)
    assert "0 passed, 1 failed, 1 left out by the cap" in summary
    assert "0 passed, 1 failed, 1 left out by the cap" in outcome.text
    assert KEY not in outcome.text + summary + str(outputs)
    assert not (clone / "pwned").exists()

    outcome, outputs, _ = act(project, clone, inputs)
    assert outputs["summary"].startswith("FAIL (replay): 0 passed, 1 failed, 1 left out"), outcome.text
    assert len(model.requests) == 2


def test_a_push_local_edits_and_an_unknown_ref(project, model):
    clone, before = pull_request(project)
    event = project.write("../event.json", json.dumps({"before": before}))
    _, outputs, _ = act(project, clone, {"api-key": KEY}, EVENT_NAME="push", BASE_REF="", EVENT_PATH=event)
    assert [skill["skill"] for skill in json.loads(outputs["results-json"])] == ["a"]

    def since(ref):
        return project.run("skills", "--dry-run", "--allow-empty", f"--changed-since={ref}", cwd=clone)

    assert since("HEAD").report["trials"] == []
    (clone / "skills/b/new.md").write_text("Not committed.")
    assert {trial["source"].split("/")[1] for trial in since("HEAD").report["trials"]} == {"b"}
    unknown = since("no-such-branch")
    assert (unknown.code, "cannot tell what changed" in unknown.err) == (2, True)


def test_a_new_or_force_pushed_branch_is_compared_with_the_default_one(project, model):
    pull_request(project)
    git(project, "clone", "-q", "--depth=1", "--branch=topic", project.root.as_uri(), "../topic")
    for branch, event, expected in [
        ("topic", {"before": "0" * 40}, ["a"]),
        ("topic", {"before": "1" * 40, "forced": True}, ["a"]),
        ("main", {"before": "1" * 40, "forced": True}, ["a", "b"]),
    ]:
        path = project.write("../event.json", json.dumps(event | {"repository": {"default_branch": "main"}}))
        push = {"EVENT_NAME": "push", "BASE_REF": "", "REF": f"refs/heads/{branch}", "EVENT_PATH": path}
        outcome, outputs, _ = act(project, project.root.parent / "topic", {"api-key": KEY}, **push)
        assert [skill["skill"] for skill in json.loads(outputs["results-json"])] == expected, outcome.text


def test_shards_are_merged_into_one_gate_against_sanity(project, model):
    for name in ("milk", "eggs"):
        project.scenario(name=name, prompt=f"buy {name}")
    git(project, "init", "-qb", "main")
    commit(project)
    project.write("skillprobe.config.json", '{"prices": {"m-1.5": {"input": 3, "output": 15}}}')
    model.play("no", when="milk")
    gate = {"sanity-token": TOKEN, "sanity-project-id": "abc123", "pass-threshold": "0"}
    own = {"paths": "scenarios/milk.yaml\nscenarios/e*.yaml", "agent": "api", "model": "m-1.5", "api-key": KEY}
    own |= {"changed-only": "false", "budget": "5", "repeat": "2"}
    merge = gate | {"merge": "shards", "report": "all.json", "args": "--junit '$HOME r.xml'"}
    pull = {"ACTIONS": "true", "REF": "refs/pull/7/merge"}
    with Sanity() as sanity:
        project.env["SANITY_API_URL"] = sanity.url
        sanity.create(action_document({"milk.yml": 1, "eggs.yml": 1}))
        refused, _, _ = act(project, project.root, own | {"report": "scenarios"})
        assert (refused.code, model.requests) == (2, [])
        for index in (1, 2):
            shard = {"shard": f"{index}/2", "report": f"shards/{index}/report.json"}
            assert act(project, project.root, gate | own | shard, **pull)[0].code == 0
        outcome, outputs, summary = act(project, project.root, merge, **pull)
        assert [document["passed"] for document in sanity.documents] == [2, 1]
        sanity.fail(503, 503, 503)
        _, during_outage, _ = act(project, project.root, gate | {"merge": "shards"}, **pull)
    assert (outcome.code, outputs["pass-rate"], "1 regression" in outputs["summary"]) == (1, "0.500", True)
    assert "::error title=notes%3A regression::regression, confirmed by a rerun" in outcome.err
    assert "1 skill not compared" in during_outage["summary"]
    report = (project.root / "all.json").read_text()
    assert (json.loads(report)["exit_code"], (project.root / "$HOME r.xml").is_file()) == (1, True)
    assert TOKEN not in outcome.text + summary + report


def test_our_own_workflow_passes_with_no_key(project):
    workflow = yaml.safe_load((REPOSITORY / ".github/workflows/scenarios.yml").read_text(encoding="utf-8"))
    inputs = {name: str(value).lower() for name, value in workflow["jobs"]["scenarios"]["steps"][-1]["with"].items()}
    for name in ("scenarios", "packages", "plugins"):
        shutil.copytree(REPOSITORY / name, project.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    git(project, "init", "-qb", "main")
    commit(project)
    project.env["RUNNER_TEMP"] = str(project.tmp)
    # `nox -s probe` runs them all.
    outcome, outputs, _ = act(project, project.root, inputs | {"args": "-k does-not-guess"})
    assert (outcome.code, outputs["summary"].startswith("PASS (scripted): 1 passed")) == (0, True), outcome.text
    assert "does-not-guess" in (project.tmp / "skillprobe-report/report.html").read_text()


@pytest.mark.parametrize("name", ["basic", "replay-and-nightly"])
def test_the_recommended_workflows_find_every_test(project, monkeypatch, name):
    project.scenario()
    project.skill(files={f"tests/t{number}.yml": TEST for number in range(21)})
    project.skill(
        name="../plugins/p/skills/deep", files={"evals/triggers.json": '[{"query": "a", "should_trigger": true}]'}
    )
    workflow = yaml.safe_load((REPOSITORY / f"docs/workflows/{name}.yml").read_text(encoding="utf-8"))
    for job in workflow["jobs"].values():
        defaults = {key: spec.get("default", "") for key, spec in ACTION["inputs"].items()}
        for key, value in (defaults | job["steps"][-1]["with"] | {"changed-only": "false", "repeat": 1}).items():
            monkeypatch.setenv(f"SKILLPROBE_INPUT_{key.upper().replace('-', '_')}", str(value))
        assert len(project.run("--dry-run", *Inputs().run_arguments()).report["trials"]) == 23
