"""docs/cli.md keeps up with the command."""

import re

import click

from skillprobe_cli.main import cli
from skillprobe_runner.project.config import config_type
from skillprobe_runner.project.registry import Registry
from support.project import REPOSITORY

PAGE = (REPOSITORY / "docs/cli.md").read_text(encoding="utf-8")


def test_every_command_has_a_section_that_names_its_flags():
    context, sections = click.Context(cli), re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE)
    texts = {word: text for heading, text in sections for word in heading.split()}
    for name in cli.list_commands(context):
        options = [item for item in cli.get_command(context, name).params if isinstance(item, click.Option)]
        flags = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
        text = texts[name] + (texts["run"] if "takes the flags of `run`" in texts[name] else "")
        assert flags - set(re.findall(r"`(--?[\w-]+)", text)) == set(), name


def test_every_config_key_that_is_not_a_flag_is_named():
    flags = {param.name for param in cli.get_command(click.Context(cli), "run").params}
    keys = config_type(Registry().options).__struct_encode_fields__
    assert [key for key in keys if key not in flags and f"`{key}`" not in PAGE] == []
