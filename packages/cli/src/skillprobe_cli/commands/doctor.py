from pathlib import Path
from typing import Any

import click

from skillprobe_cli.options import given_settings, with_options
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import diagnose
from skillprobe_schema import ExitCode


@with_options(names=["agent", "model", "provider", "confine"])
@click.command("doctor")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
def command(paths: tuple[str, ...], **values: Any) -> int:
    """Check the agent, the credential, and whether each skill is listed to the model whole. It calls no model.

    A PATH is a test file, a folder of them, or a skill's folder. Exits with 1 if it finds something broken.
    """
    is_healthy = True
    for finding in diagnose(paths, given_settings(values), Project.find(Path.cwd()), Registry()):
        click.echo(strip_control_chars(f"{finding.level:8}{finding.subject}: {finding.message}"))
        is_healthy &= finding.level != "problem"
    return ExitCode.OK if is_healthy else ExitCode.FAILED
