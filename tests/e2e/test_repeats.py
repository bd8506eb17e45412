"""Repeats, the matrix, and shards."""

import itertools


def test_auto_samples_each_scenario_until_it_is_clear_and_replays_the_same_samples(project, model):
    mixed = itertools.cycle(["no", "ok", "ok", "ok"])
    for name, turn in {"well": "ok", "dead": "no", "mixed": lambda request: next(mixed)}.items():
        project.scenario(name=name, prompt=f"/notes {name.upper()}")
        model.play(turn, when=name.upper())
    flags = ("--repeat", "auto", "--max-repeats", 6)
    for outcome in (project.run(*flags, "--mode", "record"), project.run(*flags, "--mode", "replay")):
        rows = [(item["status"], item["reason"], len(item["trials"])) for item in outcome.report["scenarios"]]
        assert rows == [("fail", "checks", 2), ("error", "inconclusive", 6), ("pass", None, 4)]
        assert "error (inconclusive), flaky  67% (4 of 6; 95% interval 30% to 90%)" in outcome.err
        assert "at least once in 3: 100%; all 3 times: 20%" in outcome.err
    assert len(model.requests) == 12


def test_shards_split_evenly_and_merge_into_one_gate(project):
    for name in "abc":
        project.scenario(name=name, script=["no" if name == "b" else "ok"])
    shards = [
        project.scripted("--shard", f"{index}/4", "--model", "haiku", "--model", "sonnet") for index in range(1, 5)
    ]
    assert [len(shard.report["scenarios"]) for shard in shards] == [2, 2, 1, 1]
    files = [project.write(f"{index}.json", shard.out) for index, shard in enumerate(shards)]
    merged = project.cli("merge", "--json", *files)
    assert (merged.code, merged.report["totals"]["passed"], merged.report["totals"]["failed"]) == (1, 4, 2)
    assert ["b", "fail", "fail"] in [line.split() for line in merged.err.splitlines()]
    assert project.cli("merge", "--pass-threshold", 0.6, *files).code == 0
    empty = project.scripted("--shard", "4/4")
    assert (empty.code, empty.report["scenarios"]) == (0, [])
    for given, said in [
        (files[1:], "shard 1/4 is missing"),
        ([*files, files[0]], "shard 1/4 is given 2 times"),
        ([*files[:3], project.write("other.json", empty.out)], "differ in their scenarios"),
    ]:
        refused = project.cli("merge", *given)
        assert (refused.code, said in refused.err) == (2, True)
    assert project.scripted("--shard", "5/4").code == 2


def test_skipped_scenarios_fail_no_shard_and_a_shards_open_gate_is_not_the_merges(project):
    for name, script in {"a": ["no"], "b": None, "c": ["ok"]}.items():
        project.scenario(name=name, script=script)
    shards = [project.scripted("--agent=api", f"--shard={index}/3", "--pass-threshold=0") for index in (1, 2, 3)]
    assert [(shard.code, *shard.statuses) for shard in shards] == [(0, "a"), (0, "c"), (0, "b")]
    files = [project.write(f"{index}.json", shard.out) for index, shard in enumerate(shards)]
    assert "no failed scenario can fail this gate" in project.cli("merge", *files).text
    project.write("skillprobe.config.json", '{"pass_threshold": 0.8}')
    assert project.cli("merge", *files).code == 1
