from pathlib import Path
from typing import Any

import click

from skillprobe_cli.log import verbose_log
from skillprobe_cli.options import given_settings, with_options
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import Sinks
from skillprobe_runner.run import regrade as regrade_run
from skillprobe_runner.store import RunStore, read_report


@with_options("output")
@click.command("report")
@click.argument("run", required=False)
@click.option("--regrade", is_flag=True, help="Apply the scenarios' present checks to the stored evidence.")
def command(run: str | None, regrade: bool, **values: Any) -> int:
    """Show a stored run again: the latest, the one with this id, or a saved JSON report. No agent is started.

    The exit code is the one that the run has, as regraded if it was.
    """
    project, registry = Project.find(Path.cwd()), Registry()
    settings = project.settings(given_settings(values))
    with verbose_log(settings, registry):
        sinks, store = Sinks(registry, settings), RunStore(project)
        saved = read_report(Path(run)) if run and Path(run).is_file() else None
        if regrade:
            report = regrade_run(store.find(saved.run_id if saved else run), project, registry)
        else:
            report = saved or store.find(run).report()
        return sinks.finish(report, store).exit_code
