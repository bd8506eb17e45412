import contextlib
import subprocess
import sys
from pathlib import Path

from skillprobe_runner.stubs.server import StubServer
from skillprobe_runner.stubs.socket_program import SocketProgram
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.stubs import CommandAnswer, Stubs


def test_an_agents_own_call_fails_as_git_does_outside_a_repository_and_is_not_logged(tmp_path):
    """From `git grep`, exit code 1 would tell the agent that nothing matched."""
    stubs = Stubs({"git": (CommandAnswer(stdout="stubbed"),)})
    scenario = Scenario(name="", source=Path(), skill=None, prompt="", checks=(), stubs=stubs)
    server = StubServer(scenario, lambda _, variables: "IN_SHELL" not in variables)
    with contextlib.closing(SocketProgram(tmp_path, server.answer)) as program:
        program.open()
        argv = [sys.executable, program.script, "command", "git", "grep"]
        own = subprocess.run([*argv, "own"], env={}, capture_output=True, text=True)
        skills = subprocess.run([*argv, "skill"], env={"IN_SHELL": "1"}, capture_output=True, text=True)
        assert [call.args for call in server.take_calls()] == [["grep", "skill"]]
    assert [(done.returncode, done.stdout) for done in (own, skills)] == [(128, ""), (0, "stubbed")]
