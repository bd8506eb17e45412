"""What users stored with release 0.1.0 opens whole."""

import json
import shutil

import pytest

from released import sample
from released.frozen import FOLDER, edit, install, losses, read, restore
from support.sanity import Sanity

SCENARIOS = ("background", "dialogue", "passed", "plugin", "script", "stubs", "subagent")
OTHER_FORMATS = ("evening", "morning", "eval-1", "Jot down eggs", "Name a planet")
STATUSES = dict.fromkeys([*SCENARIOS, *OTHER_FORMATS], "pass") | {"judged": "fail"}
RECORDED = read("report.json")
GREETER = ("skills/greeter", "--model=claude-sonnet-5-5", "--pass-threshold=0")
SHOWS_SETTINGS = """
import os, msgspec
from skillprobe_schema import hookimpl

@hookimpl
def skillprobe_sinks(settings):
    with open("settings.json", "wb") as file:
        file.write(msgspec.json.encode({name: getattr(settings, name) for name in os.environ["NAMES"].split()}))
    return []
"""


def checks_of(report):
    trials = (trial for scenario in report["scenarios"] for trial in scenario["trials"])
    return {
        trial["id"]: [(check["type"], check["turn"], check["status"]) for check in trial["checks"]] for trial in trials
    }


def cassettes(root):
    return {path.relative_to(root): path.read_bytes() for path in root.glob("cassettes/*/*/*")}


def test_the_cassettes_replay(project, confine):
    restore(project)
    outcome = project.run("--mode=replay", "--concurrency=2", confine, env={"LIST_TOKEN": "another-made-up-value"})
    assert {trial["id"]: trial["message"] for trial in outcome.trials if trial["status"] == "error"} == {}
    assert (outcome.code, outcome.statuses) == (1, STATUSES)
    assert checks_of(outcome.report) == checks_of(RECORDED)
    totals = outcome.report["totals"]
    assert (totals["model_calls"], totals["saved_calls"], totals["saved_usage"]["input_tokens"]) == (0, 34, 3400)
    assert [(score["recall"], score["specificity"]) for score in outcome.report["triggers"]] == [(1, 1)]
    assert cassettes(project.root) == cassettes(FOLDER / "project")


def test_an_edit_that_the_model_would_see_makes_a_cassette_stale(project):
    restore(project)
    edits = {
        "script": ("skills/notes/scripts/count.sh", "notes in", "lines in", "3 lines in"),
        "stubs": ("scenarios/stubs.yaml", "Files a ticket", "Closes a ticket", "create_ticket"),
        "dialogue": ("scenarios/dialogue.yaml", "answer: Work", "answer: Home", "the answer no. 1 changed"),
        "subagent": ("scenarios/subagent.yaml", "delegate it", "do it", "the prompt changed"),
        "passed": ("scenarios/passed.yaml", "[LIST_TOKEN]", "[LIST_TOKEN, OTHER_TOKEN]", "`pass_env` changed"),
        "plugin": ("kit/agents/editor.md", "calmly", "wildly", "agents/editor.md changed"),
        "judged": ("scenarios/judged.yaml", "It is polite", "It is rude", "judge"),
        "eval-1": ("skills/notes/evals/list.txt", "tea", "rum", "list.txt changed"),
        "morning": ("skills/greeter/SKILL.md", "Greet the user", "Ignore the user", "SKILL.md of greeter changed"),
    }
    for file, old, new, _ in edits.values():
        edit(project, file, old, new)
    (project.root / "scenarios/background.yaml").unlink()
    outcome = project.run("--mode=replay", "--concurrency=2")
    trials = {scenario["name"]: scenario["trials"][0] for scenario in outcome.report["scenarios"]}
    for name, (*_, cause) in edits.items():
        assert (name, trials[name]["status"], trials[name]["reason"]) == (name, "error", "cassette_stale")
        assert cause in trials[name]["message"]
    assert outcome.statuses["Jot down eggs"] == "pass"


@pytest.mark.parametrize(
    ("old", "new", "status"), [("Write the note", "Hide the note", "pass"), ("Keeps the", "Loses the", "error")]
)
def test_a_trigger_cassette_depends_on_the_description_and_not_the_body(project, old, new, status):
    restore(project)
    edit(project, "skills/notes/SKILL.md", old, new)
    assert project.run("--mode=replay", "-k", "Jot down").statuses == {"Jot down eggs": status}


@pytest.mark.parametrize("which", [(), (RECORDED["run_id"],), (FOLDER / "report.json",)], ids=["latest", "id", "file"])
def test_the_stored_run_is_shown_whole(project, which):
    restore(project, state=True)
    outcome = project.cli("report", *which, "--json", "--html=r.html", "--junit=r.xml", "--markdown=r.md")
    assert (outcome.code, outcome.statuses, losses(RECORDED, outcome.report)) == (1, STATUSES, [])
    for name in ("r.html", "r.xml", "r.md"):
        assert "It lists milk" in (project.root / name).read_text(encoding="utf-8")


def test_the_stored_run_is_regraded(project):
    restore(project, state=True)
    same = project.cli("report", "--regrade", "--json")
    assert (same.code, same.statuses, checks_of(same.report)) == (1, STATUSES, checks_of(RECORDED))
    edit(project, "scenarios/script.yaml", "pattern: ^3", "pattern: ^4")
    edit(project, "scenarios/stubs.yaml", "times: 1", "times: 2")
    edit(project, "scenarios/dialogue.yaml", "file_absent", "file_exists")
    edit(project, "scenarios/subagent.yaml", "delegate it", "do it")
    changed = {"script": "fail", "stubs": "fail", "dialogue": "fail", "subagent": "error"}
    assert project.cli("report", "--regrade", "--json").statuses == STATUSES | changed


def test_the_stored_run_says_what_failed_last(project):
    restore(project, state=True)
    assert project.run("--mode=replay", "--last-failed").statuses == {"judged": "fail"}


def test_the_stored_run_is_resumed_and_only_what_changed_is_paid_for_again(project, model):
    restore(project, state=True)
    sample.teach(model)
    edit(project, "skills/greeter/tests/morning.yml", "for the morning", "for the dawn")
    outcome = project.run("--mode=record", "--resume", env={"LIST_TOKEN": sample.PASSED_VALUE})
    assert (outcome.statuses, outcome.report["run_id"]) == (STATUSES, RECORDED["run_id"])
    assert [trial["id"] for trial in outcome.trials if not trial["resumed"]] == ["greeter/morning/api.1"]
    assert len(model.requests) == 2


def test_the_shards_merge_and_meet_their_baseline(project):
    restore(project, state=True)
    shards = [FOLDER / "shard-1.json", FOLDER / "shard-2.json"]
    outcome = project.cli("merge", *shards, "--json", "--pass-threshold=0.6")
    assert (outcome.code, outcome.statuses) == (0, {"judged": "fail", "evening": "pass", "morning": "pass"})
    totals = outcome.report["totals"]
    assert (totals["passed"], totals["failed"], totals["model_calls"]) == (2, 1, 6)
    compared = {item["skill"]: (item["status"], item["shared"]) for item in outcome.report["baselines"]}
    assert compared == {"greeter": ("held", 2), "notes": ("held", 1)}
    assert project.cli("merge", *shards, "--pass-threshold=0.7").code == 1
    assert project.cli("merge", shards[0]).code == 2


def test_the_history_is_read(project):
    restore(project, state=True)
    history = project.cli("history", "--json").report["history"]
    rows = [(row["skill"], row["agent"], row["branch"], row["passed"], row["total"]) for row in history]
    assert rows == [
        ("notes", "claude", "main", 9, 10),
        ("tidy", "claude", "main", 1, 1),
        ("greeter", "api", "main", 2, 2),
    ]
    assert losses(RECORDED["history"], history) == []


def assert_a_regression_is_found(project, model, *flags):
    sample.teach(model)
    model.play(sample.verdicts("fail"), when=sample.JUDGED + "(?s:.*)Go away")
    model.play("Go away.", when="^It is evening")
    outcome = project.run(*GREETER, *flags)
    [found] = outcome.report["baselines"]
    assert (outcome.code, found["status"], found["baseline_rate"], found["rate"]) == (1, "regression", 1, 0.5)
    assert (found["shared"], found["recorded_at"]) == (2, RECORDED["started_at"])
    assert outcome.statuses == {"morning": "pass", "evening": "fail"}


def test_the_history_is_a_baseline_and_is_added_to(project, model):
    restore(project, state=True)
    assert_a_regression_is_found(project, model)
    assert sorted(row["passed"] for row in project.cli("history", "greeter", "--json").report["history"]) == [1, 2]


def test_the_report_is_a_baseline(project, model):
    restore(project)
    assert_a_regression_is_found(project, model, f"--baseline={FOLDER / 'report.json'}")


def test_the_sanity_documents_are_a_baseline_and_new_ones_have_their_fields(project, model):
    restore(project)
    [old] = [document for document in read("sanity.json") if document["skill"] == "greeter"]
    with Sanity() as sanity:
        for document in read("sanity.json"):
            sanity.create(document)
        project.env |= sanity.env
        assert_a_regression_is_found(project, model, "--baseline=sanity", "--sanity-project-id=abc123")
        [new] = [item for item in sanity.documents if item["skill"] == "greeter" and item["_id"] != old["_id"]]
    assert [loss for loss in losses(old, new) if loss.endswith("is gone")] == []


def test_every_key_of_the_config_takes_effect(project):
    restore(project)
    shutil.copy(FOLDER / "config.json", project.root / "skillprobe.config.json")
    install(project, "shows_settings", SHOWS_SETTINGS)
    given = read("config.json")
    expected = {key: value for key, value in given.items() if key not in ("$schema", "version", "scenarios")}
    expected |= {"gateway": not expected.pop("no_gateway"), "confirm": not expected.pop("no_confirm")}
    expected |= {key: str(project.root / given[key]) for key in ("skill", "junit", "html", "markdown")}

    outcome = project.cli("report", FOLDER / "report.json", env={"NAMES": " ".join(expected)})

    assert outcome.code == 1, outcome.text
    assert losses(expected, json.loads((project.root / "settings.json").read_bytes())) == []
    assert sorted(path.name for path in project.root.glob("out/*")) == ["junit.xml", "report.html", "report.md"]
    assert len(project.cli("validate", "--json").report["scenarios"]) == 2


def test_the_login_is_used_and_deleted(project, model):
    restore(project)
    sample.teach(model)
    stored = project.home / ".skillprobe/credentials.json"
    stored.parent.mkdir()
    shutil.copy(FOLDER / "login.json", stored)
    assert project.run("scenarios/plugin.yaml", env={"ANTHROPIC_API_KEY": None}).verdict == "pass"
    assert [request.headers["authorization"] for request in model.requests] == [f"Bearer {read('login.json')['token']}"]
    assert (project.cli("logout").code, stored.exists()) == (0, False)
