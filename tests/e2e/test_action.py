"""The Action's real step, on a depth-1 clone. The installed skillprobe takes the place of the install step."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from support.project import KEY, REPOSITORY, finish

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
    step, output, summary = ACTION["runs"]["steps"][-1], project.tmp / "output", project.tmp / "summary"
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

    inputs = {"max-evals-per-skill": "1", "model": "$(touch pwned)"}
    outcome, outputs, summary = act(project, clone, inputs | {"api-key": KEY, "mode": "record"})
    [skill] = json.loads(outputs["results-json"])
    assert (outcome.code, outputs["pass-rate"], skill["path"], skill["failed"]) == (1, "0.000", "skills/a", 1)
    assert skill["results"][0]["response"] == HOSTILE
    assert "::error file=skills/a/tests/one.yml,line=2,title=a%3A one failed::It is polite: " in outcome.err
    assert not re.search(r"^\s*::error::forged", outcome.text, re.MULTILINE)
    assert "left out 1" in summary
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
