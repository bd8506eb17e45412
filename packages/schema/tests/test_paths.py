"""Prefixes, globs and links, against naive oracles that share no code with them."""

import fnmatch
import ntpath
import os
import posixpath
import tempfile
import unicodedata
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from skillprobe_schema import paths
from skillprobe_schema.files import FileEntry, Files

NAMES = ["src", "src2", "Src", "a", "a.b", ".git", "[id]", "é", "e\u0301", "日本", "a b", "a\nb", "!a", "-a", "(a|b)"]
WILDCARDS = ["*", "**", "?", "s*", "*.b", "*2", "[a-s]", "[!a]", "??"]
roots = st.sampled_from(["ws:", "home:"])


def segments(choices, least=0):
    return st.lists(st.sampled_from(choices), min_size=least, max_size=4)


def composed(names):
    return [unicodedata.normalize("NFC", name) for name in names]


def naive_match(pattern, path, match):
    if not pattern or not path:
        return not pattern and not path
    if pattern[0] == "**":
        skips = range(0 if pattern[1:] else 1, len(path) + 1)
        return any(naive_match(pattern[1:], path[skip:], match) for skip in skips)
    return match(path[0], pattern[0]) and naive_match(pattern[1:], path[1:], match)


def naive_matches(pattern, path):
    readings = [fnmatch.fnmatchcase, lambda name, part: fnmatch.fnmatchcase(name, part.replace("[", "[[]"))]
    return any(naive_match(composed(pattern), composed(path), reading) for reading in readings)


@settings(max_examples=400)
@given(roots, segments([*NAMES, "..", "..", ".", "", "C:", "~"]), st.sampled_from("/\\"))
@example("ws:", [".", "C:", "a"], "/")
@example("ws:", ["a", "..", "~"], "/")
def test_a_path_has_one_spelling_and_never_leaves_its_root(root, names, separator):
    plain = "/".join(composed(names))
    expected = posixpath.normpath(plain)
    escapes = any(
        path.startswith("/") or ntpath.splitdrive(path)[0] or path.split("/")[0] in ("..", "~")
        for path in (plain, expected)
    )
    if escapes:
        with pytest.raises(ValueError, match=r"absolute|leaves its root"):
            paths.normalize(root + separator.join(names))
    else:
        normal = paths.normalize(root + separator.join(names))
        assert normal == paths.normalize(normal) == root + ("" if expected == "." else expected)


@settings(max_examples=400)
@given(roots, segments(NAMES + WILDCARDS * 2), roots, st.data())
def test_globs_and_prefixes_match_by_whole_segments(root, pattern, other_root, data):
    # Paths are drawn near the pattern, since random ones would hardly ever match.
    path = [name for part in pattern for name in data.draw(st.just([part]) | segments(NAMES).map(lambda n: n[:2]))]
    path = [name for name in path if name in NAMES] + data.draw(segments(NAMES))[:1]
    typed = paths.normalize(root + "\\".join(pattern))
    assert paths.matches(typed, root + "/".join(path)) == naive_matches(pattern, path)
    covered = any(naive_matches(pattern, path[:depth]) for depth in range(len(path) + 1))
    assert paths.covers(typed, other_root + "/".join(path)) == (covered and root == other_root)


@pytest.mark.parametrize(
    ("prefix", "path", "covered"),
    [
        ("src", "ws:src2/a", False),
        ("src/", "ws:src/a", True),
        ("*.{md,txt}", "ws:a.txt", True),
        ("app/[id]/*.tsx", "ws:app/[id]/page.tsx", True),
        ("app/[...all].tsx", "ws:app/[...all].tsx", True),
        ("{{name}}/*.py", "ws:{{name}}/a.py", True),
        ("*.md", "ws:a.md\n", False),
        ("a/*", "ws:a\\b", False),
    ],
)
def test_names_that_look_like_globs(prefix, path, covered):
    assert paths.covers(paths.normalize(prefix), path) == covered


PLACES = ["d", "d/f", "x", "y", "d/z", "x/f", "y/z", "x/z/f", "gone"]


@given(st.dictionaries(st.sampled_from(["x", "y", "d/z"]), st.sampled_from(PLACES)))
def test_links_resolve_as_on_a_real_disk(links):
    entries = {"ws:d": FileEntry("folder"), "ws:d/f": FileEntry("file")}
    entries |= {f"ws:{name}": FileEntry("link", f"ws:{target}") for name, target in links.items()}
    files = Files(entries, str.encode)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "d").mkdir()
        (root / "d/f").write_text("ws:d/f")
        for name, target in links.items():
            (root / name).symlink_to(root / target)
        for place in PLACES:
            assert bool(files.find(place)) == os.path.lexists(root / place)
            on_disk = [(root / place).read_text()] if os.path.isfile(root / place) else []
            assert [files.read(path) for path in files.find_files(place)] == on_disk
        assert files.find("x/*") == sorted(f"ws:x/{path.name}" for path in root.glob("x/*"))


def test_wildcards_stay_out_of_the_agents_folder_and_accents_match_either_way():
    entries = {
        "home:.claude": FileEntry("folder"),
        "home:.claude/a.md": FileEntry("file"),
        "home:e\u0301.md": FileEntry("file"),
    }
    files = Files(entries, str.encode, own=["home:.claude"])
    assert files.find("home:**/*.md") == ["home:e\u0301.md"]
    assert files.find("home:.claude/*.md") == ["home:.claude/a.md"]
    assert files.read("home:é.md") == "home:e\u0301.md"
