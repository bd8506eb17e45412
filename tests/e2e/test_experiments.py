"""Does the skill help, and would the tests notice if it broke? The stand-in model acts on the text that it is given."""

import os
import pty
import re
import subprocess

import pytest

from support.model import bash, tool
from support.project import finish

GREETING = "## Greeting\n\nAlways say AHOY.\n\n"
SKILL = f"---\nname: notes\ndescription: Keeps notes at sea.\n---\n# Notes\n\n{GREETING}## Tone\n\nBe brief.\n"
HAIKU = ("--model", "claude-haiku-4-5")


def obedient(request):
    return "AHOY, ok" if "Always say AHOY" in request.heard else "ok"


def git(project, *arguments):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *identity, *arguments], cwd=project.root, env=project.env, check=True, capture_output=True)


def statuses(outcome):
    return {mutant["description"]: mutant["status"] for mutant in outcome.report["mutants"]}


def test_ablation_shows_the_lift_and_the_skill_is_absent_from_the_other_arm(project, model):
    project.skill(SKILL)
    project.write("repo/.claude/skills/notes/SKILL.md", SKILL)
    project.scenario("skill_used", {"output_contains": "AHOY"}, name="needs-it", fixture={"copy": "repo"})
    project.scenario(name="anyway")
    project.scenario(name="ignores-it", prompt="Hello")
    project.scenario("skill_used", name="only-fires")
    model.play(obedient)
    outcome = project.run("--ablate", "--repeat", 5, "--concurrency", 2, "-k", "needs-it", "--html", "report.html")
    [comparison] = outcome.report["comparisons"]
    assert (outcome.code, outcome.statuses) == (0, {"needs-it": "pass"})
    assert (comparison["verdict"], comparison["difference"], comparison["tokens"]) == ("better", 1, 0)
    assert comparison["low"] == pytest.approx(0.1958, abs=1e-4)
    without = [request for request in model.requests if "notes: buy milk" in request.heard]
    assert len(without) == 5
    assert not any(part in request.everything for request in without for part in ("AHOY", "notes at sea", "/notes"))
    assert "+100 points (95% interval +20 to +100)" in outcome.err
    assert "The skill helps." in (project.root / "report.html").read_text()
    [comparison] = project.run("--ablate").report["comparisons"]
    assert (comparison["verdict"], comparison["rate"]["total"]) == ("inconclusive", 2)
    assert comparison["pass_anyway"] == ["anyway", "ignores-it"]
    assert comparison["removed_plugins"] == []
    assert "never used" in comparison["left_out"]["ignores-it"]
    assert "only ask whether the skill fired" in comparison["left_out"]["only-fires"]


def test_a_comparison_names_the_plugin_that_it_removed_and_regrading_says_that_it_drops_it(project, model):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit"}')
    project.write("kit/skills/notes/SKILL.md", SKILL)
    project.scenario(skill=None, plugin="kit", prompt="/kit:notes buy milk")
    model.play(obedient)
    outcome = project.run("--ablate")
    assert outcome.report["comparisons"][0]["removed_plugins"] == ["kit"]
    assert "The whole plugin kit was removed" in outcome.err
    regraded = project.cli("report", "--regrade", "--json")
    assert regraded.report["comparisons"] == []
    assert "the run's comparisons and baselines are left out" in regraded.err


def test_a_comparison_arm_replays_and_its_errors_never_fail_the_gate(project, model):
    project.skill(SKILL)
    project.scenario({"output_contains": "AHOY"})
    model.play(obedient)
    project.run("--mode", "record")
    unrecorded = project.run("--mode", "replay", "--ablate")
    assert (unrecorded.code, unrecorded.report["comparisons"][0]["difference"]) == (0, None)
    project.run("--mode", "refresh", "--ablate")
    replayed = project.run("--mode", "replay", "--ablate")
    assert [(trial["variant"], trial["status"]) for trial in replayed.trials] == [
        ("default", "pass"),
        ("without", "fail"),
    ]
    assert (replayed.report["comparisons"][0]["seconds"], len(model.requests)) == (None, 2)


def test_against_runs_the_skill_as_of_a_revision_with_its_links_and_without_its_tests(project, model):
    project.skill(SKILL, files={"tests/old.yaml": "prompt: x\nassert: [output_contains: ANSWER]\n"})
    project.write("shared/style.md", "OLD STYLE")
    (project.root / "skills/notes/style.md").symlink_to("../../shared/style.md")
    project.scenario({"output_contains": "AHOY"})
    git(project, "init")
    git(project, "add", "--all")
    git(project, "commit", "--message", "First")
    project.skill(SKILL.replace(GREETING, ""))
    project.write("shared/style.md", "NEW STYLE")
    (project.root / "skills/notes/tests/old.yaml").unlink()
    model.play(lambda request: bash(f"cd {request.skill_dir}; cat style.md; ls -R"), obedient)
    outcome = project.run("--against", "HEAD")
    now, then = (trial["tool_calls"][0]["result"] for trial in outcome.trials)
    assert ("NEW STYLE" in now, "OLD STYLE" in then, "old.yaml" in then) == (True, True, False)
    [comparison] = outcome.report["comparisons"]
    assert (outcome.code, comparison["difference"], comparison["revision"]) == (1, -1, "HEAD")
    assert project.run("--against=--output=x").code == 2


FILES = {
    "scripts/save.py": "import helper\nhelper.save()\n",
    "scripts/helper.py": "def save():\n    open('saved.txt', 'w').close()\n",
    "scripts/viewed.sh": "#!/bin/sh\necho unused\n",
    "references/read.md": "Always say AHOY.\n",
    "references/unread.md": "Never looked at.\n",
}


def test_coverage_tells_what_was_read_and_run_even_indirectly(project, confine):
    project.skill(SKILL, files=FILES)
    work = bash("cd {{skill_dir}}; cat scripts/viewed.sh references/rea*; cd -; python3 {{skill_dir}}/scripts/save.py")
    project.scenario(script=[work, "ok"])
    outcome = project.scripted(confine)
    used = {file["path"]: file["scenarios"] for file in outcome.report["coverage"]}
    assert used == {path: [] if path in ("scripts/viewed.sh", "references/unread.md") else ["case"] for path in FILES}
    assert "Coverage of notes: 3 of 5 files" in outcome.err


def test_one_protected_and_one_unprotected_section_yield_exactly_that(project, model):
    project.skill(SKILL, files={"references/unread.md": "Never looked at.\n"})
    project.scenario({"output_contains": "AHOY"}, name="first")
    project.scenario({"output_contains": "AHOY"}, name="second")
    model.play(obedient)
    outcome = project.cli("mutate", "--json", *HAIKU, "--html", "mutants.html", "--markdown", "mutants.md")
    rows = [(m["description"], m["file"], m["line"], m["status"], m["model_calls"]) for m in outcome.report["mutants"]]
    assert rows == [
        ("blank the description", "skills/notes/SKILL.md", 3, "survived", 0),
        ('drop the section "Greeting"', "skills/notes/SKILL.md", 7, "caught", 2),
        ('drop the section "Tone"', "skills/notes/SKILL.md", 11, "survived", 2),
        ("empty references/unread.md", "skills/notes/references/unread.md", 1, "survived", 0),
    ]
    assert (outcome.code, len(model.requests), outcome.report["model_calls"]) == (0, 6, 6)
    assert outcome.err.startswith("Plan: 2 unmutated trials, then 4 mutants")
    assert "about 4 model calls and $0.0008 if none is caught" in outcome.err
    assert "SKILL.md:11" in (project.root / "mutants.md").read_text()
    marked = re.findall(
        r'(?s)>(\w+rotected)</b>.*?data-line="(\d+)">(.*?)\n', (project.root / "mutants.html").read_text()
    )
    assert marked[1:] == [("Protected", "7", "## Greeting"), ("Unprotected", "11", "## Tone")]
    assert (project.root / "skills/notes/SKILL.md").read_text() == SKILL
    assert project.cli("mutate", "--min-caught", 0.5, "-k", "first").code == 1


def test_a_failure_by_chance_and_an_error_are_no_catch_and_the_suite_must_pass_first(project, model):
    project.skill(SKILL)
    project.scenario(prompt="Note this.")
    by_chance = iter(["no"])

    def answer(request):
        return (
            {"status": 400}
            if "AHOY" not in request.heard
            else "ok"
            if "brief" in request.heard
            else next(by_chance, "ok")
        )

    model.play(lambda request: tool("Skill", skill="notes") if "notes at sea" in request.heard else "no", answer)
    outcome = project.cli("mutate", "--json", *HAIKU)
    assert (list(statuses(outcome).values()), outcome.code) == (["caught", "error", "survived"], 3)
    over_budget = project.cli("mutate", "--json", *HAIKU, "--max-cost", 0.0004)
    assert (set(statuses(over_budget).values()), over_budget.report["model_calls"]) == ({"error"}, 2)
    model.play("no")
    failing = project.cli("mutate", "--json")
    assert (failing.code, failing.report["mutants"]) == (1, [])


def test_script_mutants_are_tried_on_replay_first_and_a_stale_cassette_is_no_catch(project, model):
    project.skill("---\ndescription: Saves.\n---\n", files={"save.sh": "#!/bin/sh\necho saved\n"})
    project.scenario()
    model.play(lambda request: bash(f"{request.skill_dir}/save.sh"), "ok")
    project.run("--mode", "record")
    model.requests.clear()
    replayed = project.cli("mutate", "--json", "--mode", "replay")
    assert statuses(replayed).items() >= {"make save.sh fail": "caught", "make save.sh do nothing": "error"}.items()
    assert (replayed.code, model.requests) == (3, [])
    refreshed = project.cli("mutate", "--json", "--mode", "refresh")
    assert [(m["status"], m["model_calls"]) for m in refreshed.report["mutants"][1:]] == [
        ("caught", 0),
        ("survived", 2),
    ]
    assert len(list((project.root / "cassettes").rglob("*.yaml"))) == 1


def test_on_a_terminal_it_asks_before_spending(project, model):
    project.scenario()
    ours, theirs = pty.openpty()
    argv = ["skillprobe", "mutate"]
    process = subprocess.Popen(argv, cwd=project.root, env=project.env, stdin=theirs, stderr=theirs)
    os.write(ours, b"n\n")
    assert (process.wait(60), model.requests) == (130, [])
    assert b"Go on?" in os.read(ours, 4096)
    planned = finish(project.start("mutate", "--dry-run"))
    assert ("drop the text before any heading" in planned.out, model.requests) == (True, [])
