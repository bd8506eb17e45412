from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from skillprobe_cli.options import given_settings, with_options
from skillprobe_reporters import count, strip_control_chars
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.run import SkillTable, diagnose
from skillprobe_schema import ExitCode

_SHOWN = {"whole": "whole", "cut": "cut short", "dropped": "dropped", "unlisted": "not listed", None: "unknown"}


@with_options(names=["agent", "model", "provider", "confine", "image"])
@click.command("doctor")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
def command(paths: tuple[str, ...], **values: Any) -> int:
    """Check the agent, the credential, confinement, required commands and every skill. It calls no model.

    A PATH is a test file, a skill's folder, or a folder of either. The credential is looked for, but not tried. Exits
    with 1 if it finds something broken.

    A skill's row says whether the real agent `loads` it, how much of its `description` the model is shown, and how many
    `tests` it has. `listed` is the tokens that it adds to every request, and `loaded` those of its body, both estimated
    at 4 bytes a token.

    A row holds for the skill by itself: among many others, an agent may drop its description. A skill is installed as
    in its tests, or else with its plugin, whose hooks then run.
    """
    is_healthy = True
    for finding in diagnose(paths, given_settings(values), Project.find(Path.cwd()), Registry()):
        if isinstance(finding, SkillTable):
            click.echo(strip_control_chars("\n".join(_table(finding))))
            continue
        click.echo(strip_control_chars(f"{finding.level:8}{finding.subject}: {finding.message}"))
        is_healthy &= finding.level != "problem"
    return ExitCode.OK if is_healthy else ExitCode.FAILED


def _table(table: SkillTable) -> Iterator[str]:
    cells = [("", "skill", "loads", "description", "listed", "loaded", "tests")]
    for row in table.rows:
        seen = row.sighting
        listed = "-" if seen.listed_tokens is None else f"{seen.listed_tokens:,}"
        loads, shown = ("no", "-") if seen.fault else ("yes", _SHOWN[seen.listing])
        cells.append((row.level, row.label, loads, shown, listed, f"{row.loaded_tokens:,}", str(row.tests or "none")))
    width = max(len(line[1]) for line in cells)
    yield ""
    for level, label, loads, shown, listed, loaded, tests in cells:
        yield f"{level:8}{label:{width}}  {loads:5}  {shown:11}  {listed:>6}  {loaded:>7}  {tests:>5}"
    untested = sum(not row.tests for row in table.rows)
    advice = f", {untested} with no test (`skillprobe init --all` starts some)" if untested else ""
    yield f"\n{count(len(table.rows), 'skill')} shown to {table.agent}{advice}."
    total = sum(row.sighting.listed_tokens or 0 for row in table.rows)
    yield f"`listed` and `loaded` are tokens, estimated at 4 bytes each. Listing them all takes about {total:,}.\n"
