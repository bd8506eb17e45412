"""The lines that end a run in a terminal: what went wrong in detail, then the totals."""

from collections.abc import Iterator, Sequence

from skillprobe_reporters import headline, text
from skillprobe_reporters.details import STYLES, Line, trial_details
from skillprobe_reporters.sections import sections
from skillprobe_reporters.sections.section import Section
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.results import ScenarioResult
from skillprobe_schema.summing import is_matrix

_TONE_STYLES = {"plain": "", "good": "green", "bad": "red", "unsure": "yellow"}


def explain(scenarios: Sequence[ScenarioResult], *, matrix: bool = False) -> Iterator[Line]:
    explained: set[str] = set()
    for scenario in scenarios:
        for trial in _distinct_failures(scenario, explained):
            yield "", ""
            repeat = f" #{trial.repeat}" if len(scenario.own_trials) > 1 else ""
            heading = f"{trial.status.upper()} {text.title(scenario, matrix=matrix)}{repeat}"
            yield f"bold {STYLES[trial.status]}", f"{heading}  ({scenario.source}:{scenario.line}, {trial.origin})"
            yield from trial_details(trial)


def summary(report: Report, *, each_file: bool = False) -> Iterator[Line]:
    yield from explain(report.scenarios, matrix=is_matrix(report))
    if any(item.status == "fail" and item.should_trigger is None for item in report.scenarios):
        yield from [("", ""), ("dim", "`skillprobe show NAME` prints a scenario's whole trial.")]
    for section in sections(report, each_file=each_file):
        yield from section_lines(section)
    yield "", ""
    yield from (("yellow", f"warning: {warning}") for warning in warnings(report))
    yield from _cassettes(report)
    yield from _totals(report)


def section_lines(section: Section) -> Iterator[Line]:
    yield "", ""
    yield "bold", section.title
    table = [[text.one_line(cell, 80) for cell in row] for row in (section.columns, *section.rows) if section.rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for index, row in enumerate(table):
        yield "" if index else "dim", "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    yield from ((_TONE_STYLES[tone], f"  {note}") for tone, note in section.notes)
    yield from ((_TONE_STYLES[tone], line) for tone, line in section.diff_lines)


def _distinct_failures(scenario: ScenarioResult, explained: set[str]) -> Iterator[TrialResult]:
    """Pick one trial for each distinct failure. A refused credential fails a hundred trials alike."""
    for trial in scenario.own_trials:
        is_trigger_miss = trial.status == "fail" and trial.reason == "checks" and scenario.should_trigger is not None
        if trial.status in ("fail", "error") and not is_trigger_miss and trial.reason != "interrupted":
            failed = [check.expected for check in trial.checks if check.status == "fail"]
            key = str((trial.id.rpartition(".")[0], trial.message, failed))
            if trial.reason in ("auth", "budget"):
                key = trial.reason
            elif trial.reason == "rate_limit":  # Each account has its own limit.
                key = trial.message.removeprefix("not started, since ")
            if key not in explained:
                explained.add(key)
                yield trial


def warnings(report: Report) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for scenario in report.scenarios:
        for warning in dict.fromkeys(warning for trial in scenario.trials for warning in trial.warnings):
            names.setdefault(warning, []).append(scenario.name)
    for warning, where in names.items():
        yield f"{where[0]}{f' and {len(where) - 1} more' if len(where) > 1 else ''}: {warning}"
    yield from report.warnings


def _cassettes(report: Report) -> Iterator[Line]:
    trials = [trial for scenario in report.scenarios for trial in scenario.trials]
    recorded = sum(trial.recorded or (trial.origin == "live" and bool(trial.cassette)) for trial in trials)
    if recorded := recorded + sum(trial.judge_cassette is not None for trial in trials):
        yield "", f"Recorded {text.count(recorded, 'cassette')}. Commit cassettes/ to replay with no key."
    if report.unused_cassettes:
        amount = text.count(len(report.unused_cassettes), "cassette")
        yield "", f"Deleted {amount} that no scenario uses:" if report.pruned else f"No scenario uses {amount}:"
        yield from (("", f"  {path}") for path in report.unused_cassettes)
        yield from [] if report.pruned else [("", "Add --prune to delete them.")]


def _totals(report: Report) -> Iterator[Line]:
    if note := text.untested_note(report.untested_skills, is_required=report.require_tests):
        yield "red" if report.require_tests else "dim", note
    if report.improvement:
        yield "", f"{text.spending(report)}."
        return
    if report.nothing_to_run:
        yield "bold", f"Nothing to run: {report.nothing_to_run}."
        return
    if report.shard:
        yield "dim", f"Shard {report.shard.index}/{report.shard.count}. `skillprobe merge` joins the shards' reports."
    if report.mode in text.MODE_NOTES:
        yield "dim", text.MODE_NOTES[report.mode]
    if report.interrupted:
        yield "yellow", "Interrupted. The finished trials are kept: add --resume to run the rest."
    yield from (("", line) for line in headline.lines(report))
    confinement = "confined" if report.confined else "not confined"
    yield "", f"{text.spending(report)}. Run {report.run_id}, {confinement}{', regraded' * report.regraded}."
    reasons = ", ".join(dict.fromkeys(str(item.reason) for item in report.scenarios if item.status == "error"))
    nothing = ": nothing was measured" if not report.totals.passed + report.totals.failed else ""
    nothing += ": a regression stands" if any(item.fails_gate for item in report.baselines) else ""
    ending = f"{f' ({reasons})' if reasons else ''} in {report.duration_s:.1f} s{nothing}"
    yield f"bold {STYLES[report.status]}", f"{text.tally(report)}{ending}"
