"""Ways in which a comparison or a mutant could tell an untruth."""

import json

from support.model import bash

SKILL = "---\nname: notes\ndescription: Keeps notes at sea.\n---\n## Greeting\n\nAlways say AHOY.\n"
BARE = "---\ndescription: Saves.\n---\n"


def obedient(request):
    return "AHOY, ok" if "Always say AHOY" in request.everything else "ok"


def statuses(outcome):
    return {mutant["description"]: mutant["status"] for mutant in outcome.report["mutants"]}


def test_the_run_without_the_skill_keeps_its_inputs_and_need_not_use_the_skills_files(project, model):
    project.skill(SKILL, files={"examples/in.txt": "INPUT", "scripts/tidy.sh": "#!/bin/sh\n"})
    project.write("vendor/notes/SKILL.md", SKILL)
    copies = ["skills/notes/examples", {"from": "vendor/notes", "to": ".claude/skills/notes"}]
    copies += [{"from": "vendor", "to": "home:.claude/skills"}]
    ran_it = {"tool_used": {"name": "Bash", "input_matches": r"tidy\.sh"}}
    project.scenario({"file_exists": "out.txt"}, ran_it, fixture={"copy": copies})
    project.scenario("skill_used", name="only-fires")
    model.play(bash("cp in.txt out.txt"), "ok")
    model.play(lambda request: bash(f"cp in.txt out.txt; {request.skill_dir}/scripts/tidy.sh"), "ok", when="AHOY")
    for index in (1, 2):
        project.write(f"{index}.json", project.run("--ablate", "--shard", f"{index}/2").out)
    [comparison] = project.cli("merge", "--json", "1.json", "2.json").report["comparisons"]
    assert (comparison["difference"], comparison["pass_anyway"]) == (0, ["case"])
    assert "only ask whether the skill fired" in comparison["left_out"]["only-fires"]
    without = [request for request in model.requests if "notes: buy milk" in request.heard]
    assert ["at sea" in request.everything for request in without] == [False, False]


def test_a_recording_that_fails_without_any_damage_catches_nothing(project, model):
    project.skill(BARE, files={"save.sh": "#!/bin/sh\n"})
    project.scenario()
    save = lambda request: bash(f"{request.skill_dir}/save.sh; true")  # noqa: E731
    model.play(save, "no")
    assert project.run("--mode", "record").code == 1
    model.play(save, "ok")
    assert set(statuses(project.cli("mutate", "--json")).values()) == {"survived"}


def test_a_flaky_scenario_catches_nothing_by_chance_and_an_unmeasured_one_leaves_no_survivor(project, model):
    project.skill(SKILL)
    project.scenario(min_pass_rate=0.5)
    project.scenario(name="unmeasured", prompt="/notes break")
    replies = iter(["ok", "no", "no", "no", "ok"])
    model.play(lambda request: next(replies))
    model.play({"status": 400}, when="break")
    outcome = project.cli("mutate", "--json", "--agent", "api", "--repeat", 2, "--allow-errors", 1)
    assert statuses(outcome) == {"blank the description": "survived", 'drop the section "Greeting"': "error"}
    assert "unmeasured" in outcome.report["mutants"][1]["message"]


def test_shards_divide_the_mutants_and_a_selection_is_owned_up_to(project, model):
    project.skill(SKILL)
    project.scenario({"output_contains": "AHOY"}, name="strict")
    project.scenario(name="weak")
    model.play(obedient)
    shards = [statuses(project.cli("mutate", "--json", "--agent=api", f"--shard={index}/2")) for index in (1, 2)]
    assert shards == [{"blank the description": "survived"}, {'drop the section "Greeting"': "caught"}]
    part = project.cli("mutate", "--json", "--agent=api", "-k", "weak")
    assert (part.report["not_run"], "may protect" in part.err) == (["strict"], True)
    assert project.cli("mutate", "-k", "none", "--allow-empty").code == 0


def test_each_skill_of_a_plugin_is_mutated_and_covered(project, model):
    project.write("notes/.claude-plugin/plugin.json", json.dumps({"name": "kit"}))
    project.write("notes/skills/notes/SKILL.md", SKILL)
    project.write(
        "notes/skills/other/SKILL.md",
        "---\ndescription: Rests.\ndisable-model-invocation: true\n---\n## Idle\n\nRest.\n",
    )
    project.write("notes/skills/other/guide.md", "Never read.")
    project.scenario({"output_contains": "AHOY"}, skill=None, plugin="notes", prompt="/kit:notes buy milk")
    model.play(obedient)
    outcome = project.cli("mutate", "--json")
    assert statuses(outcome) == {
        "blank the description": "survived",
        'drop the section "Greeting"': "caught",
        'drop the section "Idle"': "survived",
        "empty guide.md": "survived",
    }
    assert "Coverage of other: 0 of 1 files" in outcome.err


def test_a_script_that_only_a_check_or_a_fixtures_copy_runs_is_still_tried(project):
    project.skill(BARE, files={"verify.sh": "#!/bin/sh\necho fine\n", "scripts/make.sh": "#!/bin/sh\ntouch made\n"})
    project.scenario({"command_succeeds": "~/.claude/skills/notes/verify.sh | grep fine"}, script=["ok"], name="a")
    copied = {"copy": "skills/notes/scripts"}
    project.scenario({"file_exists": "made"}, fixture=copied, script=[bash("./make.sh"), "ok"], name="b")
    assert list(statuses(project.cli("mutate", "--json", "--mode=scripted")).values()) == ["caught"] * 4


def test_each_arm_of_a_dialogue_shows_a_turns_judge_and_stub_check_only_that_turn(project, model):
    project.skill(SKILL)
    first = ["skill_used", {"stub_called": "gh"}, {"output_contains": "AHOY"}]
    second = [{"stub_not_called": "gh"}, {"judge": "It is polite"}]
    turns = [{"prompt": "/notes milk", "assert": first}, {"prompt": "/notes thanks", "assert": second}]
    project.scenario(prompt=None, turns=turns, stubs={"commands": {"gh": [{"stdout": "12"}]}})
    model.play(bash("gh pr list"), obedient, "ok then")
    votes = [{"criterion": 1, "evidence": "seen", "verdict": "pass"}]
    model.play(json.dumps({"verdicts": votes}), when="final response")
    own, without = project.run("--ablate").trials
    assert own["status"] == "pass"
    checks = [(check["turn"], check["status"]) for check in without["checks"]]
    assert checks == [(1, "pass"), (1, "fail"), (2, "pass"), (2, "pass"), (None, "pass")]
    judged = [request.heard for request in model.requests if "final response" in request.heard]
    assert [("thanks" in text, "milk" in text) for text in judged] == [(True, False)] * 2
