import sys

import click

from skillprobe_reporters import dump
from skillprobe_runner.collect import ScenarioFile, json_schema
from skillprobe_runner.project import Config, Registry
from skillprobe_schema import Report


@click.command("schema")
@click.argument("kind", type=click.Choice(["scenario", "config", "report"]), default="scenario")
def command(kind: str) -> None:
    """Print the JSON Schema of a scenario (with the installed plugins' checks), the config file or the report."""
    if kind == "report":
        import msgspec

        dump(msgspec.json.schema(Report), sys.stdout)
    else:
        dump(json_schema(ScenarioFile if kind == "scenario" else Config, Registry().checks), sys.stdout)
