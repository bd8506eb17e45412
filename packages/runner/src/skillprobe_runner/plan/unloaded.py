"""`--keep-going`: a file that cannot be loaded stands in the report as an error, and the others run."""

from msgspec import Struct, structs

from skillprobe_runner.collect import Collection, nearest_skill
from skillprobe_runner.project import Project
from skillprobe_schema import Scenario
from skillprobe_schema.problems import Fault, Problem


class Unloaded(Struct):
    scenario: Scenario
    """It stands for the file, and is never run."""
    fault: Fault


def set_aside(collection: Collection, project: Project) -> tuple[Collection, list[Unloaded]]:
    """What is left of the collection without its faulty files, and those. An error that is no file's stays."""
    faults: dict[str, list[Problem]] = {}
    for problem in collection.errors:
        if problem.file:
            faults.setdefault(problem.file, []).append(problem)
    sound = [item for item in collection.scenarios if project.shown(item.source) not in faults]
    others = [problem for problem in collection.problems if problem.file not in faults]
    unloaded = [_unloaded(file, problems, project) for file, problems in faults.items()]
    return structs.replace(collection, scenarios=sound, problems=others), unloaded


def _unloaded(file: str, problems: list[Problem], project: Project) -> Unloaded:
    source = project.root / file
    skill = nearest_skill(source, project.root)
    scenario = Scenario(name=file, source=source, line=problems[0].line or 1, skill=skill, prompt="", checks=())
    message = "\n".join(["the file could not be loaded:", *(problem.located for problem in problems)])
    return Unloaded(scenario, Fault("unsupported", message))
