"""What differs on macOS, Windows and Ubuntu, as far as folders and stand-in programs can show it."""

import os
import sys
import tempfile

import pytest

from skillprobe_sandbox import Sandbox, confinement_problem
from skillprobe_sandbox.shell import find_bash

WSL = ["Windows/System32/bash.exe", "Local/Microsoft/WindowsApps/bash.exe"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")
@pytest.mark.parametrize("keep", [False, True])
def test_a_long_temp_path_leaves_room_for_a_socket(tmp_path, monkeypatch, keep):
    (long := tmp_path / ("é" * 30)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(long))
    box = Sandbox()
    used = box.tmp
    bind = "import os, socket; socket.socket(socket.AF_UNIX).bind(os.environ['TMPDIR'] + '/' + 's' * 45)"
    result = box.run([sys.executable, "-c", bind])
    (used / "note").write_text("kept")
    box.close(keep=keep)
    assert (result.exit_code, result.output, used.exists()) == (0, "", False)
    assert box.home.is_relative_to(long)
    assert [path.read_text() for path in long.glob("*/tmp/note")] == ["kept"] * keep


@pytest.mark.parametrize(
    ("on_path", "elsewhere", "expected"),
    [
        (["Tools/Git/cmd/git.exe"], ["Tools/Git/bin/bash.exe"], "Tools/Git/bin/bash.exe"),
        (["msys/bash.exe", "Git/mingw64/bin/git.exe"], ["Git/bin/bash.exe"], "Git/bin/bash.exe"),
        ([], ["Program Files/Git/bin/bash.exe"], "Program Files/Git/bin/bash.exe"),
        (["msys/bash.exe"], [], "msys/bash.exe"),
        ([], [], None),
    ],
)
def test_windows_gets_gits_bash_and_never_wsls(tmp_path, monkeypatch, on_path, elsewhere, expected):
    for name in (*WSL, *on_path, *elsewhere):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.setenv("PATH", os.pathsep.join(str((tmp_path / name).parent) for name in (*WSL, *on_path)))
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "Program Files"))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    assert find_bash("win32") == (expected and str(tmp_path / expected))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize(
    ("complaint", "remedy"),
    [
        ("loopback: Failed RTM_NEWADDR: Operation not permitted", "apparmor_restrict_unprivileged_userns=0`"),
        ("setting up uid map: Permission denied", "apparmor_restrict_unprivileged_userns=0`"),
        ("Creating new namespace failed: Operation not permitted", "`--privileged`"),
        ("Unknown option --new-session", "Unknown option --new-session"),
    ],
)
def test_a_refused_bubblewrap_comes_with_its_remedy(tmp_path, monkeypatch, complaint, remedy):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho 'bwrap: {complaint}' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert confinement_problem.__wrapped__().endswith(remedy)
