"""The entry point. It imports next to nothing, so that `--help` is quick."""

import codecs
import contextlib
import gc
import importlib
import os
import sys
from typing import TYPE_CHECKING

import click

from skillprobe_cli.streams import guard_streams

if TYPE_CHECKING:
    from skillprobe_runner.project import Registry

_COMMANDS = {
    "init": "Start a project, or scenarios for an existing skill.",
    "validate": "Check test files, with no model and no credential.",
    "run": "Run scenarios through the real agent.",
    "report": "Show a stored run again, or regrade it.",
    "show": "Print a scenario's latest stored trial, whole.",
    "merge": "Join the reports of a run's shards.",
    "doctor": "Check the agent, the credential and the skills, at no cost.",
    "login": "Store a Claude subscription token.",
    "logout": "Delete the stored token.",
    "schema": "Print a JSON Schema for editors.",
    "install-skill": "Install the /skillprobe skill for Claude Code.",
}
# A bundled plugin provides these. They are named here because loading the plugins would slow `--help`.
_PLUGIN_COMMANDS = {
    "capture": "Make a scenario of a saved Claude Code conversation.",
    "mutate": "Find the parts of a skill that no scenario protects.",
    "improve": "Search for a better description or body, and test it.",
    "history": "Show how each skill's pass rate has moved.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(summaries())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _COMMANDS:
            module = importlib.import_module(f"skillprobe_cli.commands.{cmd_name.replace('-', '_')}")
            gc.freeze()  # What the imports made lives to the end, so no collection need visit it again.
            command: click.Command = module.command
            return command
        from skillprobe_runner.project import Registry

        return _commands_of(Registry()).get(cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (SystemExit, click.exceptions.Exit) as error:
            from skillprobe_runner.project import plugins_in

            # Only the plugin that provides the command may choose its exit code.
            owners = 0 if ctx.invoked_subcommand in _COMMANDS else 1
            if len(set(plugins_in(error))) > owners:
                return _explain(error)
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(summaries().items()))


def _commands_of(registry: "Registry") -> dict[str, click.Command]:
    from skillprobe_schema import InputError

    commands: dict[str, click.Command] = {}
    for plugin, command in registry.provided("skillprobe_commands"):
        if not (isinstance(command, click.Command) and command.name):
            raise InputError(f"the plugin `{plugin}` offers {command!r}, which is not a `click` command")
        commands.setdefault(command.name, command)
    return commands


def summaries() -> dict[str, str]:
    """Each command's line of `--help`. Only plugins that are not bundled are loaded, and only if there are any."""
    from importlib.metadata import distribution, entry_points

    lines = _COMMANDS | _PLUGIN_COMMANDS
    others = set(entry_points(group="skillprobe")) - set(distribution("skillprobe-harness").entry_points)
    if others or _may_have_own_plugins():
        from pathlib import Path

        from skillprobe_runner.project import Registry
        from skillprobe_schema import InputError

        for entry in (*sorted(others, key=lambda entry: entry.name), None):
            try:
                commands = _commands_of(Registry([entry]) if entry else Registry([], start=Path.cwd()))
            except InputError as error:
                _explain(error)  # One broken plugin is no reason to withhold the help.
                continue
            shown = {name: item.get_short_help_str(80) for name, item in commands.items() if not item.hidden}
            lines |= {name: text for name, text in shown.items() if name not in lines}
    return lines


def _may_have_own_plugins() -> bool:
    """A look at the config's text, which spares `--help` the import of the runner."""
    from pathlib import Path

    with contextlib.suppress(OSError):
        configs = (folder / "skillprobe.config.json" for folder in (Path.cwd(), *Path.cwd().parents))
        return next((b'"plugins"' in path.read_bytes() for path in configs if path.is_file()), False)
    return False


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="skillprobe-harness", prog_name="skillprobe")
def cli() -> None:
    """Test agent skills by running them through the real agent CLI."""
    import logging

    # With no handler at all, `logging` prints errors to stderr, unredacted.
    logging.getLogger().addHandler(logging.NullHandler())


def main() -> None:
    _use_utf8()
    stdout = guard_streams()
    code = _run()
    if trouble := stdout.finish():
        print(f"error: the output could not be written: {trouble}", file=sys.stderr)
    # CI must not go on as if it had the output. A code that already says more is kept.
    sys.exit(code or (3 if trouble else 0))


def _run() -> int | str | None:
    try:
        code: int | None = cli.main(prog_name="skillprobe", standalone_mode=False)
        return code
    except click.ClickException as error:
        error.show()
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except SystemExit as error:
        return error.code
    except Exception as error:
        return _explain(error)


def _explain(error: BaseException) -> int:
    from skillprobe_cli.errors import explain

    return explain(error)


def _use_utf8() -> None:
    """File names and arguments must mean the same under every locale, which only a restart can arrange."""
    if codecs.lookup(sys.getfilesystemencoding()).name != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "skillprobe_cli", *sys.argv[1:]])
