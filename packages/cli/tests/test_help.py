"""`--help` lists flags by purpose."""

import re

from click.testing import CliRunner

from skillprobe_cli.main import cli


def flags_by_heading(command):
    text = CliRunner().invoke(cli, [command, "--help"]).output
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {heading: re.findall(r"^  (?:-\w, )?(--?[\w-]+)", body, re.MULTILINE) for heading, body in sections}


def test_the_everyday_flags_of_run_come_first():
    heading, flags = next(iter(flags_by_heading("run").items()))
    assert heading == "Everyday"
    assert {"--mode", "--model", "-k", "--repeat", "--max-cost", "--html"} <= set(flags)
    assert len(flags) <= 12


def test_every_flag_of_run_is_listed_once():
    listed = [flag for flags in flags_by_heading("run").values() for flag in flags]
    taken = [param.opts[-1] for param in cli.get_command(None, "run").params if param.name != "paths"]
    assert sorted(listed) == sorted([*taken, "--help"])


def test_a_plugins_flag_stands_under_its_own_heading_or_that_of_its_scope():
    groups = flags_by_heading("run")
    assert {"--baseline", "--sanity-dataset"} <= set(groups["Baselines"])
    assert "--github" in groups["Output"]


def test_a_commands_own_flags_come_before_those_that_it_shares_with_run():
    assert next(iter(flags_by_heading("mutate").values())) == ["--min-caught", "--yes", "--help"]


def test_a_short_list_has_no_headings():
    assert list(flags_by_heading("doctor")) == ["Options"]
