"""`login` around the real `claude setup-token`, which signs in to a stand-in service."""

import json
import os
import select
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil
import pytest

from support.oauth import GOOD_CODE, TOKEN, sign_in_service
from support.project import wait_until

SKILLPROBE = [str(Path(sys.executable).with_name("skillprobe"))]
AS_ON_WINDOWS = """
from skillprobe_cli import main, relay
relay._through_pty = lambda argv, show, _: relay.through_pipe(argv, show)
main.main()
"""
OLD_LOGIN = json.dumps({"version": 1, "token": "an-older-token"})


@pytest.fixture
def stored(project):
    path = project.home / ".skillprobe/credentials.json"
    path.parent.mkdir()
    path.write_text(OLD_LOGIN)
    with sign_in_service(project.tmp) as variables:
        project.env |= variables
        yield path


class Login:
    """The command, on a narrow terminal or on pipes, once it has asked for the code."""

    def __init__(self, project, request, *, on_terminal, program=SKILLPROBE):
        if on_terminal:
            self.keyboard, stdin = self.screen, stdout = os.openpty()
            termios.tcsetwinsize(stdin, (24, 50))
        else:
            (stdin, self.keyboard), (self.screen, stdout) = os.pipe(), os.pipe()
        for descriptor in {stdin, stdout, self.keyboard, self.screen}:
            request.addfinalizer(lambda descriptor=descriptor: os.close(descriptor))
        self.stdin, self.shown = stdin, b""
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stdout}
        self.process = subprocess.Popen([*program, "login"], env=project.env, cwd=project.root, **streams)
        request.addfinalizer(self.process.kill)
        wait_until(lambda: b"prompted" in self._read())
        [self.claude] = [item for item in psutil.Process(self.process.pid).children() if item.status() != "zombie"]

    def type(self, *strokes):
        for keys in strokes:
            time.sleep(0.5)
            os.write(self.keyboard, keys.encode())

    def finish(self):
        wait_until(lambda: self._read() and self.process.poll() is not None)
        self._read()
        assert b"Traceback" not in self.shown
        assert not self.claude.is_running()
        return self.process.returncode

    def _read(self):
        while select.select([self.screen], [], [], 0)[0]:
            self.shown += os.read(self.screen, 65536)
        return self.shown


@pytest.mark.parametrize("way", ["terminal", "pipes", "no-pty"])
def test_the_token_is_stored_privately_and_never_shown(project, stored, request, way):
    program = [sys.executable, "-c", AS_ON_WINDOWS] if way == "no-pty" else SKILLPROBE
    login = Login(project, request, on_terminal=way != "pipes", program=program)
    login.type(*([f"{GOOD_CODE}#state\n"] if way == "pipes" else [f"{GOOD_CODE}#state", "\r"]))
    assert login.finish() == 0, login.shown
    assert (json.loads(stored.read_text())["token"], stored.stat().st_mode & 0o777) == (TOKEN, 0o600)
    assert [part for part in (b"MadeUp", b"01234", b"endAA") if part in login.shown] == []
    assert (project.cli("logout").code, stored.exists()) == (0, False)
    assert project.cli("logout").out == "No token was stored.\n"


def test_ctrl_c_keeps_the_old_token_and_restores_the_terminal(project, stored, request):
    login = Login(project, request, on_terminal=True)
    login.type("\x03")
    assert (login.finish(), stored.read_text()) == (130, OLD_LOGIN)
    assert termios.tcgetattr(login.stdin)[3] & termios.ECHO


def test_a_refused_code_at_the_end_of_piped_input_keeps_the_old_token(project, stored, request):
    login = Login(project, request, on_terminal=False)
    login.type("a-wrong-code#state\n")
    os.dup2(login.stdin, login.keyboard)  # Closes the pipe, and leaves the finalizer something to close.
    assert (login.finish(), stored.read_text()) == (1, OLD_LOGIN)
    assert b"Nothing was stored" in login.shown
