"""The scenario-by-model grid, and the data from which the page builds a cell's details when it is opened."""

from typing import Any, NamedTuple

import msgspec

from skillprobe_reporters import text, wording
from skillprobe_reporters.sections.repeats import column_name
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.storage import compact_json, map_text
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
    encoded = msgspec.json.encode(map_text(data, text.printable)).decode().replace("<", "\\u003c")
    return Cell(scenario, labels, "" if scenario.status == "pass" else wording.cause(scenario), encoded)


def _trial(trial: TrialResult, *, is_open: bool) -> dict[str, Any]:
    return {
        "title": wording.trial_title(trial),
        "status": trial.status,
        "open": is_open,
        "message": ""
        if trial.checks and not trial.fault and all(call.answer for call in trial.stub_calls)
        else trial.message,
        "facts": _facts(trial),
        "warnings": trial.warnings,
        "checks": msgspec.to_builtins(trial.checks),
        "timeline": _timeline(trial),
        "stub_calls": [_stub_call(call) for call in trial.stub_calls],
        "changes": msgspec.to_builtins(trial.changes),
    }


def _facts(trial: TrialResult) -> dict[str, str]:
    usage = trial.usage
    saved = f"{text.count(trial.saved_calls, 'call')}, {text.cost(trial.saved_usage)}" if trial.saved_calls else None
    facts = {
        "Model": text.model_name(trial.model, trial.skill_model),
        "Time": f"{trial.duration_s:.1f} s",
        "Turns": str(trial.turns),
        "Tokens": f"{usage.input_tokens:,} in, {usage.output_tokens:,} out",
        "Cost": text.cost(usage),
        "Replay saved": saved,
        "Skills used": ", ".join(trial.skills_used),
        "Verdict": "for comparison only" if trial.variant != "default" else None,
    }
    return {name: value for name, value in facts.items() if value}


def _timeline(trial: TrialResult) -> list[dict[str, Any]]:
    said = [(item.after_calls, {"kind": item.role, "text": item.text}) for item in trial.messages]
    called = [(index, _call(call)) for index, call in enumerate(trial.tool_calls)]
    # The sort is stable, so a message comes before the call that followed it.
    steps: list[dict[str, Any]] = [step for _, step in sorted([*said, *called], key=lambda pair: pair[0])]
    if trial.output:
        if steps and steps[-1] == {"kind": "assistant", "text": trial.output}:
            steps.pop()
        steps.append({"kind": "response", "text": trial.output})
    if trial.rerun:
        steps.append({"kind": "second run", "text": trial.rerun.output})
    return steps


def _stub_call(call: StubCall) -> dict[str, Any]:
    return {
        "kind": "tool",
        "title": text.one_line(f"{'unanswered: ' * (call.answer is None)}{call}"),
        "failed": call.failed,
        "input": [["call", str(call)], *([["stdin", call.stdin]] if call.stdin else [])],
        "result": call.result,
    }


def _call(call: ToolCall) -> dict[str, Any]:
    return {
        "kind": "tool",
        "title": f"{'subagent: ' * call.subagent}{text.tool_call(call)}",
        "failed": call.failed or call.refused,
        "input": [[key, value if isinstance(value, str) else compact_json(value)] for key, value in call.input.items()],
        "result": call.result,
    }
