import sys

import click

from skillprobe_reporters import dump
from skillprobe_runner.collect import ScenarioFile, json_schema
from skillprobe_runner.project import Registry, config_type
from skillprobe_schema import Report


@click.command("schema")
@click.argument("kind", type=click.Choice(["scenario", "config", "report"]), default="scenario")
def command(kind: str) -> None:
    """Print the JSON Schema of a scenario, the config file or the report, with plugins' checks and options."""
    if kind == "report":
        import msgspec

        dump(msgspec.json.schema(Report), sys.stdout)
    else:
        registry = Registry()
        target = ScenarioFile if kind == "scenario" else config_type(registry.options)
        dump(json_schema(target, registry.checks), sys.stdout)
