"""However large the run, the outputs and the summary stay within what GitHub takes."""

import json

import pytest

from skillprobe_github.sink import GitHubSink
from skillprobe_runner.grade.aggregate import settle
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.results import ScenarioResult, Totals

LONG = "🎉" * 500


@pytest.mark.parametrize(("size", "entries", "truncated"), [(2, 2, None), (400, 400, True), (4000, 0, True)])
def test_what_is_cut_to_fit_keeps_its_counts(tmp_path, monkeypatch, size, entries, truncated):
    output, summary = tmp_path / "output", tmp_path / "summary"
    summary.write_text("x" * 900_000)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GITHUB_OUTPUT", str(output))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    trial = TrialResult(id="t", status="fail", output=LONG, message=LONG)
    same = {"source": "s.yaml", "skill": "notes", "agent": "api", "model": "m", "status": "fail", "trials": [trial]}
    scenarios = [ScenarioResult(id=str(index), name=str(index), **same) for index in range(size)]
    report = Report(run_id="r", started_at="", mode="live", totals=Totals(), scenarios=scenarios)
    GitHubSink().run_finished(settle(report))

    written = output.read_text(encoding="utf-8")
    [skill] = json.loads(written.splitlines()[-2])
    assert (skill["failed"], len(skill["results"]), skill.get("truncated")) == (size, entries, truncated)
    assert len(written.encode("utf-16")) <= 1_000_000
    assert summary.stat().st_size <= 2**20
    shown = summary.read_text(encoding="utf-8")
    assert (f"0 passed, {size} failed" in shown, "Left out for size" in shown) == (True, bool(truncated))
