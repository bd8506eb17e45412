import contextlib
import sys
from pathlib import Path

import click

from skillprobe_reporters import dump
from skillprobe_runner.collect import PartialScenarioFile, ProjectFiles, ScenarioFile, ScenarioKeys, json_schema
from skillprobe_runner.project import Project, Registry, config_type
from skillprobe_schema import InputError, Report


@click.command("schema")
@click.argument("kind", type=click.Choice(["scenario", "defaults", "config", "report"]), default="scenario")
def command(kind: str) -> None:
    """Print the JSON Schema of a scenario (the default), a defaults.yaml, the config or the report.

    It includes what plugins add. In a project that has defaults, a scenario's schema demands neither `prompt` nor
    `assert`.
    """
    if kind == "report":
        import msgspec

        dump(msgspec.json.schema(Report), sys.stdout)
    else:
        registry = Registry()
        dump(json_schema(_target(kind, registry), registry.checks), sys.stdout)


def _target(kind: str, registry: Registry) -> type:
    if kind == "config":
        return config_type(registry.options, ScenarioKeys)
    if kind == "defaults":
        return ScenarioKeys
    with contextlib.suppress(InputError):  # A faulty config is no reason to withhold the schema.
        if ProjectFiles(Project.find(Path.cwd(), registry)).has_defaults():
            return PartialScenarioFile
    return ScenarioFile
