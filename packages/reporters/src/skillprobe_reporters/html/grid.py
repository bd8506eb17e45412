"""The scenario-by-model grid, and the data from which the page builds a cell's details when it is opened."""

from typing import Any, NamedTuple

import msgspec

from skillprobe_reporters import text, wording
from skillprobe_reporters.details import own_message
from skillprobe_reporters.sections.repeats import column_name
from skillprobe_reporters.steps import facts, timeline
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.storage import map_text
from skillprobe_schema.stubs import StubCall


class Cell(NamedTuple):
    scenario: ScenarioResult
    labels: list[str]
    cause: str
    data: str
    """JSON with no `<` in it, so that it cannot end its script element."""

    @property
    def states(self) -> str:
        return f"{self.scenario.status}{' flaky' * ('flaky' in self.labels)}"


class Row(NamedTuple):
    scenario: ScenarioResult
    cells: dict[str, Cell]


class Grid(NamedTuple):
    columns: list[str]
    rows: list[Row]
    skills: list[str]
    tags: list[str]


def build(report: Report) -> Grid:
    rows: dict[str, Row] = {}
    for scenario in report.scenarios:
        rows.setdefault(scenario.id, Row(scenario, {})).cells[column_name(scenario)] = _cell(scenario)
    return Grid(
        columns=list(dict.fromkeys(map(column_name, report.scenarios))),
        rows=list(rows.values()),
        skills=sorted({scenario.skill for scenario in report.scenarios}),
        tags=sorted({tag for scenario in report.scenarios for tag in scenario.tags}),
    )


def _cell(scenario: ScenarioResult) -> Cell:
    labels, shown = wording.labels(scenario), wording.representative_trial(scenario)
    column = ", ".join(filter(None, [scenario.agent, text.model_name(scenario.requested_model, scenario.skill_model)]))
    about = [scenario.status, column, f"{scenario.source}:{scenario.line}", *labels]
    data = {
        "name": scenario.name,
        "about": " · ".join([*about, *wording.comparisons(scenario)]),
        "trials": [_trial(trial, is_open=trial is (shown or scenario.trials[0])) for trial in scenario.trials],
    }
    encoded = (
        msgspec.json.encode(map_text(map_text(data, text.without_binary), text.printable))
        .decode()
        .replace("<", "\\u003c")
    )
    return Cell(scenario, labels, "" if scenario.status == "pass" else wording.cause(scenario), encoded)


def _trial(trial: TrialResult, *, is_open: bool) -> dict[str, Any]:
    return {
        "title": wording.trial_title(trial),
        "status": trial.status,
        "open": is_open,
        "message": own_message(trial),
        "facts": facts(trial),
        "warnings": trial.warnings,
        "drift": msgspec.to_builtins(trial.drift),
        "checks": msgspec.to_builtins(trial.checks),
        "timeline": timeline(trial),
        "stub_calls": [_stub_call(call) for call in trial.stub_calls],
        "services": msgspec.to_builtins(trial.services),
        "changes": msgspec.to_builtins(trial.changes),
    }


def _stub_call(call: StubCall) -> dict[str, Any]:
    return {
        "kind": "tool",
        "title": text.one_line(f"{'unanswered: ' * (call.answer is None)}{call}"),
        "failed": call.failed,
        "input": [["call", str(call)], *([["stdin", call.stdin]] if call.stdin else [])],
        "result": call.result,
    }
