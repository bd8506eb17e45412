import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillprobe_schema.documents import parse_json_document, parse_yaml_document, read_document
from skillprobe_schema.problems import InputError
from skillprobe_schema.skills import parse_skill
from skillprobe_schema.storage import parse_json, slug


def aliases(levels, leaf="x"):
    return f"a0: &a0 {leaf}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(levels))


REFUSED = {
    "size.yaml": ("#" * 5_000_001, None, "5 MB"),
    "nodes.yaml": (aliases(9), 7, "1,000,000 nodes"),
    "characters.yaml": (aliases(4, "x" * 10_000), 5, "50,000,000 characters"),
    "depth.yaml": ("[" * 101 + "]" * 101, 1, "limit of 100"),
    "abyss.yaml": ("[" * 100_000, 1, "limit of 100"),
    "alias-depth.yaml": (f"- &a {'[' * 60}{']' * 60}\n- {'[' * 60}*a{']' * 60}", 2, "limit of 100"),
    "depth.json": ("[" * 101 + "]" * 101, 1, "limit of 100"),
    "abyss.json": ("[" * 100_000, None, "limit of 100"),
    "cycle.yaml": ("a: &a [*a]", 1, "names no anchor"),
    "tab.yaml": ("a:\n\tb: 1", 2, "spaces"),
    "colon.yaml": ("a: 1\nb: note: this", 2, "Quote"),
    "escape.yaml": ('a: "\\d+"', 1, "single quotes"),
    "unclosed.yaml": ('a: 1\nb: "open\nc: 2\n', 2, "not valid YAML"),
    "tag.yaml": ("a: !important", 1, "Quote"),
    "control.yaml": ("a: 日本語\nb: \x1b", 2, "plain UTF-8"),
    "two.yaml": ("a: 1\n---\na: 2", 3, "second YAML document"),
    "latin.yaml": ("a: 1\nb: é".encode("latin-1"), 2, "UTF-8"),
    "wide.yaml": ("a: 1".encode("utf-16"), 1, "UTF-8"),
    "fence.yaml": ("```yaml\na: 1\n```", 1, "code fence"),
    "no-break.yaml": ("a:\xa0b\nc: d", 2, "Line 1 has a no-break"),
    "empty.json": ("", 1, "is empty"),
    "comment.json": ("{\n// why\n}", 2, "no comments"),
}


def read(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_document(path)


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_line_and_the_cause(tmp_path, name):
    content, line, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as raised:
        read(tmp_path / name, content)
    assert raised.value.problems[0].line == line


def test_files_just_inside_the_limits_are_read(tmp_path):
    assert read(tmp_path / "a.yaml", "#" * 5_000_000).root.is_null
    assert json.dumps(read(tmp_path / "a.yaml", "[" * 100 + "]" * 100).root.plain()).count("[") == 100
    assert len(read(tmp_path / "a.yaml", aliases(5)).root.value) == 6


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("---\n", "\r")])
def test_text_survives_however_it_was_saved(tmp_path, start, newline):
    text = "make: |\n  all:\n  \techo 日本語 😀\nשם: a\tb\ntyped: [no, 1.10, 010, 2026-01-01, 1e3, 7, true]\n"
    assert read(tmp_path / "a.yaml", start + text.replace("\n", newline)).root.plain() == {
        "make": "all:\n\techo 日本語 😀\n",
        "שם": "a\tb",
        "typed": ["no", "1.10", "010", "2026-01-01", "1e3", 7, True],
    }


def test_a_merged_key_may_be_overridden_but_a_typed_one_may_not(tmp_path):
    document = read(tmp_path / "a.yaml", "a: &a {x: 1, y: 2}\nb:\n  <<: *a\n  x: 3\n  x: 4\n")
    assert document.root.plain()["b"] == {"x": 3, "y": 2}
    assert [(item.line, item.message) for item in document.problems] == [
        (5, "duplicate key `x`, first given on line 4")
    ]


scalars = st.none() | st.booleans() | st.integers(-999, 999) | st.text()


@given(st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=5))
def test_json_reads_back(value):
    assert parse_json_document(json.dumps(value, indent="\t"), Path("a.json")).root.plain() == value


@pytest.mark.parametrize(
    ("text", "description", "flaw"),
    [
        ("---\ndescription: Use when: it's asked\n---\n", "Use when: it's asked", None),
        ("---\ndescription: >\n  two\n  lines\n---", "two lines", None),
        ("\n---\ndescription: a\n---\n", "", "blank line"),
        ("---\ndescription: a\n", "", "never closed"),
        ("---\nname: a\n---\n", "", "no `description`"),
    ],
)
def test_frontmatter(text, description, flaw):
    skill = parse_skill(text)
    assert skill.description == description
    assert flaw in skill.flaw if flaw else skill.flaw is None


def test_slugs_are_distinct_and_safe():
    slugs = [slug(name) for name in ("a-b", "A-b", "a b", "../a-b", "日本", "中国", "nul", "x" * 300)]
    assert len({item.lower() for item in slugs} - {"nul"}) == len(slugs)
    assert all(item.replace("-", "").isalnum() and item.isascii() and len(item) < 70 for item in slugs)


def test_half_a_surrogate_pair_becomes_storable():
    assert parse_json(rb'["\ud83d", "\ud83d\ude00"]') == ["?", "😀"]


def test_booleans_are_read_in_each_case_that_yaml_allows(tmp_path):
    assert read(tmp_path / "a.yaml", "[True, FALSE, 'True', no]").root.plain() == [True, False, "True", "no"]


def test_only_curly_quotes_that_stand_in_for_straight_ones_get_a_warning(tmp_path):
    document = read(tmp_path / "a.yaml", "- '“a”'\n- ‘b’\n- “c” or “d”\n- say “e”\n- “f”\n")
    assert [(problem.severity, problem.line) for problem in document.problems] == [("warning", 2), ("warning", 5)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r'"é\ud83c\udf75 \uD83C\uDF75"', "é🍵 🍵"),
        (r'"\\\ud83c\udf75"', "\\🍵"),
        (r'"\\ud83c\\udf75"', r"\ud83c\udf75"),
        (r"'\ud83c\udf75'", r"\ud83c\udf75"),
        ('|-\r\n  "\\ud83c\\udf75"', r'"\ud83c\udf75"'),
    ],
)
def test_an_emoji_that_is_escaped_as_in_json(typed, meant):
    text = f'🍵: "é \\ud83c\\udf75" # 日本\r\n\r\nkey: {typed}\r\nlast: "\\ud83c\\udf75"'
    assert parse_yaml_document(text, Path("a.yaml")).root.plain() == {"🍵": "é 🍵", "key": meant, "last": "🍵"}


def test_half_of_an_escaped_emoji_is_named():
    with pytest.raises(InputError, match=r"a\.yaml:2: .*half of a pair"):
        parse_yaml_document('a: "\\ud83c\\udf75"\nb: "\\ud83c"', Path("a.yaml"))
