import os
import shlex
from pathlib import Path

import click

from skillprobe_cli.bundled import bundled_files
from skillprobe_cli.starters import find_skill, starters_for
from skillprobe_reporters import count, strip_control_chars
from skillprobe_runner.collect import DEFAULT_FOLDER, collect
from skillprobe_runner.project import CONFIG_NAME, Project, Registry
from skillprobe_schema import InputError

_CONFIG = '{\n  "version": 1\n}\n'
_CONFIG_FOR_WHOLE_PROJECT = '{\n  "version": 1,\n  "scenarios": ["."]\n}\n'


@click.command("init")
@click.option(
    "--skill",
    "typed",
    metavar="PATH",
    multiple=True,
    help="Start scenarios for this skill, not the sample. Repeatable.",
)
@click.option("--all", "for_all", is_flag=True, help="Start scenarios for every skill that has no test.")
def command(typed: tuple[str, ...], for_all: bool) -> None:
    """Write a config file, a sample skill and two scenarios that pass `run --mode scripted` at once.

    Files go in the project's root, and nothing is overwritten. With --skill or --all, each skill gets
    scenarios/NAME-happy.yaml and scenarios/NAME-trap.yaml. Those show only that it loads, until you give them your own
    prompts and checks.
    """
    registry = Registry()
    project = Project.find(Path.cwd(), registry)
    present, skills = collect((), project, registry), [find_skill(path) for path in typed]
    if for_all and (inventory := present.inventory):
        if not inventory.skills:
            raise InputError(f"there is no SKILL.md under {project.root}. `skillprobe init` writes a sample skill.")
        skills += [find_skill(str(skill.path)) for skill in inventory.untested]
        if not skills:
            click.echo("Every skill has a test. Nothing was written.")
            return
    files = starters_for(skills, project) if skills else bundled_files("starter")
    # Once there is a folder of scenarios, a command with no PATH looks nowhere else.
    would_hide_tests = present.is_project_wide and bool(present.scenarios or any(e.file for e in present.errors))
    config = _CONFIG_FOR_WHOLE_PROJECT if would_hide_tests else _CONFIG
    had_config = os.path.lexists(project.root / CONFIG_NAME)
    wanted = {project.root / name: text for name, text in {CONFIG_NAME: config, **files}.items()}
    for folder in {folder for path in wanted for folder in path.parents}:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is in the way: it must be a folder. Nothing was written.")
    for path, text in wanted.items():
        shown = os.path.relpath(path)
        click.echo(
            strip_control_chars(f"made  {shown}" if _create(path, text) else f"kept  {shown} (it was already there)")
        )
    for skill in skills:
        if flaw := skill.text.flaw:
            warning = f"warning: the agent may not load {os.path.relpath(skill.path / 'SKILL.md')}, as {flaw}"
            click.echo(strip_control_chars(warning), err=True)
    if would_hide_tests and had_config:
        advice = f'Add `"scenarios": ["."]` to {CONFIG_NAME} to keep those that lie elsewhere.'
        click.echo(f"warning: with no PATH, only the tests in {DEFAULT_FOLDER}/ are now found. {advice}", err=True)
    elif would_hide_tests:
        others = count(len(present.scenarios), "scenario") if present.scenarios else "faulty tests"
        click.echo(
            f"note: {CONFIG_NAME} also takes in the {others} found elsewhere, so a bare `run` pays for them too."
        )
    # A config that names its own scenarios may not cover these, or may cover far more.
    names_own = project.scenario_paths or would_hide_tests
    where = f" {shlex.quote(os.path.relpath(project.root / DEFAULT_FOLDER))}" if names_own else ""
    click.echo(f"\nNext{', make the prompts and checks fit your skill. Then' if skills else ''}:")
    click.echo(f"  skillprobe validate{where}")
    click.echo(f"  skillprobe run{where} --mode scripted   # free: the real agent, with scripted replies")
    click.echo(f"  skillprobe run{where}                   # a real model: needs `skillprobe login` or an API key")


def _create(path: Path, text: str) -> bool:
    """Create the file. Return False if something has that name already, even a broken link."""
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(text.encode())
    return True
