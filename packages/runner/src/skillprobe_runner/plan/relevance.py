"""Which of a collection's warnings a run repeats. `validate` gives them all."""

from collections.abc import Sequence

from skillprobe_runner.collect import UNKNOWN_FORMAT, Collection, nearest_skill
from skillprobe_runner.project import Project
from skillprobe_schema import Scenario
from skillprobe_schema.problems import Problem

_MAX_NAMED = 10


def relevant_warnings(collection: Collection, selected: Sequence[Scenario], project: Project) -> list[str]:
    """Those about the selected skills, and those that are about no skill."""
    problems = collection.problems
    if len(selected) < len(collection.scenarios):
        subjects, folders = {item.subject for item in selected}, {item.skill.path for item in selected if item.skill}
        wanted: dict[str, bool] = {}
        for item in collection.scenarios:
            file = project.shown(item.source)
            wanted[file] = wanted.get(file, False) or item.subject in subjects

        def is_relevant(problem: Problem) -> bool:
            if problem.file is None or problem.file in wanted:
                return wanted.get(problem.file or "", True)
            owner = nearest_skill(project.root / problem.file, project.root)
            return owner is None or owner.path in folders

        problems = list(filter(is_relevant, problems))
    unknown = [problem.place for problem in problems if problem.message == UNKNOWN_FORMAT]
    if len(unknown) <= _MAX_NAMED:
        return [problem.located for problem in problems]
    summary = f"{len(unknown)} files look like tests, but are in no known format, so they are not run"
    others = [problem.located for problem in problems if problem.message != UNKNOWN_FORMAT]
    return [*others, f"{summary}: {', '.join(unknown[:3])}, ... `skillprobe validate` names them all."]
