"""A check and its negation never both pass, and one has no verdict exactly when the other has none."""

from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from skillprobe_schema import Files, StubCall, ToolCall, plain_text
from skillprobe_schema.files import FileEntry
from support.checking import context_with, result_of

WORDS = st.sampled_from(["KEY", "café", "\n", "\r\n", " ", "a", '"'])
TEXTS = st.lists(WORDS, max_size=5).map("".join)
PATTERNS = st.sampled_from(["KEY", "café", "^a", r"\bKEY\b", "/^key$/im", "a(?!a)", "^$", r"a\s+K"])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
NAMES = ["ws:a.txt", "ws:b", "ws:d/a.txt", "ws:d/c.png", "ws:e"]
PATHS = st.sampled_from([*NAMES, "*", "**", "**/*.txt", "d/*", "e/a.txt", "*/a.txt", "{b,e}"])
ITEMS = st.one_of(
    st.builds(str.encode, TEXTS, ENCODINGS),
    st.binary(max_size=6),
    st.builds(FileEntry, st.just("link"), st.sampled_from([*NAMES, "ws:d", "ws:", None]), st.booleans()),
    st.just(FileEntry("other")),
)
RESULTS = st.none() | TEXTS
INPUTS = st.dictionaries(st.sampled_from(["command", "description"]), TEXTS)
CALLS = st.builds(ToolCall, st.sampled_from(["Bash", "Read"]), INPUTS, result=RESULTS, failed=..., refused=...)


def statuses(kinds, argument, context):
    results = [result_of({kind: argument}, context) for kind in kinds]
    assert "check_crashed" not in [result.reason for result in results], results
    found = tuple(result.status for result in results)
    assert found != ("pass", "pass")
    return found


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(NAMES), ITEMS), PATHS, PATTERNS, st.none() | ENCODINGS, st.sampled_from([2, 99]))
def test_files(items, path, pattern, encoding, piece):
    entries = {name: FileEntry("file") if isinstance(item, bytes) else item for name, item in items.items()}
    context = context_with(Files(entries | {"ws:d": FileEntry("folder")}, items.__getitem__))
    search = {"path": path, "pattern": pattern} | ({"encoding": encoding} if encoding else {})
    with mock.patch.object(plain_text, "PIECE", piece):
        assert statuses(("file_contains", "file_not_contains"), search, context).count("error") != 1
    assert sorted(statuses(("file_exists", "file_absent"), path, context)) in (["fail", "pass"], ["error", "error"])


@given(TEXTS, ENCODINGS, st.sampled_from(["a.txt", "*"]))
def test_a_word_is_never_said_to_be_absent_whatever_its_encoding(text, encoding, path):
    items = {"ws:a.txt": f"{text} café".encode(encoding), "ws:b": b"other"}
    context = context_with(Files(dict.fromkeys(items, FileEntry("file")), items.__getitem__))
    found = statuses(("file_contains", "file_not_contains"), {"path": path, "pattern": "café"}, context)
    assert found in (("pass", "fail"), ("error", "error"))


@given(
    st.lists(CALLS, max_size=3),
    st.fixed_dictionaries(
        {"name": st.just("Bash")},
        optional={
            "input_matches": PATTERNS,
            "input": st.fixed_dictionaries({"command": PATTERNS}),
            "failed": st.booleans(),
            "result_matches": PATTERNS,
        },
    ),
)
def test_tools(calls, call):
    statuses(("tool_used", "tool_not_used"), call, context_with(tool_calls=calls))


@given(TEXTS, st.lists(WORDS, min_size=1, max_size=2), st.lists(st.sampled_from(["notes", "other"])))
def test_the_response_and_skills(output, words, used):
    context = context_with(output=output, skills_used=used)
    statuses(("output_contains", "output_not_contains"), words, context)
    statuses(("skill_used", "skill_not_used"), "notes", context)


@given(st.lists(INPUTS, max_size=3), PATTERNS)
def test_stubs(inputs, pattern):
    context = context_with(stub_calls=[StubCall(name="mcp__t__a", input=given) for given in inputs])
    context.stub_names = ["mcp__t__a"]
    found = statuses(("stub_called", "stub_not_called"), {"name": "mcp__t__a", "input_matches": pattern}, context)
    assert sorted(found) == ["fail", "pass"]
