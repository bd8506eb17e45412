"""A check that could not look at a file has no verdict, and says why."""

import pytest

from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.file_changes import FileChangeTracker
from skillprobe_sandbox import Sandbox
from skillprobe_schema import Agent, Fault, Unmeasured
from skillprobe_schema.files import FileEntry, Files, heeding
from support.checking import after, context_with, decoded, result_of
from support.documents import pdf

WORK = r"""
mkdir plain wide latin pictures packed linked empty real aliased tools "$TMPDIR/away"
for folder in plain wide latin pictures packed linked; do echo ok > $folder/a.txt; done
printf '\357\273\277KEY\r\n' > marked.txt
printf '\377\376K\0E\0Y\0' > wide/b.dat
printf 'K\0E\0Y\0' > unmarked
printf 'caf\351\n' > latin/b
printf '\211PNG\r\n\032\n\0\0\0\rIHDR' > pictures/b.png
printf '\0\1\2\3\377KEY' > pictures/c.o
echo KEY | gzip > packed/b.gz
echo KEY > "$TMPDIR/away/b.txt"
ln -s "$TMPDIR/away/b.txt" linked/b.txt
mkdir out; ln -s "$TMPDIR/away" out/build
ln -s /bin/sh tools/sh
echo KEY > real/b.txt; echo ok > aliased/a.txt; ln -s ../real aliased/latest; ln -s . aliased/loop
ln -s nowhere dangling; mkfifo pipe
printf '\377\376[\0]\0' > wide.json
truncate -s 200G huge; truncate -s 60M large.json
"""


@pytest.fixture(scope="module")
def context():
    with after(WORK) as made:
        yield made


@pytest.mark.parametrize(
    ("path", "more", "contains", "lacks", "said"),
    [
        ("marked.txt", {"pattern": "^KEY"}, "pass", "fail", ""),
        ("wide/b.dat", {}, "error", "error", "wide/b.dat is not UTF-8 text"),
        ("unmarked", {}, "error", "error", "`encoding`"),
        ("wide/b.dat", {"encoding": "utf-16"}, "pass", "fail", ""),
        ("wide/b.dat", {"encoding": "utf-16-le", "pattern": "^KEY"}, "pass", "fail", ""),
        ("wide/b.dat", {"encoding": "latin-1"}, "error", "error", "is not latin-1 text"),
        ("latin/b", {"pattern": "café"}, "error", "error", "latin/b is not UTF-8"),
        ("latin/b", {"pattern": "café", "encoding": "latin-1"}, "pass", "fail", ""),
        ("pictures/b.png", {}, "error", "error", "b.png is not text"),
        ("pictures/{a.txt,b.png}", {}, "error", "error", "b.png is not text"),
        ("pictures/*", {}, "fail", "pass", "passed over, with no text in them: ws:pictures/b.png, ws:pictures/c.o"),
        ("pictures/*.png", {}, "error", "error", "no file that matches"),
        ("wide/*", {}, "error", "error", "wide/b.dat"),
        ("latin/*", {}, "error", "error", "latin/b"),
        ("packed/*", {}, "error", "error", "an archive"),
        ("wide/*", {"pattern": "ok"}, "pass", "fail", ""),
        ("linked/b.txt", {}, "error", "error", "linked/b.txt is a link that leaves"),
        ("linked/*", {}, "error", "error", "linked/b.txt is a link that leaves"),
        ("linked/*", {"pattern": "ok"}, "pass", "fail", ""),
        ("out/build/b.txt", {}, "error", "error", "out/build is a link that leaves"),
        ("out/**/*.txt", {}, "error", "error", "out/build is a link that leaves"),
        ("aliased/**/*.txt", {}, "pass", "fail", ""),
        ("aliased/*/b.txt", {}, "pass", "fail", ""),
        ("pipe", {}, "error", "error", "a pipe"),
        ("huge", {}, "error", "error", "size limit of 1,000 MB"),
        ("large.json", {"pattern": "a(?!b)"}, "error", "error", "size limit of 50 MB"),
        ("dangling", {}, "fail", "fail", "no such file"),
        ("empty", {}, "fail", "fail", "only a folder"),
    ],
)
def test_searching(context, path, more, contains, lacks, said):
    for kind, status in (("file_contains", contains), ("file_not_contains", lacks)):
        result = result_of({kind: {"path": path, "pattern": "KEY", **more}}, context)
        assert result.status == status
        assert said in " ".join([result.message, *result.notes])


@pytest.mark.parametrize(
    ("path", "exists", "absent"),
    [
        ("out/build/b.txt", "error", "error"),
        ("out/build/*", "error", "error"),
        ("out/*/b.txt", "error", "error"),
        ("**/never", "error", "error"),
        ("**/a.txt", "pass", "fail"),
        ("out/*.txt", "fail", "pass"),
        ("tools/**/*.txt", "fail", "pass"),
        ("tools/sh", "pass", "fail"),
        ("aliased/**/b.txt", "pass", "fail"),
        ("huge", "pass", "fail"),
    ],
)
def test_existence(context, path, exists, absent):
    assert [result_of({kind: path}, context).status for kind in ("file_exists", "file_absent")] == [exists, absent]


def test_json(context):
    assert result_of({"json_valid": "wide.json"}, context).status == "error"
    assert result_of({"json_valid": {"path": "wide.json", "encoding": "utf-16"}}, context).status == "pass"
    assert "size limit of 50 MB" in result_of({"json_valid": "large.json"}, context).message


def test_a_plugins_check_is_told_too(context):
    for look in (lambda f: f.read("latin/b"), lambda f: f.find_files("linked/*"), lambda f: f.read_bytes("huge")):
        with pytest.raises(Unmeasured):
            look(context.files)
    assert context.files.target("ws:linked/b.txt") is None


@pytest.mark.parametrize("name", ["utf-9", "base64", "a\0"])
def test_an_unknown_encoding_is_refused_when_the_scenario_loads(name):
    assert "is not a text encoding" in decoded({"json_valid": {"path": "a", "encoding": name}})[1][0]


def test_a_named_path_is_never_exempt():
    before = """
    mkdir -p ~/.cache/tool src/__pycache__ kept data one two "$TMPDIR/away"; touch ~/.cache/tool/state src/a.py data/a
    ln -s ~/.cache/tool cached; ln -s ../data kept/data; ln -s "$TMPDIR/away" away; ln -s one current
    touch one/a two/a; truncate -s 2G big still
    """
    work = """
    date | tee ~/.cache/tool/state src/__pycache__/a.pyc data/a away/a
    ln -sfn two current; touch -t 200001010000 big
    """
    expected = {
        "fail": ["home:.cache/tool", "home:.cache", "home:.cache/*/state", "src/__pycache__", "**/__pycache__/*"],
        "pass": ["src", "src/**", "still"],
        "error": ["away", "away/a", "big"],
    }
    expected["fail"] += ["cached", "kept", "current/a"]
    with after(work, before=before) as context:
        for status, places in expected.items():
            found = {place: result_of({"file_unchanged": place}, context).status for place in places}
            assert found == dict.fromkeys(places, status)


def test_a_check_ends_at_the_timeout(context):
    files = heeding(context.files, Control().time_limit(0, "reading"))
    result = result_of({"file_not_contains": {"path": "plain/*", "pattern": "KEY"}}, context_with(files))
    assert (result.status, result.reason) == ("error", "timeout")


def test_a_snapshot_ends_inside_a_file_once_the_run_is_interrupted():
    control, looks = Control(), []

    def checkpoint():
        looks.append(control.time_limit(60, "looking")())
        if len(looks) == 3:
            control.cancel(Fault("interrupted", "Ctrl-C"))

    with Sandbox() as box:
        box.run("truncate -s 900M only")
        with pytest.raises(Stopped):
            FileChangeTracker(box, Agent(), lambda: checkpoint)
    assert len(looks) == 3


@pytest.mark.parametrize(
    ("size", "path", "pattern", "contains", "lacks"),
    [
        ("300 0 0 200", "a.pdf", "SSN", "error", "error"),
        ("300 0 0 200", "a.pdf", "Cover", "pass", "fail"),
        ("300 0 0 200", "*.pdf", "SSN", "fail", "pass"),
        ("100 0 0 100", "a.pdf", "SSN", "fail", "pass"),
    ],
)
def test_a_scanned_page_among_others_may_hold_the_match(size, path, pattern, contains, lacks):
    data = pdf("Cover", "", drawing=f"{size} 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
    context = context_with(Files({"ws:a.pdf": FileEntry("file", "1")}, lambda _: data))
    checks = ({kind: {"path": path, "pattern": pattern}} for kind in ("file_contains", "file_not_contains"))
    assert [result_of(check, context).status for check in checks] == [contains, lacks]
