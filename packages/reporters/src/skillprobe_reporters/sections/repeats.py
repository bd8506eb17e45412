"""Pass rates over repeats, and each scenario's verdict for each agent and model."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report
from skillprobe_schema.findings import Repeats
from skillprobe_schema.rates import Rate
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.summing import is_matrix

_SHOWN_K = 3


def share(measured: Rate) -> str:
    if measured.value is None:
        return "not measured"
    interval = f"95% interval {measured.low:.0%} to {measured.high:.0%}"
    return f"{measured.value:.0%} ({measured.hits} of {measured.total}; {interval})"


def column_name(scenario: ScenarioResult) -> str:
    return ", ".join(filter(None, [scenario.agent, scenario.requested_model]))


def sections(report: Report) -> Iterator[Section]:
    matrix = is_matrix(report)
    rows = [
        [text.title(scenario, matrix=matrix), _verdict(scenario), share(repeats.pass_rate), chances(repeats)]
        for scenario in report.scenarios
        if (repeats := scenario.repeats) and scenario.status != "skip" and scenario.should_trigger is None
    ]
    if rows:
        title = {"replay": "Repeats, as recorded", "scripted": "Repeats, scripted"}.get(report.mode, "Repeats")
        yield Section(title=title, columns=["Scenario", "Verdict", "Pass rate", "Chance of passing"], rows=rows)
    if matrix:
        yield _matrix(report)


def _verdict(scenario: ScenarioResult) -> str:
    reason = f" ({scenario.reason})" if scenario.status == "error" else ""
    return f"{scenario.status}{reason}{', flaky' if scenario.repeats and scenario.repeats.flaky else ''}"


def chances(repeats: Repeats) -> str:
    k = min(_SHOWN_K, len(repeats.pass_at_k))
    if k < 2:
        return ""
    return f"at least once in {k}: {repeats.pass_at_k[k - 1]:.0%}; all {k} times: {repeats.pass_all_k[k - 1]:.0%}"


def _cell(scenario: ScenarioResult) -> str:
    return _verdict(scenario) + (f", on {scenario.skill_model}" if scenario.skill_model else "")


def _matrix(report: Report) -> Section:
    cells = {(scenario.id, column_name(scenario)): scenario for scenario in report.scenarios}
    names = {scenario.id: scenario.name for scenario in report.scenarios}
    columns = list(dict.fromkeys(column for _, column in cells))
    rows = [
        [name, *(_cell(cells[row, column]) if (row, column) in cells else "" for column in columns)]
        for row, name in names.items()
    ]
    return Section(title="Scenarios by model", columns=["Scenario", *columns], rows=rows)
