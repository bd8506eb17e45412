"""A skill's links work in its copy, and none leads back to the original."""

import os

from skillprobe_sandbox.copying import copy_tree, walk
from skillprobe_sandbox.linking import lay_out, restore_links


def test_each_kind_of_link(tmp_path, put):
    for name in ("skill/README.md", "skill/lib/cli.py", "skill/evals/key", "docs/guide.md", "tools/a.py", "tools/b.py"):
        put(tmp_path / name, name)
    skill, copy = tmp_path / "skill", tmp_path / "far/copy"
    links = {
        "SKILL.md": "README.md",
        "run": "lib/cli.py",
        "absolute": str(skill / "lib"),
        "lib/up": "..",
        "guide": "../docs/guide.md",
        "tool": "../tools/a.py",
        "peek": "evals/key",
        "later": "build/out",
        "gone": "../nowhere",
        "loop": "loop",
        "above": "..",
    }
    for name, target in links.items():
        (skill / name).symlink_to(target)

    layout = lay_out(skill, frozenset({skill / "evals"}), [tmp_path / "tools"])
    layout.write(copy)

    kept = {name: os.readlink(copy / name) for name in links if (copy / name).is_symlink()}
    assert kept == {
        "run": "lib/cli.py",
        "absolute": "lib",
        "lib/up": "..",
        "tool": ".linked/tools/a.py",
        "later": "build/out",
    }
    assert {name for name in links.keys() - kept.keys() if (copy / name).exists()} == {"SKILL.md", "guide"}
    assert (copy / "tool").resolve().with_name("b.py").read_text() == "tools/b.py"
    assert set(layout.unfollowed) == {"later", "gone", "loop", "above"}
    assert {"later", "gone", "loop", "above", "lib/up"}.isdisjoint(dict(walk(skill)))


def test_a_resolved_copy_gets_back_the_links_that_it_had(tmp_path, put):
    for name in ("skill/lib/a.py", "skill/lib/b.py", "tools/c.py"):
        put(tmp_path / name, name)
    skill, copy = tmp_path / "skill", tmp_path / "copy"
    for name, target in {"same": "lib/a.py", "moved": "lib/a.py", "folder": "lib", "tool": "../tools/c.py"}.items():
        (skill / name).symlink_to(target)
    copy_tree(skill, copy, frozenset())
    (skill / "moved").unlink()
    for name in ("moved", "added"):
        (skill / name).symlink_to("lib/b.py")

    restore_links(copy, skill, frozenset(), [tmp_path / "tools"])

    links = {path.name: os.readlink(path) for path in copy.iterdir() if path.is_symlink()}
    assert links == {"same": "lib/a.py", "folder": "lib", "tool": str(tmp_path / "tools/c.py")}
    assert (copy / "moved").read_text() == "skill/lib/a.py"
