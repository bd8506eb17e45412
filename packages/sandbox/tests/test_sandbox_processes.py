"""Commands' results, and that no child outlives them."""

import subprocess
import sys

import pytest

from skillprobe_sandbox.processes import MAX_OUTPUT_BYTES
from support.children import Children
from support.project import wait_until

OWNER = """
import sys
from skillprobe_sandbox import Confinement, Sandbox
Sandbox(confinement=Confinement() if sys.argv[1].endswith("on") else None).run(sys.argv[2])
"""


@pytest.fixture
def children():
    with Children() as made:
        yield made


def test_results(any_box):
    result = any_box.run("echo one; echo two > /dev/stderr; printf '\\xff'; cat; exit 7")
    assert (result.exit_code, result.output, result.timed_out) == (7, "one\ntwo\n\ufffd", False)
    missing = any_box.run(["no-such-program"])
    assert missing.exit_code != 0
    assert "no-such-program" in missing.output
    flood = any_box.run("yes | head -c 3000000; printf end").output
    assert (len(flood), flood[-5:]) == (MAX_OUTPUT_BYTES, "y\nend")
    assert any_box.run(["printenv", "A"], env={"A": "--x 日本\nb"}).output == "--x 日本\nb\n"


def test_no_survivor_at_a_normal_end(any_box, children):
    assert any_box.run(children.command, timeout=60).output == "started\n"
    assert not children.alive()


def test_no_survivor_at_a_timeout(any_box, children):
    result = any_box.run(f"trap '' TERM; {children.command}; sleep 600", timeout=1.5)
    assert result.timed_out
    assert not children.alive()


def test_no_survivor_after_kill_and_the_sandbox_still_works(any_box, children):
    process = any_box.spawn(f"{children.command}; sleep 600")
    assert process.stdout.readline() == b"started\n"
    wait_until(children.all_alive)
    any_box.kill()
    assert not children.alive()
    assert any_box.run("echo again").output == "again\n"


def test_no_survivor_when_the_owner_is_killed(confine, children, tmp_path):
    argv = [sys.executable, "-c", OWNER, confine, f"{children.command}; sleep 600"]
    env = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path / "user"), "TMPDIR": str(tmp_path / "temp")}
    with subprocess.Popen(argv, env=env) as owner:
        try:
            wait_until(children.all_alive)
        finally:
            owner.kill()
    wait_until(lambda: not children.alive(), timeout=10)


def test_a_launch_is_logged_without_its_variables(any_box, caplog):
    with caplog.at_level("DEBUG", "skillprobe_sandbox"):
        any_box.run(["echo", "an argument"], env={"TOKEN": "made-up-value"})
    assert "['echo', 'an argument']" in caplog.text
    assert "made-up-value" not in caplog.text
