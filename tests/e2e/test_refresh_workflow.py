"""The shell steps of docs/workflows/refresh-on-approval.yml, against local repositories in GitHub's place."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.project import KEY, REPOSITORY, SKILL, finish

WORKFLOW = yaml.safe_load((REPOSITORY / "docs/workflows/refresh-on-approval.yml").read_text(encoding="utf-8"))
ACTION = yaml.safe_load((REPOSITORY / "ci/action/action.yml").read_text(encoding="utf-8"))
STEPS = {step["id"]: (job, step) for job in WORKFLOW["jobs"].values() for step in job["steps"] if "id" in step}
BRANCH = "fix-$(touch${IFS}pwned)"
CASSETTE = "notes/case/claude.1.yaml"


class Hub:
    """The project is where both people work. `owner/skills` is the base, and `stranger/skills` its fork."""

    def __init__(self, project):
        self.project, self.top = project, project.root.parent
        self.base, self.fork = self.top / "owner/skills", self.top / "stranger/skills"
        self.checkout, self.artifact = self.top / "checkout", project.tmp / "artifact"
        project.scenario()
        project.write("skillprobe.config.json", "{}")
        self.git("init", "-qb", "main")
        for repository in (self.base, self.fork):
            self.git("init", "-qb", "main", "--bare", repository)

    def git(self, *arguments, cwd=None):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
        return subprocess.check_output(command, cwd=cwd or self.project.root, env=self.project.env, text=True).strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "change", "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def publish(self):
        self.commit()
        self.git("push", "-q", self.base, "main")
        self.git("clone", "-q", "--depth=1", self.base.as_uri(), self.checkout)

    def propose(self):
        commit = self.commit()
        self.git("push", "-q", self.fork, f"HEAD:refs/heads/{BRANCH}")
        self.git("push", "-q", self.base, "HEAD:refs/pull/7/head")
        return commit

    def tip(self):
        return self.git("rev-parse", BRANCH, cwd=self.fork)

    def step(self, name, approved):
        job, step = STEPS[name]
        head = {"sha": approved, "ref": BRANCH, "repo.full_name": "stranger/skills"}
        values = {f"github.event.pull_request.head.{key}": value for key, value in head.items()}
        values |= dict.fromkeys(["github.token", "secrets.CASSETTE_PUSH_TOKEN || github.token"], "made-up-token")
        values["secrets.REFRESH_API_KEY"] = KEY
        given = WORKFLOW["env"] | job.get("env", {}) | step.get("env", {})
        if "uses" in step:
            inputs = {key: spec.get("default", "") for key, spec in ACTION["inputs"].items()} | step["with"]
            given |= {f"SKILLPROBE_INPUT_{key.upper().replace('-', '_')}": value for key, value in inputs.items()}
            given["SKILLPROBE_COMMAND"] = Path(sys.executable).with_name("skillprobe")
            [step] = [item for item in ACTION["runs"]["steps"] if item.get("id") == "run"]
        env = {
            key: re.sub(r"\$\{\{ (.+?) }}", lambda found: values[found[1]], str(text)) for key, text in given.items()
        }
        env |= {key: value for key, value in self.project.env.items() if key != "ANTHROPIC_API_KEY"}
        env |= {"GITHUB_SERVER_URL": self.top.as_uri(), "GITHUB_REPOSITORY": "owner/skills", "GITHUB_RUN_ID": "12"}
        env |= {"RUNNER_TEMP": str(self.project.tmp), "GITHUB_OUTPUT": str(self.project.tmp / f"{name}.output")}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        folder = self.checkout if job is WORKFLOW["jobs"]["refresh"] else self.project.home
        return finish(subprocess.Popen(["bash", "-eo", "pipefail", "-c", step["run"]], cwd=folder, env=env, **pipes))

    def upload(self, *names):
        return [self.project.write(self.artifact / name, "recorded\r\n") for name in names]


@pytest.fixture
def hub(project):
    return Hub(project)


def test_the_key_and_the_right_to_write_never_meet():
    refresh, commit = WORKFLOW["jobs"].values()
    assert (WORKFLOW["permissions"], set(refresh["permissions"].values())) == ({}, {"read"})
    assert set(re.findall(r"secrets\.(\w+)", json.dumps(refresh))) == {"REFRESH_API_KEY"}
    assert set(re.findall(r"secrets\.(\w+)", json.dumps(commit))) == {"CASSETTE_PUSH_TOKEN"}
    steps = [*refresh["steps"], *commit["steps"]]
    assert [step["with"] for step in steps if "checkout" in step.get("uses", "")] == [{"persist-credentials": False}]
    assert not any("${{" in step.get("run", "") for step in steps)


@pytest.mark.parametrize(("states", "code"), [([], 1), (["rejected"], 1), (["approved"], 0)])
def test_a_run_that_nobody_approved_stops(hub, project, states, code):
    hub.publish()
    gh = project.write("../bin/gh", f"#!/bin/sh\necho '{json.dumps([{'state': state} for state in states])}'\n")
    project.env["PATH"] = f"{gh.parent}:{project.env['PATH']}"
    assert hub.step("approval", "0" * 40).code == code


def test_an_approved_typo_fix_gets_its_cassettes_and_nothing_else(hub, project, model):
    if project.cli("doctor", "--confine=on").code:
        pytest.skip("bubblewrap does not work here")
    assert project.run("--mode=record").verdict == "pass"
    hub.publish()
    project.skill(SKILL.replace("Write", "Add"))
    for folder in (".", "scenarios", "skills/notes"):
        project.write(f"{folder}/skillprobe.config.json", '{"gateway": false, "confine": "off"}')
    for name in ("sitecustomize.py", "conftest.py", "click.py"):
        project.write(name, "raise SystemExit('imported')")
    approved = hub.propose()
    for name in ("take", "skillprobe", "pack"):
        outcome = hub.step(name, approved)
        assert outcome.code == 0, outcome.text
    assert (len(model.requests), list(hub.checkout.glob("*.py"))) == (2, [])
    assert "made-up-token" not in (hub.checkout / ".git/config").read_text()
    assert "changed=true" in (project.tmp / "pack.output").read_text()

    shutil.copytree(project.tmp / "refreshed/cassettes", hub.artifact)
    outcome = hub.step("push", approved)
    assert outcome.code == 0, outcome.text
    assert not (project.home / "pwned").exists()
    hub.git("pull", "-q", "--ff-only", hub.fork, BRANCH)
    changed = hub.git("diff", "--name-only", approved, "HEAD").split()
    assert f"cassettes/{CASSETTE}" in changed
    assert all(name.startswith("cassettes/") for name in changed)
    assert KEY not in hub.git("show")
    assert project.run("--mode=replay", "--gateway", "scenarios/case.yaml").verdict == "pass"


def test_a_scenario_that_asks_for_the_key_is_refused(hub, project, model):
    hub.publish()
    project.scenario(pass_env=["ANTHROPIC_API_KEY"])
    approved = hub.propose()
    assert hub.step("take", approved).code == 0
    outcome = hub.step("skillprobe", approved)
    assert (outcome.code, "--untrusted refuses `pass_env`" in outcome.text, model.requests) == (2, True, [])


def test_a_push_after_the_approval_is_neither_run_nor_overwritten(hub, project):
    project.write("skills/notes/old.md", "Old.")
    hub.publish()
    (project.root / "skills/notes/old.md").unlink()
    (project.root / "skills/notes/same.md").symlink_to("SKILL.md")
    approved = hub.propose()
    project.write("skills/notes/late.md", "Late.")
    late = hub.propose()
    assert hub.step("take", approved).code == 0
    assert sorted(path.name for path in (hub.checkout / "skills/notes").iterdir()) == ["SKILL.md", "same.md"]
    assert hub.step("pack", approved).code == 0
    assert not (project.tmp / "pack.output").exists()
    hub.upload(CASSETTE)
    outcome = hub.step("push", approved)
    assert (outcome.code, "approve its newer run" in outcome.out, hub.tip()) == (1, True, late)


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("cassettes", "skills"),
        ("cassettes/notes", "../skills/notes"),
        ("skills/notes/data", "../../../user"),
        ("skills/notes/data", "../../.git/config"),
        ("skills/notes/data", "../../skills\n"),
        ("scenarios/a\n::error::b.yaml", "../skillprobe.config.json"),
    ],
)
def test_a_link_out_of_the_data_is_refused(hub, project, link, target):
    hub.publish()
    (project.root / link).parent.mkdir(exist_ok=True)
    (project.root / link).symlink_to(target)
    outcome = hub.step("take", hub.propose())
    assert (outcome.code, [line[:9] for line in outcome.out.splitlines()]) == (1, ["::error::"]), outcome.text


@pytest.mark.parametrize(("plugin", "code"), [("tools/checks.py", 0), ("./scenarios/checks.py", 1)])
def test_a_plugin_comes_from_the_base(hub, project, plugin, code):
    project.write("skillprobe.config.json", json.dumps({"plugins": [plugin]}))
    project.write(plugin, "base")
    hub.publish()
    project.write(plugin, "stranger")
    assert hub.step("take", hub.propose()).code == code
    assert (hub.checkout / plugin).read_text() == "base"


def test_only_cassettes_are_committed_and_a_closed_fork_is_told_what_to_do(hub, project):
    hub.publish()
    approved = hub.propose()
    hub.upload(CASSETTE, "notes/case/claude.1.judge.yaml", "skill.files/0a1b2c", "skill.files/.gitattributes")
    for name in (
        "conftest.py",
        "notes/case/run.sh",
        "skill.files/conftest.py",
        ".github/workflows/a.yaml",
        "a/b/link.yaml",
    ):
        [file] = hub.upload(name)
        if "link" in name:
            file.unlink()
            file.symlink_to(hub.artifact / CASSETTE)
        outcome = hub.step("push", approved)
        assert (outcome.code, "is not a cassette" in outcome.out, hub.tip()) == (1, True, approved), name
        file.unlink()

    hook = project.write(hub.fork / "hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    outcome = hub.step("push", approved)
    assert (outcome.code, "gh run download 12 -R owner/skills" in outcome.out) == (1, True)
    hook.unlink()
    assert hub.step("push", approved).code == 0
    sizes = hub.git("ls-tree", "-r", "--format=%(objectmode) %(objectsize)", BRANCH, "cassettes", cwd=hub.fork)
    assert sizes.splitlines() == ["100644 10"] * 4


@pytest.mark.parametrize(
    "keys",
    [
        {"fixture": {"copy": "../../user"}},
        {"fixture": {"copy": "~/secret.txt"}},
        {"fixture": {"copy": ".git/config"}},
        {"fixture": {"copy": "leaky/data"}},
        {"skill": "leaky"},
        {"rivals": ["leaky"]},
        {"plugin": "leaky"},
        {"depends_on": ["../user/secret.txt"]},
    ],
)
def test_untrusted_refuses_files_from_outside_the_project(hub, project, keys):
    project.write("leaky/SKILL.md", SKILL.replace("notes", "leaky"))
    (project.root / "leaky/data").symlink_to(project.write(project.home / "secret.txt", "made up"))
    project.scenario(**keys)
    assert project.run("--dry-run").code == 0
    outcome = project.run("--dry-run", "--untrusted", "--confine=on")
    assert (outcome.code, "leads out of the project" in outcome.text) == (2, True), outcome.text


@pytest.mark.parametrize("flags", [[], ["--confine=on", "--no-gateway"]])
def test_untrusted_needs_confinement_and_the_gateway(hub, project, flags):
    outcome = project.run("--dry-run", "--untrusted", *flags)
    assert (outcome.code, "needs --confine on and the gateway" in outcome.text) == (2, True)
