"""docs/keys.md: the keys of a scenario and of the config, and the checks, as `skillprobe schema` describes them."""

import json
from collections.abc import Iterator, Sequence

from msgspec import NODEFAULT, UNSET, inspect

from skillprobe_cli.commands.run import command as run
from skillprobe_runner.collect import ScenarioFile, ScenarioKeys
from skillprobe_runner.project import Registry, config_type
from skillprobe_schema import Check
from skillprobe_schema.decoding import shorthand_field

from .fields import meaning, struct_info, structs_in, type_in_words
from .markdown import described, link, page, table

INTRODUCTION = """It lists the [keys of a scenario](#scenario-keys), the [checks](#checks) and the
[keys of the config](#config-keys). The guides are [Scenarios](scenarios.md), [Checks](checks.md) and
[Configuration](config.md). Wherever a key takes a list, one value may stand for a list of one."""

CHECKS = """Each item of `assert` is one of these. The guide explains [paths](checks.md#paths),
[regexes](checks.md#regexes) and [the response](checks.md#what-is-graded)."""

CONFIG = "`skillprobe.config.json` takes these keys, and any [flag of `run`](cli.md#run) in snake_case."


class _Sections:
    """Gives each struct one section, under the first key that takes it."""

    def __init__(self) -> None:
        self._headings: dict[type, str] = {Check: "checks", ScenarioKeys: "scenario keys"}

    def of(self, kind: inspect.StructType, prefix: str = "", without: Sequence[str] = ()) -> Iterator[str]:
        fields = [field for field in kind.fields if field.name not in without]
        inner = []
        for field in fields:
            for struct in structs_in(field.type):
                if struct.cls not in self._headings:
                    self._headings[struct.cls] = prefix + field.encode_name
                    inner.append(struct)
        yield table(("Key", "Value", "Default", "Meaning"), [self._row(kind, field) for field in fields])
        if short := shorthand_field(kind):
            yield f"A value that is not a mapping is taken as `{short.encode_name}`."
        for struct in inner:
            yield f"### {self._headings[struct.cls]}"
            yield from self.of(struct, f"{self._headings[struct.cls]}.")

    def _row(self, kind: inspect.StructType, field: inspect.Field) -> tuple[str, ...]:
        value = type_in_words(field.type, self._headings).removesuffix(" or null")
        return f"`{field.encode_name}`", value, _default(field), meaning(kind, field)


def _default(field: inspect.Field) -> str:
    if field.required:
        return "required"
    if field.default in (NODEFAULT, UNSET, None, "", ()):
        return ""
    return f"`{field.default if isinstance(field.default, str) else json.dumps(field.default)}`"


def _checks(registry: Registry, sections: _Sections) -> Iterator[str]:
    # In the order in which they are registered, which groups them by what they look at. Plugins' go last.
    names = sorted(registry.checks, key=lambda name: registry.plugin_of_check[name] != "builtins")
    yield ", ".join(map(link, names)) + "."
    for name in names:
        check = registry.checks[name]
        yield from (f"### {name}", described(check.__doc__, f"the check `{name}`", "a docstring"))
        yield from sections.of(struct_info(check), f"{name}.")


def render() -> str:
    registry, sections = Registry(), _Sections()
    flags = [param.name for param in run.params if param.name]
    parts = [INTRODUCTION, "## Scenario keys", *sections.of(struct_info(ScenarioFile))]
    parts += ["## Checks", CHECKS, *_checks(registry, sections)]
    parts += ["## Config keys", CONFIG, *sections.of(struct_info(config_type(registry.options)), without=flags)]
    return page("Keys and checks", "the docstrings of the keys and checks", parts)
