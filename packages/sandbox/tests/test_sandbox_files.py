"""Paths, copies, snapshots and removal."""

import os
import re
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from skillprobe_sandbox import Sandbox, SandboxError
from skillprobe_sandbox.permissions import read_file


def test_the_readme_example_prints_what_it_says():
    readme = (Path(__file__).parents[1] / "README.md").read_text()
    code, printed = re.findall(r"```(?:python|text)\n(.*?)```", readme, re.DOTALL)
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == printed


@pytest.mark.parametrize("name", ["../x", "ws:a/../../x", "home:../x", "{user}/x", "home:{user}/x", "away/x", "dead"])
def test_a_name_cannot_leave_its_root(box, user, name):
    (box.workdir / "away").symlink_to(user)
    (box.workdir / "dead").symlink_to(user / "x")
    with pytest.raises(SandboxError, match="outside the sandbox"):
        box.write(name.format(user=user), "x")
    assert not list(user.iterdir())


def test_a_skill_is_copied_with_links_resolved_and_answers_left_out(box, tmp_path, put):
    skill = tmp_path / "notes"
    for name in ("SKILL.md", "case.yaml", "evals/answers.json", "__pycache__/a.pyc", "../shared/ref.md"):
        put(skill / name)
    put(skill / "run.sh", "#!/bin/sh\n").chmod(0o500)
    os.mkfifo(skill / "pipe")
    links = {"refs": "../shared", "one.md": "../shared/ref.md", "alias": "case.yaml", "peek": "evals/answers.json"}
    for name, target in links.items():
        (skill / name).symlink_to(target)

    copy = box.install_skill(skill, exclude=frozenset({skill / "case.yaml", skill / "evals"}))

    assert copy == box.home / ".claude/skills/notes"
    modes = {str(path.relative_to(copy)): path.lstat().st_mode for path in copy.rglob("*") if path.name != "refs"}
    assert modes == {"SKILL.md": 0o100644, "run.sh": 0o100755, "one.md": 0o100644, "refs/ref.md": 0o100644}
    assert box.copy(skill / "SKILL.md") == box.workdir / "SKILL.md"


@pytest.mark.parametrize(
    ("target", "message"), [(".", "leads back"), ("../..", "leads back"), ("link", "nothing"), ("gone", "nothing")]
)
def test_a_looping_or_dead_link_is_named(box, tmp_path, put, target, message):
    put(tmp_path / "skill/sub/a")
    (tmp_path / "skill/sub/link").symlink_to(target)
    with pytest.raises(SandboxError, match=f"sub/link .*{message}"):
        box.copy(tmp_path / "skill")


def test_snapshots_see_content_modes_links_and_odd_files(box, user, put):
    put(user / "beyond")
    box.run("for f in same edited gone mode swapped; do echo 1 > $f; done; ln -s same link")
    before = box.snapshot()
    box.run(
        "touch same; echo 2 > edited; rm gone swapped; chmod +x mode; ln -sf edited link; mkdir empty swapped;"
        f"mkfifo fifo; ln -s {user} away; touch $'a\\nb' $'\\xff' 'c\\d' 日本 ~/workdir2"
    )
    added = ["ws:fifo", "ws:away", "ws:a\nb", "ws:\udcff", "ws:c\\d", "ws:日本", "home:workdir2"]
    assert box.snapshot().changes_since(before) == {
        **dict.fromkeys(added, "added"),
        **dict.fromkeys(["ws:edited", "ws:mode", "ws:link"], "modified"),
        **dict.fromkeys(["ws:gone", "ws:swapped"], "deleted"),
    }


def test_an_unreadable_file_is_recorded_and_stays_unreadable(box):
    box.run("mkdir locked; echo 1 > locked/file; chmod 0 locked/file locked")
    before = box.snapshot()
    assert read_file(box.workdir, "locked/file") == b"1\n"
    assert before.items["ws:locked/file"].size == 2
    assert box.snapshot().changes_since(before) == {}
    assert stat.S_IMODE(box.path("locked").stat().st_mode) == 0


@pytest.mark.parametrize(
    ("command", "extra"),
    [("rm -r ~/workdir", {}), ("rm -r ~", {}), ("cd; rm -r workdir; ln -s {user} workdir", {"home:workdir": "added"})],
)
def test_a_deleted_or_replaced_root_counts_as_deleted_files(box, user, put, command, extra):
    put(user / "beyond")
    box.write("a", "1")
    before = box.snapshot()
    box.run(command.format(user=user))
    assert box.snapshot().changes_since(before) == {"ws:a": "deleted", **extra}
    box.close()
    assert (user / "beyond").exists()


def test_read_only_trees_are_removed_and_a_closed_sandbox_stays_gone(box):
    box.run("mkdir -p a/b/c; touch a/b/c/f; chmod 0 a/b/c; chmod 500 a/b a ~")
    box.close()
    with pytest.raises(SandboxError, match="stopped"):
        box.run("true")
    assert not box.home.parent.exists()


def test_a_temp_folder_inside_a_repository_is_avoided(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    assert Path(tempfile.gettempdir()).is_relative_to(tmp_path)
    with Sandbox() as box:
        assert not box.workdir.is_relative_to(tmp_path)
        assert "not a git repository" in box.run("git status").output
