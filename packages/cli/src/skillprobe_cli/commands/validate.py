import sys
from pathlib import Path

import click

from skillprobe_reporters import count, dump, strip_control_chars
from skillprobe_runner.collect import Collection, collect
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import ExitCode, InputError


@click.command("validate")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--json", "as_json", is_flag=True, help="Print an object with `scenarios` and `problems`.")
@click.option("--skill", metavar="PATH", help="The skill under test, for other tools' formats.")
def command(paths: tuple[str, ...], as_json: bool, skill: str | None) -> int:
    """Check test files, with no agent and no credential, and list every problem with its file and line.

    Exits with 2 on any error. Warnings leave it at 0, such as that a skill has no trap, or that a scenario's checks
    would hold had the agent done nothing. Whether the agent accepts a SKILL.md is for `doctor` to say.
    """
    project = Project(Path.cwd())
    try:
        registry = Registry()
        project = Project.find(Path.cwd(), registry)
        collection = collect(paths, project, registry, project.settings({"skill": skill} if skill else {}))
    except InputError as error:
        collection = Collection([], error.problems)
    if as_json:
        scenarios = [
            {
                "name": item.name,
                "source": project.shown(item.source),
                "format": item.format,
                "should_trigger": item.should_trigger,
            }
            for item in collection.scenarios
        ]
        dump({"scenarios": scenarios, "problems": collection.problems}, sys.stdout)
    else:
        for problem in collection.problems:
            click.echo(strip_control_chars(str(problem)))
        errors, warnings = len(collection.errors), len(collection.problems) - len(collection.errors)
        valid = count(len(collection.scenarios), "scenario")
        click.echo(f"{valid} loaded, {count(errors, 'error')}, {count(warnings, 'warning')}")
    return ExitCode.BAD_INPUT if collection.errors else ExitCode.OK
