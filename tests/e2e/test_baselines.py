"""Baselines, through the installed command."""

import json
import subprocess

import pytest

from support.sanity import TOKEN, Sanity, action_document

LENIENT = ("--agent=api", "--model=m-1.5", "--pass-threshold=0")
PULL_REQUEST = {"GITHUB_ACTIONS": "true", "GITHUB_REF": "refs/pull/7/merge", "GITHUB_SHA": "c0ffee"}


@pytest.fixture(autouse=True)
def two_scenarios(project):
    for name in ("milk", "eggs"):
        project.scenario(name=name, prompt=f"buy {name}")


def verdict(outcome):
    return [item["status"] for item in outcome.report["baselines"]], outcome.code


def history(project):
    return [(item["branch"], item["passed"]) for item in project.cli("history", "--json").report["history"]]


def test_a_fall_fails_the_build_only_when_a_rerun_confirms_it(project, model):
    assert verdict(project.run(*LENIENT, "-k", "milk")) == (["no_baseline"], 0)
    first = project.run(*LENIENT)
    assert verdict(first) == verdict(project.run(*LENIENT, "--resume")) == (["no_baseline"], 0)
    project.write("base.json", "\ufeff" + first.out)

    replies = iter(["no", "ok"])
    model.play(lambda request: next(replies, "no"), when="milk")
    assert verdict(project.run(*LENIENT, env=PULL_REQUEST)) == (["not_confirmed"], 0)
    fallen = project.run(*LENIENT, "--mode=record", env=PULL_REQUEST)
    assert verdict(fallen) == (["regression"], 1)
    assert [trial["variant"] for trial in fallen.trials] == ["default", "default", "confirm"]
    assert [point["passed"] for point in fallen.report["history"]] == [2, 1, 1]
    assert not list(project.root.glob("cassettes/**/*confirm*"))

    replayed = project.cli("run", *LENIENT, "--mode=replay", "--baseline=base.json")
    assert replayed.code == 1
    assert "regression: 1 of 2 passed, against 2 of 2" in replayed.out
    assert history(project) == [("main", 2), ("refs/pull/7/merge", 1), ("refs/pull/7/merge", 1)]
    assert "#####.....  50%     1/2   unknown  refs/pull/7/merge c0ffee" in project.cli("history", "notes").out


def test_a_change_to_one_scenario_refreshes_its_skills_baseline(project, model):
    for arguments in (
        "init -qb main",
        "add .",
        "-c user.name=test -c user.email=test@example.invalid commit -qm First",
    ):
        subprocess.run(["git", *arguments.split()], cwd=project.root, env=project.env, check=True)
    project.scenario(name="milk", prompt="buy more milk")
    report = project.run(*LENIENT, "--changed-since=HEAD").report
    assert (report["totals"]["passed"], report["partial_skills"], history(project)) == (2, [], [("main", 2)])


def test_shards_rerun_what_flipped_and_merge_gates_and_saves_once(project, model):
    project.run(*LENIENT)
    model.play("no", when="milk")
    for index in (1, 2):
        shard = project.run(*LENIENT, f"--shard={index}/2")
        assert verdict(shard) == ([], 0)
        project.write(f"{index}.json", shard.out)
    for _ in range(2):
        assert verdict(project.cli("merge", "--json", "1.json", "2.json")) == (["regression"], 1)
    assert history(project) == [("main", 2), ("main", 1)]
    for baseline, why in (("1.json", "cannot be a baseline"), ("3.json", "does not exist"), ("sqlit", "`sqlite`?")):
        refused = project.run(*LENIENT, f"--baseline={baseline}")
        assert (refused.code, why in refused.err) == (2, True)


def test_sanity_compares_with_the_actions_documents_and_an_outage_loses_nothing(project, model):
    flags = (*LENIENT, "--baseline=sanity", "--sanity-project-id=abc123")
    model.play(f"no {TOKEN} {'x' * 3000}", when="milk")
    with Sanity() as sanity:
        sanity.create(original := action_document({"milk.yml": 1, "eggs.yml": 1}))
        assert verdict(project.run(*flags, env=sanity.env | PULL_REQUEST)) == (["regression"], 1)
        _, ours = sanity.documents
        sanity.fail(503, 503, 503)
        down = project.run(*flags, env=sanity.env)
    expected = {"branch": "refs/pull/7/merge", "commit": "c0ffee", "provider": "anthropic", "passRate": 0.5}
    assert {name: ours[name] for name in expected} == expected
    milk, their_test = ours["results"][1], original["results"][0]
    for theirs, mine in (
        (original, ours),
        (their_test, milk),
        (their_test["expectations"][0], milk["expectations"][0]),
    ):
        assert theirs.keys() <= mine.keys()
    assert (milk["file"], milk["prompt"], milk["passRate"], len(milk["response"])) == ("milk.yaml", "buy milk", 0, 2000)
    assert TOKEN not in json.dumps(ours) + down.text
    assert TOKEN.encode() not in project.stored_bytes()
    assert verdict(down) == (["unavailable"], 0)
    assert "could not be saved to sanity: HTTP 503" in down.report["warnings"][-1]
    assert history(project) == [("refs/pull/7/merge", 1), ("main", 1)]
