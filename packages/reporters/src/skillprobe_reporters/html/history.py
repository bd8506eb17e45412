"""A skill's pass rate over its saved runs, with a line for each branch."""

from typing import NamedTuple

from msgspec import structs

from skillprobe_reporters.html.page import when
from skillprobe_reporters.text import model_name
from skillprobe_schema import HistoryPoint, Report

_MAX_DATES = 3


class Dot(NamedTuple):
    x: float
    """From 0 to 1. Runs are evenly spaced, in the order of time."""
    share: float
    point: HistoryPoint
    is_this_run: bool
    is_saved: bool = True


class Plot(NamedTuple):
    title: str
    dots: list[Dot]
    branches: dict[str, list[Dot]]
    dates: list[tuple[float, str]]


def build(report: Report) -> list[Plot]:
    """The steepest fall comes first."""
    series: dict[tuple[str, str, str | None, str | None], list[HistoryPoint]] = {}
    for point in sorted(report.history, key=lambda point: point.recorded_at):
        if point.total:
            series.setdefault((point.skill, point.agent, point.provider, point.model), []).append(point)
    plots = (_plot(points, report) for points in series.values())
    drawn = [plot for plot in plots if len(plot.dots) > 1]
    return sorted(drawn, key=lambda plot: plot.dots[-1].share - plot.dots[-2].share)


def _plot(saved: list[HistoryPoint], report: Report) -> Plot:
    unsaved = _unsaved(saved, report)
    points, last = [*saved, *unsaved], saved[-1]
    dots = [
        Dot(
            x=index / max(len(points) - 1, 1),
            share=point.passed / point.total,
            point=point,
            is_this_run=point.recorded_at == report.started_at,
            is_saved=index < len(saved),
        )
        for index, point in enumerate(points)
    ]
    branches: dict[str, list[Dot]] = {}
    for dot in dots:
        branches.setdefault(dot.point.branch or "no branch", []).append(dot)
    column = ", ".join(filter(None, [last.provider or last.agent, model_name(last.model, last.skill_model)]))
    return Plot(f"{last.skill} ({column})", dots, branches, _dates(dots))


def _unsaved(saved: list[HistoryPoint], report: Report) -> list[HistoryPoint]:
    """This run, if it was not saved. With only a part of the skill's scenarios, it would draw a change that is none."""
    last = saved[-1]
    if report.selection or report.partial_skills or any(point.recorded_at >= report.started_at for point in saved):
        return []
    subject = (last.skill, last.agent, last.provider, last.model)
    statuses = [
        item.status for item in report.scenarios if (item.skill, item.agent, item.provider, item.model) == subject
    ]
    passed, failed = statuses.count("pass"), statuses.count("fail")
    if "error" in statuses or not passed + failed:
        return []
    now = {"recorded_at": report.started_at, "branch": report.branch or last.branch, "commit": report.commit}
    return [structs.replace(last, **now, passed=passed, total=passed + failed, cost_usd=None)]


def _dates(dots: list[Dot]) -> list[tuple[float, str]]:
    chosen = [
        dots[index] for index in sorted({step * (len(dots) - 1) // (_MAX_DATES - 1) for step in range(_MAX_DATES)})
    ]
    share_a_day = len({dot.point.recorded_at[:10] for dot in chosen}) < len(chosen)
    return [(dot.x, when(dot.point.recorded_at, with_year=False, with_time=share_a_day)) for dot in chosen]
