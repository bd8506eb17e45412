"""Command-line flags, made from the fields of `Settings` and read by the same decoder as the config file."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click
from msgspec import inspect

from skillprobe_runner.collect import Decoder, bare, type_info
from skillprobe_runner.project import option_details
from skillprobe_schema import InputError, Node, Settings


def setting_options(names: Iterable[str] = Settings.__struct_fields__) -> list[click.Parameter]:
    fields = _fields()
    return [_option(fields[name]) for name in names if option_details(name)]


def given_settings(values: Mapping[str, Any]) -> dict[str, Any]:
    """Only the flags that were typed, so that the other layers of settings show through."""
    decoder, flags, fields = Decoder(None), {}, _fields()
    for name, value in values.items():
        if value is not None and value != ():
            node = (
                Node([Node(item, 0, True) for item in value], 0)
                if isinstance(value, tuple)
                else Node(str(value), 0, True)
            )
            flags[name] = decoder.decode_as(node, fields[name].type, _flag(name))
            if flags[name] and option_details(name).get("is_path"):
                flags[name] = str(Path(flags[name]).absolute())
    if decoder.problems:
        raise InputError(*decoder.problems)
    return flags


def _fields() -> dict[str, inspect.Field]:
    info = type_info(Settings)
    assert isinstance(info, inspect.StructType)
    return {field.name: field for field in info.fields}


def _flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _option(field: inspect.Field) -> click.Option:
    details, kind, flag = option_details(field.name), bare(field.type), _flag(field.name)
    if details.get("negatable"):
        return click.Option([f"{flag}/--no-{flag[2:]}", field.name], default=None, help=details["help"])
    if isinstance(kind, inspect.BoolType):
        return click.Option([flag, field.name], is_flag=True, default=None, help=details["help"])
    default = ", ".join(field.default) if isinstance(field.default, tuple) else field.default
    return click.Option(
        [flag, field.name],
        multiple=isinstance(kind, inspect.VarTupleType),
        metavar=f"[{'|'.join(map(str, kind.values))}]" if isinstance(kind, inspect.LiteralType) else details["metavar"],
        help=details["help"] if default in (None, "") else f"{details['help']}  [default: {default}]",
    )
