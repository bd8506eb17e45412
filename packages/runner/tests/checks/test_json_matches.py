"""JSON by path and by schema."""

import subprocess
import sys

import pytest

from skillprobe_schema import Files
from skillprobe_schema.files import FileEntry
from support.checking import context_with, decoded, result_of

TEXTS = {
    "ws:out.json": b'\xef\xbb\xbf{"total": 555, "price": 19.9, "id": "007", "ok": true, "none": null, "empty": [],'
    b' "items": [{"n": 1, "tag": "a"}, {"n": 2, "tag": "ab"}]}',
    "ws:cut.json": b'{"total": 555',
    "ws:latin.json": b'"caf\xe9"',
    "ws:deep.json": b"[" * 200_000 + b"]" * 200_000,
}
CONTEXT = context_with(Files(dict.fromkeys(TEXTS, FileEntry("file")), TEXTS.__getitem__))


@pytest.mark.parametrize(
    ("keys", "status", "said"),
    [
        ("at: $.total, equals: 555", "pass", ""),
        ("at: $.total, equals: 555.00", "pass", ""),
        ("at: $.total, equals: '555'", "fail", "$['total'] is 555"),
        ("at: $.price, equals: 19.90", "pass", ""),
        ("at: $.id, equals: 007", "pass", ""),
        ("at: $.ok, equals: 1", "fail", "is true"),
        ("at: $.none, equals: null", "pass", ""),
        ("at: $.total, equals: null", "fail", ""),
        ("at: $.gone, equals: null", "fail", "nothing is at `$.gone`"),
        ("at: $.none", "pass", ""),
        ("at: '$.empty[*]', matches: .", "fail", "nothing is at"),
        ("at: '$.items[0]', equals: {tag: a, n: 1.0}", "pass", ""),
        ("at: '$.items[0]', equals: {tag: a, n: true}", "fail", ""),
        ("at: '$.items[*].tag', matches: ^a", "pass", ""),
        ("at: '$.items[*].tag', matches: b", "fail", "$['items'][0]['tag']"),
        ("at: '$.items[?@.n > 1].tag', equals: ab", "pass", ""),
        ("at: $.total, matches: '^5+$'", "pass", ""),
        ("schema: {required: [total], properties: {price: {maximum: 19.90}}}", "pass", ""),
        ("at: $.items, schema: {items: {properties: {n: {maximum: 1}}}}", "fail", "$['items'][1].n, 2 is greater"),
        ("schema: {$ref: 'other.json'}", "error", "No other file or address is read"),
    ],
)
def test_one_file(keys, status, said):
    result = result_of(f"json_matches: {{path: out.json, {keys}}}", CONTEXT)
    assert (result.status, said in result.message) == (status, True), result.message


@pytest.mark.parametrize(
    ("path", "status"),
    [("cut.json", "fail"), ("gone.json", "fail"), ("latin.json", "error"), ("deep.json", "error"), ("*.json", "fail")],
)
def test_files_that_are_not_json(path, status):
    assert result_of({"json_matches": {"path": path, "at": "$.total"}}, CONTEXT).status == status


def test_a_schema_in_a_file_counts_among_the_arguments(tmp_path):
    check, results = {"json_matches": {"path": "out.json", "schema": str(tmp_path / "schema.json")}}, []
    for key in ("total", "sum"):
        (tmp_path / "schema.json").write_text(f'{{"required": ["{key}"]}}')
        results.append(result_of(check, CONTEXT))
    assert [result.status for result in results] == ["pass", "fail"]
    assert results[0].arguments != results[1].arguments


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("at: total", "is not a JSONPath"),
        ("at: $", "it needs"),
        ("schema: {type: strang}", "the schema is not valid at $.type"),
        ("schema: no-such-schema.json", "is not a file or folder"),
    ],
)
def test_mistakes_are_found_when_the_scenario_loads(keys, said):
    assert said in decoded(f"json_matches: {{path: a, {keys}}}")[1][0]


def test_the_libraries_are_imported_only_when_used():
    code = "import sys, skillprobe_runner.checks; sys.exit(any(m.startswith(('jsons', 'jsonp')) for m in sys.modules))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
