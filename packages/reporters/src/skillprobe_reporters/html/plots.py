"""A skill's pass rate over its stored runs, as points for an SVG."""

from typing import NamedTuple

from skillprobe_reporters.text import model_name
from skillprobe_schema.findings import HistoryPoint

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 388, 10, 110


class Dot(NamedTuple):
    x: float
    y: float
    point: HistoryPoint


class Plot(NamedTuple):
    title: str
    dots: list[Dot]


def build(history: list[HistoryPoint]) -> list[Plot]:
    series: dict[str, list[HistoryPoint]] = {}
    for point in sorted(history, key=lambda point: point.recorded_at):
        if point.total:
            model = model_name(point.model, point.skill_model)
            title = f"{point.skill} ({', '.join(filter(None, [point.agent, model]))})"
            series.setdefault(title, []).append(point)
    return [Plot(title, _dots(points)) for title, points in series.items()]


def _dots(points: list[HistoryPoint]) -> list[Dot]:
    step = (_RIGHT - _LEFT) / max(len(points) - 1, 1)
    return [
        Dot(round(_LEFT + index * step, 1), round(_BOTTOM - (_BOTTOM - _TOP) * point.passed / point.total, 1), point)
        for index, point in enumerate(points)
    ]
