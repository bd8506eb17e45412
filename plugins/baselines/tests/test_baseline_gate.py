"""The analyser and the SQLite store, given reports that are made by hand."""

import contextlib
import itertools
import multiprocessing
import sqlite3
import subprocess

import pytest
from msgspec import structs

from skillprobe_baselines.analyser import Baselines
from skillprobe_baselines.revision import Revision, find_revision
from skillprobe_baselines.sqlite_store import SqliteStore
from skillprobe_runner.grade.aggregate import scenario_results, settle
from skillprobe_runner.grade.repeats import sequential_test
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_schema import Report, Settings, Trial, TrialResult
from skillprobe_schema.experiments import FinishedRun
from skillprobe_schema.findings import Shard
from skillprobe_schema.results import CheckResult, Totals
from skillprobe_schema.scenario import Scenario

STATUSES = {"P": "pass", "F": "fail", "E": "error", "S": "skip"}
_numbers = itertools.count()


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in ("GITHUB_ACTIONS", "SKILLPROBE_BRANCH"):
        monkeypatch.delenv(name, raising=False)


def finished(root, verdicts, reruns="", *, origin="live", went_live=False, model="m", report=None, auto=False, **given):
    """A letter for each scenario, and one for each rerun that may be asked for."""
    settings, answers, number = Settings(**given), iter(reruns), next(_numbers)
    test, pairs = sequential_test(settings, 1) if auto else None, []
    for index, letter in enumerate(verdicts):
        scenario = Scenario(name=f"s{index}", source=root / f"s{index}.yaml", skill=None, prompt="", checks=())
        for repeat in range(1, 6 if auto else 2):
            trial = Trial(
                scenario=scenario, agent="api", model=model, settings=settings, repeat=repeat, sequential=test
            )
            pairs.append((trial, TrialResult(id=trial.id, status=STATUSES[letter], origin=origin, went_live=went_live)))
    fields = {"run_id": str(number), "started_at": f"2026-01-01T00:00:00.{number:06}+00:00", **(report or {})}
    made = Report(mode=settings.mode, totals=Totals(), pass_threshold=0, allow_errors=9, **fields)
    made.scenarios = scenario_results(pairs, Project(root), Registry())

    def run_more(batch):
        for trial in batch:
            result = TrialResult(id=trial.id, status=STATUSES[next(answers)], variant=trial.variant)
            next(row for row in made.scenarios if row.id == trial.scenario.id).trials.append(result)

    return FinishedRun(
        root=root, settings=settings, report=made, stores=[SqliteStore()], finished=pairs, run_more=run_more
    )


def analysed(run):
    analyser = Baselines()
    analyser.prepare(run)
    analyser.analyse(run)
    return settle(run.report)


def verdict(*arguments, **options):
    report = analysed(finished(*arguments, **options))
    return " ".join([*(item.status for item in report.baselines), str(report.exit_code)])


def saved(root):
    store = SqliteStore()
    store.open(root, Settings())
    return store.oldest_first()


def test_a_fall_of_exactly_the_margin_holds_wherever_it_starts(tmp_path):
    for before in range(2, 11):
        for lost, expected in ((1, "held 0"), (2, "regression 1")):
            options = {"model": f"{before}-{lost}", "confirm": False}
            assert verdict(tmp_path, ("P" * before).ljust(10, "F"), **options) == "no_baseline 0"
            assert verdict(tmp_path, ("P" * (before - lost)).ljust(10, "F"), **options) == expected


@pytest.mark.parametrize(
    ("now", "reruns", "options", "expected"),
    [
        ("FFPF", "FF", {}, "regression 1"),
        ("FFPF", "FE", {}, "regression 1"),
        ("FFPF", "PP", {}, "not_confirmed 0"),
        ("FFPF", "PF", {"regression_margin": 0.25}, "not_confirmed 0"),
        ("FFPF", "PE", {}, "inconclusive 0"),
        ("FFPF", "FF", {"fail_on_regression": False}, "regression 0"),
        ("FPPF", "", {"origin": "replay", "mode": "replay"}, "regression 1"),
        ("FPPF", "P", {"origin": "replay", "went_live": True, "mode": "refresh"}, "not_confirmed 0"),
        ("FPPF", "FPPPPPPPP", {"auto": True}, "not_confirmed 0"),
        ("FPPF", "FF", {"auto": True}, "regression 1"),
        ("FPPP", "", {}, "held 0"),
        ("PPPFFFF", "", {}, "held 0"),
        ("SPPF", "", {}, "held 0"),
        ("EPPF", "", {}, "inconclusive 0"),
        ("EEEE", "", {}, "inconclusive 3"),
        ("FFFF", "", {"base_branch": "next", "model": "other"}, "no_baseline 0"),
        ("FFFF", "", {"baseline": "none"}, "0"),
        ("FFFF", "", {"origin": "scripted", "mode": "scripted"}, "0"),
    ],
)
def test_the_verdict(tmp_path, now, reruns, options, expected):
    verdict(tmp_path, "PPPF")
    assert verdict(tmp_path, now, reruns, **options) == expected


def test_only_a_whole_live_result_is_saved_and_only_once(tmp_path):
    whole = finished(tmp_path, "PPS", baseline="none")
    analysed(whole)
    again = analysed(structs.replace(whole, settings=Settings()))
    assert ([item.status for item in again.baselines], len(again.history)) == (["no_baseline"], 1)
    verdict(tmp_path, "PE")
    verdict(tmp_path, "PP", origin="replay", mode="refresh")
    for report in ({"interrupted": True}, {"shard": Shard(1, 2)}, {"partial_skills": ["no-skill"]}):
        verdict(tmp_path, "PP", report=report)
    (tmp_path / "s1.yaml").touch()
    assert "left out s1.yaml" in analysed(finished(tmp_path, "P")).warnings[0]
    assert len(saved(tmp_path)) == 1
    verdict(tmp_path, "P", report={"left_out": ["no-skill/s1"]})
    verdict(tmp_path, "PP")
    (tmp_path / "s1.yaml").unlink()
    verdict(tmp_path, "P")
    assert [len(result.outcomes) for result in saved(tmp_path)] == [2, 1, 2, 1]


def test_runs_that_make_and_write_one_store_at_once_lose_nothing(tmp_path):
    forking = multiprocessing.get_context("fork")
    runs, together = [finished(tmp_path, "PP") for _ in range(32)], forking.Barrier(4)

    def work(own):
        for run in own:
            together.wait(60)
            assert not analysed(run).warnings

    processes = [forking.Process(target=work, args=(runs[start::4],)) for start in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert ([process.exitcode for process in processes], len(saved(tmp_path))) == ([0] * 4, 32)


def test_a_run_of_one_new_file_does_not_shadow_the_baseline(tmp_path):
    for index in range(3):
        (tmp_path / f"s{index}.yaml").touch()
    verdict(tmp_path, "PP")
    only_new = finished(tmp_path, "PPP")
    del only_new.report.scenarios[:2]
    analysed(only_new)
    assert verdict(tmp_path, "FFP", "FF") == "regression 1"

    moved = finished(tmp_path, "PPP")
    moved.report.scenarios[0].skill = "another"
    assert (analysed(moved).warnings, len(saved(tmp_path))) == ([], 4)


def test_a_flake_on_the_base_branch_does_not_hide_the_next_fall(tmp_path):
    runs = [("PP", ""), ("FP", "P"), ("FP", "F"), ("FP", "")]
    assert [verdict(tmp_path, *run) for run in runs] == ["no_baseline 0", "not_confirmed 0", "regression 1", "held 0"]
    assert [result.passed for result in saved(tmp_path)] == [2, 1, 1, 1]


def test_a_pass_that_skipped_the_judge_neither_invents_nor_hides_a_fall(tmp_path):
    def unjudged(*arguments):
        run = finished(tmp_path, *arguments)
        for scenario in run.report.scenarios:
            scenario.trials[0].checks.append(CheckResult(type="judge", status="skip", message=""))
        return analysed(run).baselines[0].status

    unjudged("PP")
    assert verdict(tmp_path, "PF", "F") == "held 0"
    assert unjudged("FP", "F") == "regression"


def test_a_damaged_or_newer_store_is_reported_and_left_alone(tmp_path):
    verdict(tmp_path, "P")
    path = tmp_path / ".skillprobe/history.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    for content, why in ((path.read_bytes(), "newer skillprobe"), (b"junk" * 99, "not a database")):
        path.write_bytes(content)
        report = analysed(finished(tmp_path, "F"))
        assert (report.baselines[0].status, path.read_bytes()) == ("unavailable", content)
        assert [why in warning for warning in report.warnings] == [True, True]


def test_the_branch_and_commit_are_found(tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    def found(base=None, **env):
        return find_revision(tmp_path, base, env)

    assert found("trunk") == Revision("trunk", None, "trunk")
    git("init", "-qb", "fix/one")
    assert found() == Revision("fix/one", None, "main")
    git("commit", "-qm", "First", "--allow-empty")
    git("branch", "master")
    assert found().base == "master"
    git("branch", "main")
    git("checkout", "-q", "--detach")
    assert found() == Revision("HEAD", git("rev-parse", "HEAD"), "main")
    assert found(SKILLPROBE_BRANCH="main").branch == "main"
    push = {"GITHUB_ACTIONS": "true", "GITHUB_SHA": "abc", "GITHUB_REF": "refs/heads/main", "GITHUB_BASE_REF": ""}
    assert found(**push) == Revision("main", "abc", "main")
    (tmp_path / "event.json").write_text('{"repository": {"default_branch": "trunk"}}')
    assert found(**push, GITHUB_EVENT_PATH=str(tmp_path / "event.json")).base == "trunk"
    pull = push | {"GITHUB_BASE_REF": "next", "GITHUB_HEAD_REF": "main"}
    assert found(**pull | {"GITHUB_REF": "refs/pull/7/merge"}) == Revision("refs/pull/7/merge", "abc", "next")
    assert found(**pull).branch == "refs/pull/main"
