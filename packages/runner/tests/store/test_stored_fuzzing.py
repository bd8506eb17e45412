"""A stored trial or report that was damaged is refused with a cause, or else every format can show it."""

import io
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillprobe_reporters import html, junit, markdown
from skillprobe_reporters.json_report import dump
from skillprobe_reporters.terminal import TerminalSink
from skillprobe_runner.grade.aggregate import settle
from skillprobe_runner.store.runs import KeptFiles, Run, StoredTrial, read_report
from skillprobe_runner.store.sanitize import for_report
from skillprobe_schema.files import FileEntry
from skillprobe_schema.problems import InputError
from support import reports
from support.fuzzing import EXTREME, damaged

ONE = reports.report(reports.scenario("a", reports.trial("fail")), **reports.across_scenarios("notes", "fell"))
FILES = KeptFiles({"ws:a": FileEntry("file", "0f"), "ws:b": FileEntry("link", "ws:a")}, ["home:.claude"])
TRIAL = StoredTrial(fingerprint="f", task="t", result=reports.trial(), redacted=False, files=FILES)


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path / "1-live")


def spoiled(value):
    whole = msgspec.json.encode(value)
    reshaped = damaged(json.loads(whole), EXTREME).map(lambda item: json.dumps(item).encode())
    spliced = st.builds(lambda at, junk: whole[:at] + junk + whole[at + 1 :], st.integers(0, len(whole)), st.binary())
    return reshaped | spliced


@given(data=spoiled(ONE))
def test_a_damaged_report(tmp_path, data):
    path = tmp_path / "report.json"
    path.write_bytes(data)
    try:
        report = read_report(path)
    except InputError as error:
        said = str(error)
    else:
        said = None
        assert all(render(report).encode() for render in (html.render, junit.render, markdown.render))
        TerminalSink(io.StringIO()).run_finished(report)
        dump(settle(report), io.StringIO())
    assert said is None or "report.json" in said


@given(data=spoiled(TRIAL))
def test_a_damaged_trial_is_absent_or_usable(run, data):
    run.save_trial(TRIAL)
    assert run.trial(TRIAL.result.id) == TRIAL
    [path] = run.folder.glob("trials/*")
    path.write_bytes(data)
    if stored := run.trial(TRIAL.result.id):
        assert for_report(stored.result).status == stored.result.status
        assert not stored.files or set(run.files(stored.files).survey("ws:*").found) <= stored.files.entries.keys()


@pytest.mark.parametrize("pid", [-1, 0, 10**30, "x"])
def test_a_run_with_a_damaged_owner_is_not_active(run, pid):
    run.claim()
    assert run.is_active
    (run.folder / "owner.json").write_text(json.dumps({"pid": pid, "since": 1.0}))
    assert not run.is_active
