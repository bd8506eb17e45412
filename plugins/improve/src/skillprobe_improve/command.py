"""`skillprobe improve`."""

from pathlib import Path
from typing import Any

import click

from skillprobe_cli import given_settings, verbose_log, with_options
from skillprobe_reporters import verify_outputs
from skillprobe_runner.plan import load_suite
from skillprobe_runner.project import Project, Registry, mode_of
from skillprobe_schema import InputError, Settings


@with_options()
@click.command("improve")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--part",
    type=click.Choice(["description", "body", "all"]),
    default="all",
    help="What to rewrite. Trigger queries measure the description, and scenarios the body.  [default: all]",
)
@click.option("--rewriter-model", metavar="ID", help="As MODEL or PROVIDER:MODEL. By default the agent's model.")
@click.option("--yes", is_flag=True, help="Do not ask before spending.")
@click.option("--apply", is_flag=True, help="Write a rewrite that won into SKILL.md.")
def improve(
    paths: tuple[str, ...], part: str, rewriter_model: str | None, yes: bool, apply: bool, **values: Any
) -> int:
    """Search for a better description or body, test it on sealed cases, and print the diff.

    Exits with 0 on any verdict, 2 on bad input, and 3 if none could be reached.
    """
    from skillprobe_improve.job import ImproveJob

    registry, flags = Registry(), given_settings(values)
    project = Project.find(Path.cwd(), registry)
    _refuse_unfit(project.settings(flags))
    verify_outputs("improve", project.settings(flags))
    repeats = flags.get("repeat")
    flags |= {"repeat": 1, "resume": False}
    suite = load_suite(paths, flags, project, registry)
    with verbose_log(suite.settings, registry, suite.collection.scenarios):
        job = ImproveJob(suite, flags, part, rewriter_model, repeats if isinstance(repeats, int) else None)
        return job.run(has_consent=yes, applies=apply)


def _refuse_unfit(settings: Settings) -> None:
    if not settings.spends:
        raise InputError(
            f"--mode {settings.mode} cannot measure a rewrite, since its replies are fixed whatever the skill says. "
            "Use --mode live."
        )
    if mode_of(settings).records:
        raise InputError(f"--mode {settings.mode} would record texts that are not the skill's. Use --mode live.")
    if settings.shard:
        raise InputError("improve needs all of a skill's cases in one place: drop --shard")
