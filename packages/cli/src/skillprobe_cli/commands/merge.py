from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from skillprobe_cli.log import verbose_log
from skillprobe_cli.options import given_settings, with_options
from skillprobe_runner.plan import merge
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import Reporting
from skillprobe_runner.store import read_report
from skillprobe_schema import Report


@with_options("gate", "output")
@click.command("merge")
@click.argument("reports", nargs=-1, required=True, metavar="REPORT...")
def command(reports: tuple[str, ...], **values: Any) -> int:
    """Join the JSON reports of all the shards of a run into one report and one gate.

    Exits with 2 if a shard is missing, given twice, or from a different selection of scenarios.
    """
    return merge_and_gate(reports, values).exit_code


def merge_and_gate(reports: Sequence[str], values: dict[str, Any]) -> Report:
    project, registry, flags = Project.find(Path.cwd()), Registry(), given_settings(values)
    report = merge([(name, read_report(Path(name))) for name in reports])
    # Shards are given 0 to leave the gate to this command.
    own = {**project.config, **flags}.get("pass_threshold")
    report.pass_threshold = flags.get("pass_threshold", report.pass_threshold or own or 0.0)
    if own is None and not report.pass_threshold:
        report.warnings.append("the shards' --pass-threshold is 0, so no failed scenario can fail this gate. Give one.")
    report.allow_errors = flags.get("allow_errors", report.allow_errors)
    settings = project.settings({**flags, "mode": report.mode})
    with verbose_log(settings, registry):
        reporting = Reporting(project, registry, settings, report)
        reporting.analyse()
        return reporting.publish()
