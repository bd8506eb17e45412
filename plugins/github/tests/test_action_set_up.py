"""The Action's steps around the run, with stand-ins for the programs that would change this machine."""

import os
import shutil
import subprocess
import sys

import pytest

from skillprobe_github import keeping
from support.project import REPOSITORY

HOSTED = {"RUNNER_ENVIRONMENT": "github-hosted", "RUNNER_OS": "Linux", "MAY_RUN_TOOLS": "."}
STAND_INS = {
    "id": "echo 1001",
    "sudo": 'shift; "$@"',
    "apt-get": 'echo "apt-get $*" >> log; for it; do if [ -e "packages/$it" ]; then cp packages/$it/* bin; fi; done',
    "sysctl": 'echo "sysctl $*" >> log; [ -n "$LOCKED" ] || : > allowed',
    "../packages/bubblewrap/bwrap": "test -e allowed",
    "../packages/python3/python3": "exit 0",
}


@pytest.fixture
def prepare(tmp_path):
    if sys.platform == "win32":
        pytest.skip("the Action does not run on Windows")
    for name, body in STAND_INS.items():
        path = (tmp_path / "bin" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
    for name in ("env", "cp", "git"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "log").touch()

    def run(**variables):
        env = {"PATH": tmp_path / "bin", "HOME": tmp_path, "GITHUB_OUTPUT": "output", "GITHUB_WORKSPACE": "/__w/a"}
        argv = [shutil.which("bash"), REPOSITORY / "ci/action/prepare.sh"]
        done = subprocess.run(argv, cwd=tmp_path, env=env | variables, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr, (tmp_path / "log").read_text()

    return run


def test_githubs_own_runner_gets_confinement_or_a_warning(prepare):
    code, said, log = prepare(**HOSTED, LOCKED="1")
    assert (code, said.startswith("::warning"), "-- bubblewrap" in log) == (0, True, True)
    code, said, log = prepare(**HOSTED)
    assert (code, said, log.endswith("kernel.apparmor_restrict_unprivileged_userns=0\n")) == (0, "", True)


@pytest.mark.parametrize(
    "other",
    [
        {"RUNNER_ENVIRONMENT": "self-hosted"},
        {"RUNNER_OS": "macOS"},
        {"MAY_RUN_TOOLS": ""},
        {"SET_UP_CONFINEMENT": "false"},
    ],
)
def test_any_other_machine_is_left_alone(prepare, other):
    assert prepare(**HOSTED | other) == (0, "", "")


def test_a_container_gets_a_python_and_a_trusted_checkout(prepare, tmp_path):
    code, said, log = prepare(**HOSTED, CONTAINER="c0ffee", SYSTEM_PACKAGES="jq *\n$(touch)\n")
    assert (code, said, "-- jq * $(touch)\n" in log, "sysctl" in log) == (0, "", True, False)
    assert (tmp_path / "output").read_text() == f"python={tmp_path}/bin/python3\n"
    assert "directory = /__w/a" in (tmp_path / ".gitconfig").read_text()


@pytest.mark.parametrize(
    ("given", "cause"),
    [({"CONTAINER": "c"}, "no Python 3.11"), ({"SYSTEM_PACKAGES": "jq"}, "apt-get"), ({"CACHE": "no"}, "`cache`")],
)
def test_what_cannot_be_done_is_named(prepare, tmp_path, given, cause):
    (tmp_path / "bin/apt-get").unlink()
    code, said, _ = prepare(**given)
    assert (code, said.startswith("::error"), cause in said) == (2, True, True)


def test_only_a_new_environment_and_this_steps_report_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"RUNNER_TEMP": str(tmp_path), "SKILLPROBE_CACHE_DIR": str(tmp_path / "cache")})
    keeping.page_path().parent.mkdir()
    keeping.page_path().write_text("an earlier step's")
    start = keeping.before()
    assert keeping.after() == {}
    os.makedirs(os.path.join(start["cache-path"], "python-1"))
    os.environ["RESTORED_KEY"] = keeping.after()["cache-key"]
    assert os.environ["RESTORED_KEY"].startswith(start["cache-prefix"])
    assert keeping.after() == {}
    os.makedirs(os.path.join(start["cache-path"], "npm-1"))
    assert list(keeping.after()) == ["cache-key"]
    os.environ["GITHUB_EVENT_NAME"] = "pull_request_target"
    keeping.page_path().write_text("this step's")
    assert keeping.after().keys() == {"page", "artifact"}
    assert keeping.after()["artifact"] != keeping.after()["artifact"]
