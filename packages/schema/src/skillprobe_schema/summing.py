"""What follows from a report's scenarios: each model's figures, and the rule that decides the run."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator

from skillprobe_schema.evidence import Usage
from skillprobe_schema.findings import ModelSummary
from skillprobe_schema.rates import exact, rate
from skillprobe_schema.results import ExitCode, Report, ScenarioResult


def by_model(scenarios: Iterable[ScenarioResult]) -> list[ModelSummary]:
    columns: dict[tuple[str, str | None], list[ScenarioResult]] = {}
    for scenario in scenarios:
        columns.setdefault((scenario.agent, scenario.requested_model), []).append(scenario)
    return [_summary(column) for column in columns.values()]


def _summary(scenarios: list[ScenarioResult]) -> ModelSummary:
    trials = [trial for scenario in scenarios for trial in scenario.own_trials]
    seen, decided = Counter(trial.status for trial in trials), Counter(item.status for item in scenarios)
    seconds = [trial.duration_s for trial in trials if trial.measured]
    cost = sum((trial.usage + trial.saved_usage for trial in trials if trial.measured), Usage()).cost_usd
    return ModelSummary(
        agent=scenarios[0].agent,
        model=next((item.model for item in scenarios if item.model), None),
        requested_model=scenarios[0].requested_model,
        trials=rate(seen["pass"], seen["pass"] + seen["fail"]),
        errors=seen["error"],
        scenarios=rate(decided["pass"], decided["pass"] + decided["fail"]),
        usage=sum((trial.usage for trial in trials), Usage()),
        saved_usage=sum((trial.saved_usage for trial in trials), Usage()),
        mean_s=round(statistics.fmean(seconds), 3) if seconds else None,
        mean_cost_usd=round(cost / len(seconds), 8) if seconds and cost is not None else None,
    )


def is_matrix(report: Report) -> bool:
    return len({scenario.id for scenario in report.scenarios}) < len(report.scenarios)


def gate(report: Report) -> tuple[ExitCode, list[str]]:
    """The exit code, and in words the rule that gave it, followed by those that made passing easier."""
    code, rule = _deciding_rule(report)
    return code, [rule, *_allowances(report)]


def _deciding_rule(report: Report) -> tuple[ExitCode, str]:
    totals = report.totals
    measured = totals.passed + totals.failed
    if report.interrupted:
        return ExitCode.INTERRUPTED, "An interrupted run cannot pass."
    if totals.passed < exact(report.pass_threshold) * measured:
        return ExitCode.FAILED, _threshold(report)
    if fallen := dict.fromkeys(item.skill for item in report.baselines if item.fails_gate):
        return ExitCode.FAILED, f"No skill may fall below its baseline, and {', '.join(fallen)} did."
    if report.require_tests and report.untested_skills:
        return ExitCode.FAILED, "Every skill must have a test (--require-tests)."
    if report.crashed_analysers:
        return ExitCode.UNMEASURED, "A run cannot pass without the findings of an analyser that crashed."
    if report.nothing_to_run:
        return ExitCode.OK, "With nothing to run, nothing can fail."
    if totals.errors > report.allow_errors:
        allowed = f"At most {report.allow_errors}" if report.allow_errors else "No scenario"
        flag = f" (--allow-errors {report.allow_errors})" * bool(report.allow_errors)
        return ExitCode.UNMEASURED, f"{allowed} may go unmeasured{flag}, and {totals.errors} did."
    if measured:
        return ExitCode.OK, _threshold(report)
    if any(scenario.reason == "unverified" for scenario in report.scenarios):
        return ExitCode.OK, "A stale recording may go unverified (--on-stale warn)."
    return ExitCode.UNMEASURED, "At least one scenario must be measured, and none was."


def _threshold(report: Report) -> str:
    totals, needed = report.totals, report.pass_threshold
    noun = "measured scenario" if totals.errors else "scenario"
    matrix = is_matrix(report)
    result = f"and {totals.passed:,} of {totals.passed + totals.failed:,}{' results' * matrix} did"
    if needed == 1:
        return f"Every {noun} must pass{' on each model' * matrix}, {result}."
    return f"At least {needed * 100:g}% of {noun}s must pass (--pass-threshold {needed:g}), {result}."


def _allowances(report: Report) -> Iterator[str]:
    if 0 < report.totals.errors <= report.allow_errors:
        yield f"Up to {report.allow_errors} may go unmeasured (--allow-errors), and {report.totals.errors} did."
    ran = [item for item in report.scenarios if item.status != "skip"]
    repeated = [item for item in ran if len(item.own_trials) > 1 and not item.sequential]
    if share := _eased(item.min_pass_rate for item in repeated if item.should_trigger is None):
        yield f"A scenario passes if {share} of its trials do (--min-pass-rate)."
    if any(item.sequential for item in ran):
        yield "A scenario is repeated until its trials show it to be healthy or broken (--repeat auto)."
    if any(item.should_trigger is not None for item in repeated):
        yield "A trigger query goes by the majority of its trials."
    if share := _eased(item.min_score for item in ran):
        yield f"A trial passes if {share} of its checks hold, by weight (--min-score)."


def _eased(shares: Iterable[float]) -> str:
    """Nothing if all are 1. Scenarios may set their own, which gives a range."""
    found = set(shares) or {1.0}
    return " to ".join(f"{share * 100:g}%" for share in sorted({min(found), max(found)})) if min(found) < 1 else ""
