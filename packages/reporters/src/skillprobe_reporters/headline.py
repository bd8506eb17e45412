"""What every format says beside the verdict: the rule that decided, the trials, and what was selected."""

from skillprobe_reporters import text
from skillprobe_reporters.sections.models import trial_counts
from skillprobe_schema import Report
from skillprobe_schema.summing import by_model, gate


def rules(report: Report) -> list[str]:
    return [] if report.improvement else gate(report)[1]


def trials(report: Report) -> str:
    """Nothing where each scenario has one trial, since the scenarios' tally then says the same."""
    if all(len(scenario.own_trials) < 2 for scenario in report.scenarios):
        return ""
    seen = trial_counts(by_model(report.scenarios))
    unmeasured = f", {seen['error']:,} not measured" * bool(seen["error"])
    return f"{text.count(sum(seen.values()), 'trial')}: {seen['pass']:,} passed, {seen['fail']:,} failed{unmeasured}."


def selection(report: Report) -> str:
    if not report.selection:
        return ""
    chosen = len({scenario.id for scenario in report.scenarios})
    amount = text.count(chosen, "scenario")
    if report.collected > chosen:
        amount = f"{chosen:,} of {text.count(report.collected, 'scenario')}"
    return f"Selected by `{' '.join(report.selection)}`: {amount}."


def lines(report: Report) -> list[str]:
    return [] if report.improvement else list(filter(None, [selection(report), trials(report), *rules(report)]))


def origin(report: Report) -> str:
    """The project, branch and commit, as far as they are known."""
    return ", ".join(filter(None, [report.project, report.branch, (report.commit or "")[:8]]))
