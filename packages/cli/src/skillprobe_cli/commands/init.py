import os
import shlex
from pathlib import Path

import click

from skillprobe_cli.bundled import bundled_files
from skillprobe_cli.starters import find_skill, starter_scenarios
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.collect import DEFAULT_FOLDER
from skillprobe_runner.project import CONFIG_NAME, Project
from skillprobe_schema import InputError

_CONFIG = '{\n  "version": 1\n}\n'


@click.command("init")
@click.option("--skill", "skill_path", metavar="PATH", help="Start scenarios for this skill, in place of the sample.")
def command(skill_path: str | None) -> None:
    """Write a config file, a sample skill and two scenarios that pass at once. Nothing is overwritten."""
    project = Project.find(Path.cwd())
    skill = None if skill_path is None else find_skill(skill_path)
    flaw = skill.text.flaw if skill else None
    files = starter_scenarios(skill, project) if skill else bundled_files("starter")
    wanted = {project.root / name: text for name, text in {CONFIG_NAME: _CONFIG, **files}.items()}
    for folder in {folder for path in wanted for folder in path.parents}:
        if os.path.lexists(folder) and not folder.is_dir():
            raise InputError(f"{folder} is in the way: it must be a folder. Nothing was written.")
    for path, text in wanted.items():
        shown = os.path.relpath(path)
        click.echo(
            strip_control_chars(f"made  {shown}" if _create(path, text) else f"kept  {shown} (it was already there)")
        )
    if flaw:
        click.echo(strip_control_chars(f"warning: the agent may not load this SKILL.md, as {flaw}"), err=True)
    # A config that names its own scenarios may not cover these.
    where = f" {shlex.quote(os.path.relpath(project.root / DEFAULT_FOLDER))}" if project.scenario_paths else ""
    click.echo(f"\nNext{', make the prompts and checks fit your skill. Then' if skill else ''}:")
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
