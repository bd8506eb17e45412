"""docs/cli.md: each command as its `--help` gives it, and the Action's inputs and outputs."""

import inspect
from collections.abc import Iterator

import click
import yaml

from skillprobe_cli.help import GroupedCommand
from skillprobe_cli.main import cli, summaries

from .markdown import REPOSITORY, described, link, page, table

INTRODUCTION = """Every command takes `--help`, and `skillprobe --version` prints the version.
[Configuration](config.md) has the config file, the environment variables and the exit codes.
[The GitHub Action](#the-github-action) is at the end of this page."""

ACTION = "[The guide to CI](ci.md) shows it in a workflow."

GUIDES = {
    "init": "tutorial",
    "run": "concepts",
    "merge": "ci",
    "report": "reports",
    "capture": "capture",
    "mutate": "experiments",
    "improve": "improve",
    "history": "baselines",
}


def _groups(command: click.Command) -> dict[str, list[click.Option]]:
    return (command if isinstance(command, GroupedCommand) else GroupedCommand(command)).flags_by_group()


def _row(flag: click.Option, context: click.Context) -> tuple[str, str, str]:
    spelling, _ = flag.get_help_record(context) or ("", "")
    text, _, default = (flag.help or "").partition("[default: ")
    meaning = described(text, f"the flag {flag.opts[0]} of `{context.info_name}`", "a help text")
    return f"`{spelling}`", default.removesuffix("]"), meaning


def _section(name: str, command: click.Command, run: click.Command) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    yield f"## {name}"
    yield f"```text\nskillprobe {name} {' '.join(command.collect_usage_pieces(context))}\n```"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        yield described(paragraph, f"the command `{name}`", "a docstring")
    if name in GUIDES:
        yield f"See [the guide]({GUIDES[name]}.md)."
    groups = _groups(command)
    if name != "run" and {param.name for param in run.params} <= {param.name for param in command.params}:
        yield "Besides [the flags of `run`](#run), it takes these:"
        groups = {"Options": groups["Options"]}
    for heading, flags in groups.items():
        yield f"### {heading}" if len(groups) > 1 else ""
        yield table(("Flag", "Default", "Meaning"), [_row(flag, context) for flag in flags if not flag.hidden])


def _action() -> Iterator[str]:
    action = yaml.safe_load((REPOSITORY / "ci/action/action.yml").read_bytes())
    yield from ("## The GitHub Action", ACTION)
    for kind in ("input", "output"):
        rows = [
            (
                f"`{name}`",
                f"`{item['default']}`" if "default" in item else "",
                described(item.get("description"), f"the Action's {kind} `{name}`", "one in action.yml"),
            )
            for name, item in action[f"{kind}s"].items()
        ]
        yield table((kind.title(), "Default", "Meaning"), rows)


def render() -> str:
    context, listed = click.Context(cli), summaries()
    commands = {name: command for name in listed if (command := cli.get_command(context, name))}
    overview = table(("Command", "What it does"), [(link(name), text) for name, text in listed.items()])
    sections = [part for name, command in commands.items() for part in _section(name, command, commands["run"])]
    source = "the commands' docstrings, the flags' help or `ci/action/action.yml`"
    return page("The command line", source, [INTRODUCTION, overview, *sections, *_action()])
