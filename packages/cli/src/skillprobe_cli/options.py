"""Command-line flags, made from the declared options and read by the same decoder as the config file."""

import functools
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, get_args

import click
from msgspec import inspect

from skillprobe_cli.help import GroupedCommand
from skillprobe_runner.collect import Decoder, bare
from skillprobe_runner.project import Option, Registry
from skillprobe_schema import InputError, Node, Scope

_SHORT_FLAGS = {"verbose": ["-v"]}


def with_options(*scopes: Scope, names: Collection[str] = ()) -> Callable[[click.Command], click.Command]:
    """Give a command the flags of the options that have these scopes or names. With neither, those of all options."""

    def add_flags(plain: click.Command) -> click.Command:
        command = GroupedCommand(plain)
        taken = {"help", "h", *(word for param in command.params for word in _words(param))}
        for option in sorted(_installed().values(), key=_place):
            is_wanted = option.scope in scopes or option.name in names or not (scopes or names)
            if is_wanted and (flag := _flag(option)):
                for word in taken & _words(flag):
                    where = f"which `{command.name}` already takes"
                    raise InputError(f"the plugin `{option.plugin}` defines the option `{word}`, {where}")
                taken |= _words(flag)
                command.add_flag(flag, option.group)
        return command

    return add_flags


def given_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Only the flags that were typed, so that the other layers of settings show through."""
    decoder, flags = Decoder(None), {}
    for name, value in values.items():
        if value is not None and value != ():
            node = (
                Node([Node(item, 0, True) for item in value], 0)
                if isinstance(value, tuple)
                else Node(str(value), 0, True)
            )
            option = _installed()[name]
            decoded = decoder.decode_as(node, inspect.type_info(option.annotation), _spelling(name))
            flags[name] = option.with_paths(decoded, lambda typed: Path(typed).absolute())
    if decoder.problems:
        raise InputError(*decoder.problems)
    return flags


def _place(option: Option) -> tuple[int, bool, str]:
    return get_args(Scope).index(option.scope), option.plugin != "builtins", option.plugin


def _installed() -> dict[str, Option]:
    return _options_at(Path.cwd())


@functools.cache
def _options_at(folder: Path) -> dict[str, Option]:
    return Registry(start=folder).options


def _spelling(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _words(param: click.Parameter) -> set[str]:
    """Its name and its flags, each spelt as an option's name."""
    return {word.lstrip("-").replace("-", "_") for word in (param.name, *param.opts, *param.secondary_opts) if word}


def _flag(option: Option) -> click.Option | None:
    """None for a mapping, which only the config file can give."""
    kind, flag = bare(inspect.type_info(option.annotation)), _spelling(option.name)
    if isinstance(kind, inspect.UnionType) and kind.includes_none and len(kind.types) == 2:
        kind = next(bare(item) for item in kind.types if not isinstance(item, inspect.NoneType))
    if isinstance(kind, inspect.DictType | inspect.StructType):
        return None
    if option.negatable:
        text = _help(option, {True: "on", False: "off"}.get(option.default))
        return click.Option([f"{flag}/--no-{flag.lstrip('-')}", option.name], default=None, help=text)
    if isinstance(kind, inspect.BoolType):
        return click.Option(
            [*_SHORT_FLAGS.get(option.name, ()), flag, option.name], is_flag=True, default=None, help=option.help
        )
    default = ", ".join(map(str, option.default)) if isinstance(option.default, tuple | list) else option.default
    return click.Option(
        [flag, option.name],
        multiple=isinstance(kind, inspect.VarTupleType | inspect.ListType),
        metavar=f"[{'|'.join(map(str, kind.values))}]" if isinstance(kind, inspect.LiteralType) else option.metavar,
        help=_help(option, default),
    )


def _help(option: Option, default: object) -> str:
    return option.help if default in (None, "") else f"{option.help}  [default: {default}]"
