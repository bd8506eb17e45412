"""Pass rates over repeats, and agents and models side by side."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report
from skillprobe_schema.findings import Repeats
from skillprobe_schema.rates import Rate, rate
from skillprobe_schema.results import ScenarioResult

_SHOWN_K = 3


def share(measured: Rate) -> str:
    if measured.value is None:
        return "not measured"
    interval = f"95% interval {measured.low:.0%} to {measured.high:.0%}"
    return f"{measured.value:.0%} ({measured.hits} of {measured.total}; {interval})"


def column_name(scenario: ScenarioResult) -> str:
    return ", ".join(filter(None, [scenario.agent, scenario.requested_model]))


def sections(report: Report) -> Iterator[Section]:
    matrix = text.is_matrix(report)
    rows = [
        [text.title(scenario, matrix=matrix), _verdict(scenario), share(repeats.pass_rate), _pass_at_k(repeats)]
        for scenario in report.scenarios
        if (repeats := scenario.repeats) and scenario.status != "skip" and scenario.should_trigger is None
    ]
    if rows:
        title = {"replay": "Repeats, as recorded", "scripted": "Repeats, scripted"}.get(report.mode, "Repeats")
        yield Section(title=title, columns=["Scenario", "Verdict", "Pass rate", "Over k trials"], rows=rows)
    if matrix:
        yield _matrix(report)


def _verdict(scenario: ScenarioResult) -> str:
    reason = f" ({scenario.reason})" if scenario.status == "error" else ""
    return f"{scenario.status}{reason}{', flaky' if scenario.repeats and scenario.repeats.flaky else ''}"


def _pass_at_k(repeats: Repeats) -> str:
    k = min(_SHOWN_K, len(repeats.pass_at_k))
    return f"pass@{k} {repeats.pass_at_k[k - 1]:.0%}, pass^{k} {repeats.pass_all_k[k - 1]:.0%}" if k else ""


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
    totals = []
    for column in columns:
        statuses = [scenario.status for (_, own), scenario in cells.items() if own == column]
        measured = rate(statuses.count("pass"), statuses.count("pass") + statuses.count("fail"))
        totals.append(f"{measured.hits} of {measured.total}")
    return Section(title="Matrix", columns=["Scenario", *columns], rows=[*rows, ["Passed, of those measured", *totals]])
