"""`skillprobe capture`."""

import os
import re
import shlex
import sys
from datetime import datetime
from pathlib import Path

import click

from skillprobe_capture.conversation import read_conversation
from skillprobe_capture.recent import recent_conversations, saved_in
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.collect import DEFAULT_FOLDER, DEFAULTS_NAMES, collect
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import InputError

LISTED = 10


@click.command("capture")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", metavar="NAME", help="Write scenarios/NAME.yaml.  [default: the skill's name, and -captured]")
def capture(file: Path | None, name: str | None) -> int:
    """Make a scenario of a saved Claude Code conversation. It calls no model, and runs no captured command.

    With no FILE, it lists this folder's recent conversations that used a skill, and asks which.
    """
    # Every command that a plugin provides loads this module.
    from skillprobe_capture.draft import draft_scenario

    if name is not None and (not re.fullmatch(r"\w[\w.-]{0,99}", name) or f"{name}.yaml" in DEFAULTS_NAMES):
        raise InputError(f"--name: `{name}` cannot name a scenario. Use letters, digits and dashes, not `defaults`.")
    registry = Registry()
    project = Project.find(Path.cwd(), registry)
    conversation = read_conversation(file or _choose(registry))
    skill = conversation.skills[0].called if conversation.skills else ""
    name = name or re.sub(r"\W+", "-", f"{skill}-captured").strip("-")
    draft, folder = (
        draft_scenario(conversation, name, project, registry.secret_variables),
        project.root / DEFAULT_FOLDER,
    )
    target = folder / f"{name}.yaml"
    hides_tests = not folder.exists() and not project.scenario_paths and collect((), project, registry).scenarios
    _create({**{folder / path: data for path, data in draft.binaries.items()}, target: draft.text.encode()})
    for note in draft.notes:
        _say(f"note: {note}")
    if hides_tests:
        _say(f"note: With no PATH, only {DEFAULT_FOLDER}/ is now searched. The config's `scenarios` can add the rest.")
    if errors := collect((str(target),), project, registry).errors:
        raise InputError(*errors, f"{os.path.relpath(target)} was written, but needs these put right.")
    _say("\nRead it first: a run carries out the commands in its `script`. Then:")
    _say(f"  skillprobe run {shlex.quote(os.path.relpath(target))} --mode scripted")
    return 0


def _choose(registry: Registry) -> Path:
    from skillprobe_capture.hiding import hider

    files: list[Path] = []
    for file, found in recent_conversations(Path.cwd()):
        if isinstance(found, InputError):
            _say(f"note: {found.problems[0].message}")
            continue
        files.append(file)
        prompt = " ".join(hider(found, registry.secret_variables)(found.turns[0].prompt).split())[:70]
        skills = ", ".join(skill.called for skill in found.skills)
        _say(f"{len(files):2}  {datetime.fromtimestamp(found.began):%Y-%m-%d %H:%M}  {skills}  {prompt}\n    {file}")
        if len(files) == LISTED:
            break
    if not files:
        raise InputError(f"no conversation in {saved_in()} was begun in {Path.cwd()} and used a skill. Name a FILE.")
    click.echo("Which one? ", nl=False)
    typed = sys.stdin.readline().strip()
    if not sys.stdin.isatty():
        click.echo()
    if chosen := {str(number): file for number, file in enumerate(files, 1)}.get(typed):
        return chosen
    raise InputError(f"none was chosen. Answer with a number from 1 to {len(files)}, or name one as FILE.")


def _create(files: dict[Path, bytes]) -> None:
    for path in reversed(files):
        if os.path.lexists(path):
            raise InputError(f"{os.path.relpath(path)} already exists, so nothing was written. Give another --name.")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(data)
        _say(f"made  {os.path.relpath(path)}")


def _say(text: str) -> None:
    click.echo(strip_control_chars(text))
