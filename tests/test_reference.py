"""The generated pages of docs/ are current, and all that they list is described."""

import click
import pytest
from msgspec import Struct

from reference import PAGES, commands, fields
from reference.markdown import COMMAND, UndescribedError, described, table
from skillprobe_cli.main import cli
from skillprobe_runner.collect import ScenarioFile
from skillprobe_runner.project import Registry, config_type
from skillprobe_schema import Report, TrialResult
from support.project import REPOSITORY


def written(name):
    return (REPOSITORY / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_current(name):
    if written(name) != PAGES[name]():
        pytest.fail(f"docs/{name} is out of date. Do not edit it: run `{COMMAND}`, and commit it.", pytrace=False)


def test_no_flag_key_check_or_field_is_left_out():
    context, registry = click.Context(cli), Registry()
    params = [param for name in cli.list_commands(context) for param in cli.get_command(context, name).params]
    flags = {flag for param in params if isinstance(param, click.Option) for flag in param.opts}
    assert [flag for flag in flags if flag not in written("cli.md")] == []
    config = set(config_type(registry.options).__struct_encode_fields__) - {param.name for param in params}
    assert [
        key for key in (*ScenarioFile.__struct_encode_fields__, *config) if f"| `{key}` |" not in written("keys.md")
    ] == []
    assert [name for name in registry.checks if f"\n### {name}\n" not in written("keys.md")] == []
    names = [*Report.__struct_encode_fields__, *TrialResult.__struct_encode_fields__]
    assert [name for name in names if f"| `{name}` |" not in written("report.md")] == []


class Undescribed(Struct):
    size: int


def test_what_has_no_description_is_named_with_the_remedy():
    kind = fields.struct_info(Undescribed)
    with pytest.raises(UndescribedError, match=f"`size` of .*Undescribed has no description.*docstring.*{COMMAND}"):
        fields.meaning(kind, kind.fields[0])
    command = click.Command("go", params=[click.Option(["--fast"], type=click.IntRange(0, 1))], help="Go.")
    with pytest.raises(UndescribedError, match="--fast of `go` has no description"):
        list(commands._section("go", command, cli.get_command(click.Context(cli), "run")))


def test_a_description_stays_text_in_a_table():
    row = ["`a|b`", "", described("Reads tests/*.yml\n  or `<x>/*`.", "it", "one")]
    assert table(["Key", "Default", "Meaning"], [row]).splitlines() == [
        "| Key | Meaning |",
        "|---|---|",
        r"| `a\|b` | Reads tests/\*.yml or `<x>/*`. |",
    ]
