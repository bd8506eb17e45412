from pathlib import Path
from typing import Any

import click

from skillprobe_cli.options import given_settings, setting_options
from skillprobe_runner.analysis import Analysers
from skillprobe_runner.project import Project
from skillprobe_runner.registry import Registry
from skillprobe_runner.shards import merge
from skillprobe_runner.store import read_report
from skillprobe_runner.suite import Sinks
from skillprobe_schema.experiments import FinishedRun
from skillprobe_schema.settings import GATE_SETTINGS, OUTPUT_SETTINGS


@click.command("merge", params=setting_options([*GATE_SETTINGS, *OUTPUT_SETTINGS]))
@click.argument("reports", nargs=-1, required=True, metavar="REPORT...")
def command(reports: tuple[str, ...], **values: Any) -> int:
    """Join the JSON reports of all shards into one report and one gate. A missing or doubled shard is refused."""
    project, registry, flags = Project.find(Path.cwd()), Registry(), given_settings(values)
    report = merge([(name, read_report(Path(name))) for name in reports])
    report.pass_threshold = flags.get("pass_threshold", report.pass_threshold)
    report.allow_errors = flags.get("allow_errors", report.allow_errors)
    settings = project.settings({**flags, "mode": report.mode})
    sinks, analysers = Sinks(registry, settings), Analysers(registry, settings)
    run = FinishedRun(root=project.root, settings=settings, report=report, stores=analysers.stores)
    analysers.prepare(run)
    analysers.analyse(run)
    sinks.tell("run_finished", report)
    return report.exit_code
