"""A command's exit code when its output cannot be written, and what a crash prints."""

import os
import subprocess
import sys

import pytest

from support.project import KEY

RUN = "run --mode scripted --agent api"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def shell(project, line, **streams):
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **streams}
    return subprocess.run(f"skillprobe {line}", shell=True, cwd=project.root, env=project.env, text=True, **streams)


@needs_full_device
@pytest.mark.parametrize("command", ["--help", "--version", "schema", "validate", RUN, f"{RUN} --json"])
def test_lost_output_is_exit_3_and_a_reader_that_left_is_no_fault(project, command):
    project.scenario(script=["ok"])
    full = shell(project, f"{command} >/dev/full")
    assert (full.returncode, full.stderr.count("the output could not be written")) == (3, 1)
    reading, writing = os.pipe()
    os.close(reading)
    for ended in (shell(project, command, stdout=writing), shell(project, f"{command} >&- <&-")):
        assert (ended.returncode, "rror" in ended.stderr) == (0, False)
    os.close(writing)


@needs_full_device
def test_a_verdict_and_its_reports_outlive_both_streams(project):
    project.scenario(script=["no"])
    assert shell(project, f"{RUN} -v --junit r.xml >/dev/full 2>/dev/full").returncode == 1
    assert "<failure" in (project.root / "r.xml").read_text()
    assert shell(project, "run --no-such-flag 2>/dev/full").returncode == 2


def test_a_crash_prints_no_secret(project):
    project.scenario(script=["ok"], pass_env=["PASSED"])
    program = f"""
import os, sys
from skillprobe_cli.main import main
from skillprobe_runner.run.reporting import Reporting
def crash(self): raise KeyError(os.environ["ANTHROPIC_API_KEY"], os.environ["PASSED"][:15])
Reporting.publish, sys.argv = crash, ["skillprobe", *{RUN.split()}]
main()
"""
    env = project.env | {"ANTHROPIC_API_KEY": KEY, "PASSED": "svc_81d7c2e5a9f0b3c4d6"}
    ended = subprocess.run([sys.executable, "-c", program], cwd=project.root, env=env, capture_output=True, text=True)
    assert ended.returncode == 3
    assert ended.stderr.count("KeyError: ('[redacted:ANTHROPIC_API_KEY]', '[redacted:PASSED]')") == 1
    assert [secret for secret in (KEY, "svc_81") if secret in ended.stderr] == []
