import pytest

from skillprobe_gateway.cassettes.alignment import is_unordered, same_cut
from skillprobe_gateway.exchange import Block


@pytest.mark.parametrize(
    ("command", "unordered"),
    [
        ("grep -rn TODO .", True),
        ("cd a && grep -i 'a|b;' . --recursive | cut -c1-9", True),
        ("echo $(/usr/bin/find . -type f)", True),
        ("find . | sort; rg x", True),
        ("find . | sort -r", False),
        ("grep -n 'a -r' file", False),
        ("grep x file | tail -r", False),
        ("./find-bugs; echo find it", False),
        ("ls -la", False),
    ],
)
def test_only_a_walk_of_folders_has_no_order(command, unordered):
    assert is_unordered(Block(tool="Bash", input={"command": command})) == unordered


def test_the_search_tools_have_no_order():
    assert [is_unordered(Block(tool=name, input={})) for name in ("Grep", "Glob", "Read")] == [True, True, False]


@pytest.mark.parametrize(
    ("then", "now", "same"),
    [
        ("{{@home}}/a\n{{@home}}/b\n/cut/of", "{{@home}}/a\n{{@home}}/b\n{{@home}}/c\n{{@home}}/d", True),
        ("{{@home}}/a\n{{@home}}/b\n/cut/of", "{{@home}}/a\n{{@home}}/x\n{{@home}}/c\n{{@home}}/d", False),
        ("{{@home}}/a\n{{@home}}/b", "{{@home}}/a\n{{@home}}/b", False),
        ("a\nb", "a\nb\nc", False),
    ],
)
def test_a_large_outputs_size_counts_unless_paths_moved_the_cut(then, now, same):
    frame = "<persisted-output>\nOutput too large ({}KB). Saved.\n\nPreview (first 2KB):\n{}\n...\n</persisted-output>"
    old, new = same_cut(frame.format(136.6, then), frame.format(98.5, now))
    assert (old == new) == same
