import sys
from pathlib import Path
from typing import Any

import click

from skillprobe_cli.log import verbose_log
from skillprobe_cli.options import given_settings, with_options
from skillprobe_reporters import count, dump, strip_control_chars, untested_note
from skillprobe_runner.plan import Suite, load_suite, skip_reason, user_calls
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import describe_cost, run_suite, still_to_run
from skillprobe_schema import ExitCode


@with_options()
@click.command("run")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
def command(paths: tuple[str, ...], **values: Any) -> int:
    """Run scenarios through the real agent, each trial in a throwaway workdir and HOME.

    A PATH is a test file, a folder or a glob. With none, it runs the config's `scenarios`, or else those under
    scenarios/, or else all the tests that it finds in the project.

    Exits with 0 if they pass, 1 if they fail, 2 on bad input, and 3 if they could not be measured.
    """
    registry = Registry()
    suite = load_suite(paths, given_settings(values), Project.find(Path.cwd(), registry), registry)
    with verbose_log(suite.settings, registry, suite.collection.scenarios):
        if suite.settings.dry_run:
            _list_trials(suite)
            return ExitCode.FAILED if suite.settings.require_tests and suite.untested else ExitCode.OK
        if suite.needs_consent and sys.stdin.isatty() and sys.stderr.isatty():
            click.echo(strip_control_chars(f"With no PATH, {describe_cost(suite)}"), err=True)
            if not click.confirm("Go on?", err=True):
                return ExitCode.BAD_INPUT
            suite.needs_consent = False
        return run_suite(suite).exit_code


def _list_trials(suite: Suite) -> None:
    trials = still_to_run(suite)
    rows = [
        {
            "name": trial.scenario.name,
            "source": suite.project.shown(trial.scenario.source),
            "agent": trial.agent,
            "model": trial.model,
            "variant": trial.variant,
            "repeat": trial.repeat,
            "skip": skip_reason(trial),
        }
        | ({"user_calls": user_calls(trial)} if trial.scenario.user else {})
        for trial in trials
    ]
    for item in suite.unloaded:
        click.echo(strip_control_chars(f"error: {item.fault.message}"), err=True)
    untested = untested_note(suite.untested, is_required=suite.settings.require_tests)
    for notice in (*suite.selection.notices, *filter(None, [untested])):
        click.echo(strip_control_chars(f"warning: {notice}"), err=True)
    if suite.settings.json:
        dump({"mode": suite.settings.mode, "trials": rows}, sys.stdout)
        return
    for row in rows:
        column = ", ".join(str(row[key]) for key in ("source", "agent", "model") if row[key])
        repeat, skip = f" #{row['repeat']}" if row["repeat"] != 1 else "", row["skip"]
        click.echo(strip_control_chars(f"{row['name']}{repeat}  ({column}){f'  skipped: {skip}' if skip else ''}"))
    click.echo(f"{count(sum(not row['skip'] for row in rows), 'trial')} would run, in {suite.settings.mode} mode.")
    if calls := sum(map(user_calls, trials)):
        click.echo(f"A model would also play the user, in about {count(calls, 'call')} or fewer.")
