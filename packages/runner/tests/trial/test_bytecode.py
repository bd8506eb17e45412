import os
import subprocess
import sys

import pytest

from skillprobe_runner.trial.bytecode import expire_stale_bytecode

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fwalk")
SECOND = 1_800_000_000


def value_in(folder):
    command = [sys.executable, "-S", "-E", "-c", "import app; print(app.N)"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()


def edited_within_a_second(folder):
    folder.mkdir()
    for text, date in (("N = 1", 0.1), ("N = 2", 0.3)):
        (folder / "app.py").write_text(text)
        os.utime(folder / "app.py", (SECOND + date,) * 2)
        assert value_in(folder) == "1"
    [cached] = folder.glob("__pycache__/*.pyc")
    os.utime(cached, (SECOND + 0.2,) * 2)
    return cached


def test_a_quick_edit_of_the_same_size_takes_effect(tmp_path):
    cached = edited_within_a_second(tmp_path / "src")
    expire_stale_bytecode(tmp_path)
    assert cached.exists()
    assert value_in(tmp_path / "src") == "2"


def test_nothing_is_written_through_a_link(tmp_path):
    cached, workdir = edited_within_a_second(tmp_path / "outside"), tmp_path / "workdir"
    before = cached.read_bytes()
    (workdir / "b/__pycache__").mkdir(parents=True)
    for link, target in {
        "a": cached.parents[1],
        "__pycache__": cached.parent,
        f"b/__pycache__/{cached.name}": cached,
    }.items():
        (workdir / link).symlink_to(target)
    for source in (workdir / "app.py", workdir / "b/app.py"):
        source.touch()
        os.utime(source, (SECOND + 0.3,) * 2)
    expire_stale_bytecode(workdir)
    assert cached.read_bytes() == before
