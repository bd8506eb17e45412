"""What a killed process leaves in the temp folder is cleared away, and nothing else is."""

import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="needs file locks")
def test_only_the_folders_of_a_dead_owner_are_cleared(tmp_path):
    def run(code):
        argv = [sys.executable, "-c", f"import os\nfrom skillprobe_sandbox import Sandbox\n{code}"]
        subprocess.run(argv, env={"TMPDIR": str(tmp_path)}, check=True)

    run("Sandbox().close(keep=True)")
    precious = tmp_path / "skillprobe-mine" / "notes"
    precious.parent.mkdir()
    precious.touch()
    (tmp_path / "skillprobe-link").symlink_to(precious.parent)
    (tmp_path / ".skillprobe-link.lock").touch()
    before = set(tmp_path.iterdir())
    run("Sandbox().write('a', 'b'); os._exit(0)")
    assert len(set(tmp_path.iterdir()) - before) == 2
    run("Sandbox().close()")
    assert set(tmp_path.iterdir()) == before
    assert precious.exists()
