"""Which skill, parts, cases and guards a selection gives."""

import json

import pytest

from skillprobe_improve.cases import Exposure, split
from skillprobe_improve.journal import Journal
from skillprobe_improve.planning import describe, too_few
from skillprobe_improve.target import find_target
from skillprobe_runner.plan import load_suite
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import InputError
from support.project import SKILL


def queries(project, skill, texts, **keys):
    project.skill(SKILL.replace("notes", skill), name=skill)
    items = [{"query": text, "should_trigger": True} for text in texts]
    return project.write(f"skills/{skill}/evals/trigger-eval.json", json.dumps({"queries": items, **keys}))


def target(project, path, part="all", **flags):
    return find_target(load_suite([str(path)], flags, Project.find(project.root), Registry()), flags, part)


def numbered(word, number):
    return [f"{word} {index}" for index in range(number)]


def test_a_repeated_query_counts_once_and_one_that_names_the_skill_not_at_all(project):
    found = target(project, queries(project, "notes", ["Jot it", "jot  IT", "/notes go", "Other"]))
    assert [case.name for case in found.scored] == ["Jot it", "Other"]


def test_guards_come_from_beyond_the_paths_but_not_past_a_filter(project):
    ours = queries(project, "notes", numbered("Jot", 8))
    queries(project, "diary", ["Dear diary", "Jot 1"], rivals=["skills/notes"])
    queries(project, "stranger", ["Unrelated"])
    project.scenario(name="saves")
    project.write("scenarios/broken.yaml", "prompt: [\n")
    found = target(project, ours)
    assert [(case.kind, case.name) for case in found.guards] == [("scenario", "saves"), ("rival", "Dear diary (diary)")]
    assert (list(found.original), "scenarios/broken.yaml" in found.warnings[0]) == (["description"], True)
    assert [case.kind for case in target(project, ours, k="Jot").guards] == ["rival"]


def test_each_part_is_measured_by_its_own_cases(project):
    queries(project, "notes", numbered("Jot", 8))
    for name in numbered("case", 4):
        project.scenario(name=name)
    found = {part: target(project, project.root, part) for part in ("description", "body", "all")}
    assert [(len(item.scored), len(item.guards)) for item in found.values()] == [(8, 4), (4, 0), (12, 0)]
    assert list(found["all"].original) == ["description", "body"]


def test_of_several_skills_only_one_may_have_enough_cases(project):
    queries(project, "notes", numbered("Jot", 8))
    queries(project, "diary", numbered("Dear", 7))
    assert target(project, project.root).name == "notes"
    queries(project, "diary", numbered("Dear", 8))
    with pytest.raises(InputError, match="tests of diary, notes"):
        target(project, project.root)


def test_cases_that_lie_beyond_the_paths_or_are_too_scarce_to_win_are_pointed_out(project):
    queries(project, "notes", numbered("Jot", 8))
    for name in numbered("case", 4):
        project.scenario(name=name)
    suite = load_suite([str(project.root)], {}, Project.find(project.root), Registry())
    body, both = target(project, project.root / "skills/notes", "body"), target(project, project.root)
    assert "has 0. The project has 4 more, as in scenarios/case 0.yaml" in too_few(
        suite, body, split([], [], Exposure())
    )
    plan = describe(suite, both, Journal(split(both.scored, [], Exposure())), 3)
    assert "mends only scenarios cannot win with 3 of them sealed" in plan
