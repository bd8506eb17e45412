"""A `--help` that lists flags by purpose, with the everyday ones first."""

import click

from skillprobe_runner.project import MAIN_GROUPS

_SHORT_LIST = 10


class GroupedCommand(click.Command):
    """A command whose flags stand under headings, if it has too many to take in at a glance."""

    def __init__(self, plain: click.Command) -> None:
        vars(self).update(vars(plain))
        self._groups: dict[click.Parameter, str] = {}

    def add_flag(self, flag: click.Option, group: str) -> None:
        self.params.append(flag)
        self._groups[flag] = group

    def flags_by_group(self) -> dict[str, list[click.Option]]:
        """Return the flags under their headings, in the order of `--help`. The command's own come first."""
        flags = [param for param in self.params if isinstance(param, click.Option)]
        if len(flags) <= _SHORT_LIST:
            return {"Options": flags}
        groups: dict[str, list[click.Option]] = {name: [] for name in ("Options", *MAIN_GROUPS)}
        for flag in flags:
            groups.setdefault(self._groups.get(flag, "Options"), []).append(flag)
        return {name: members for name, members in groups.items() if members}

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = self.flags_by_group()
        groups["Options"] = [*groups.get("Options", ()), *filter(None, [self.get_help_option(ctx)])]
        for heading, flags in groups.items():
            with formatter.section(heading):
                formatter.write_dl([record for flag in flags if (record := flag.get_help_record(ctx))])
