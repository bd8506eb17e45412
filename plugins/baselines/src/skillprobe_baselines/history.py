"""`skillprobe history`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import msgspec

from skillprobe_baselines.sqlite_store import SqliteStore
from skillprobe_reporters import strip_control_chars
from skillprobe_runner.project import Project, suggest
from skillprobe_schema import HistoryPoint, InputError, SkillResult, StoreError, Subject

VERSION = 1
SHOWN = 20
_BAR_WIDTH = 10


@click.command("history")
@click.argument("skill", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print all results, oldest first, as a report's `history`.")
def command(skill: str | None, as_json: bool) -> int:
    """Show how each skill's pass rate has moved, from the live results saved in this project.

    It lists the last 20 results of each skill, agent and model, with their time in UTC, cost, branch and commit.
    """
    results = _saved_results(skill)
    if as_json:
        history = {"schema_version": VERSION, "history": [result.point for result in results]}
        click.echo(msgspec.json.format(msgspec.json.encode(history)))
    elif results:
        click.echo(strip_control_chars("\n\n".join(_trends(results))))
    else:
        click.echo("No results yet. A live run that measures all of a skill's scenarios saves one.")
    return 0


def _saved_results(skill: str | None) -> list[SkillResult]:
    project, store = Project.find(Path.cwd()), SqliteStore()
    store.open(project.root, project.settings({}))
    try:
        results = store.oldest_first()
    except StoreError as error:
        raise InputError(f"cannot read the history: {error}") from None
    skills = {result.subject.skill for result in results}
    # A bare name also stands for the skills of that name that go by their paths.
    wanted = {
        label for label in skills if not skill or skill in (label, label.rpartition("/")[2].rpartition(" as ")[2])
    }
    if skill and skills and not wanted:
        raise InputError(f"there are no results for `{skill}`. {suggest(skill, skills)}")
    return [result for result in results if result.subject.skill in wanted]


def _trends(results: Sequence[SkillResult]) -> Iterator[str]:
    series: dict[Subject, list[HistoryPoint]] = {}
    for result in sorted(results, key=lambda result: result.subject.skill):
        series.setdefault(result.subject, []).append(result.point)
    for subject, points in series.items():
        column = ", ".join(filter(None, [subject.provider or subject.agent, subject.model]))
        cut = f" (the last {SHOWN} of {len(points)})" if len(points) > SHOWN else ""
        yield "\n".join([f"{subject.skill} [{column}]{cut}", *map(_line, points[-SHOWN:])])


def _line(point: HistoryPoint) -> str:
    share, when = point.passed / point.total, point.recorded_at[:16].replace("T", " ")
    bar = ("#" * (point.passed * _BAR_WIDTH // point.total)).ljust(_BAR_WIDTH, ".")
    cost = "unknown" if point.cost_usd is None else f"${point.cost_usd:.4f}"
    place = " ".join(filter(None, [point.branch, (point.commit or "")[:7]]))
    own = f", on {point.skill_model} by the skill's choice" if point.skill_model else ""
    return f"  {when}  {bar} {share:4.0%} {f'{point.passed}/{point.total}':>7}  {cost:>8}  {place}{own}"
