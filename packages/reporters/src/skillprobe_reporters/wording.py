"""Plain-text wording of a run, a scenario and a trial, shared by the Markdown, JUnit and HTML reports."""

from collections import Counter
from collections.abc import Iterator

from skillprobe_reporters import headline, text
from skillprobe_reporters.details import own_message, plain_check, trial_details
from skillprobe_reporters.sections import improvement
from skillprobe_reporters.sections.repeats import column_name, share
from skillprobe_reporters.sections.section import Section, Tone
from skillprobe_reporters.summary import warnings
from skillprobe_schema import Report, TrialResult
from skillprobe_schema.rates import rate
from skillprobe_schema.results import ScenarioResult

VERDICTS = {"pass": "passed", "fail": "failed", "error": "could not be measured"}
REASONS = {
    "auth": "The credential was refused",
    "budget": "The budget ran out",
    "cassette_missing": "There is no recording",
    "cassette_stale": "The recording is out of date",
    "check_crashed": "A check could not be made",
    "crash": "The agent, the fixture or a service broke",
    "diverged": "The replay went another way than the recording",
    "drifted": "Something other than the skill has changed",
    "inconclusive": "The evidence did not settle it",
    "interrupted": "The run was interrupted",
    "judge": "The judge gave no verdict",
    "max_turns": "It reached the limit on model calls",
    "model_changed": "Another model answered than the one asked for",
    "provider": "The model's service failed",
    "rate_limit": "The model's service limited the rate",
    "skill_not_loaded": "The agent did not load the skill",
    "timeout": "It ran out of time",
    "unsupported": "Something that it needs is missing",
    "unverified": "The recording is out of date, and nothing broke",
}


def verdict(report: Report) -> str:
    if report.improvement:
        return improvement.verdict(report.improvement)
    if is_unverified(report):
        return "passed, unverified"
    return "nothing to run" if report.nothing_to_run and report.status != "fail" else VERDICTS[report.status]


def is_unverified(report: Report) -> bool:
    return report.status == "pass" and any(item.reason == "unverified" for item in report.scenarios)


def notices(report: Report) -> Iterator[tuple[Tone, str]]:
    """What a reader must know before believing the totals."""
    if standing := sum(item.fails_gate for item in report.baselines):
        yield "bad", "A regression stands." if standing == 1 else f"{standing} regressions stand."
    if note := text.untested_note(report.untested_skills, is_required=report.require_tests):
        yield "bad" if report.require_tests else "plain", note
    if report.nothing_to_run:
        yield "plain", f"Nothing to run: {report.nothing_to_run}."
    elif not (report.totals.passed + report.totals.failed or report.improvement):
        yield "unsure", "Nothing was measured."
    for reason, number in Counter(item.reason for item in report.scenarios if item.status == "error").most_common():
        yield "unsure", f"{number:,} not measured. {REASONS.get(reason or '', 'No reason was given')} (`{reason}`)."
    if report.interrupted:
        yield "unsure", "The run was interrupted."
    if report.mode in text.MODE_NOTES:
        yield "plain", text.MODE_NOTES[report.mode]
    if report.shard:
        yield "plain", f"This is only shard {report.shard.index}/{report.shard.count}."
    if skipped := sum(map(skipped_checks, report.scenarios)):
        yield "unsure", f"{text.count(skipped, 'check')} skipped."


def footnote(report: Report) -> str:
    if report.improvement and not report.run_id:
        return "No trial was run."
    confinement = "confined" if report.confined else "not confined"
    run = f"Run {report.run_id}{f' ({origin})' if (origin := headline.origin(report)) else ''}"
    return f"{run}, {report.mode}, {confinement}{', regraded' * report.regraded}, {report.duration_s:.1f} s."


def skills(report: Report) -> Section:
    groups: dict[tuple[str, str], Counter[str]] = {}
    for scenario in report.scenarios:
        groups.setdefault((scenario.skill, column_name(scenario)), Counter())[scenario.status] += 1
    rows = [
        [*key, share(rate(seen["pass"], seen["pass"] + seen["fail"])), str(seen["error"]), str(seen["skip"])]
        for key, seen in groups.items()
    ]
    return Section(
        title="Skills", columns=["Skill", "Run by", "Scenarios passed", "Not measured", "Skipped"], rows=rows
    )


def warning_section(report: Report) -> Section:
    return Section(title="Warnings", notes=[("unsure", warning) for warning in warnings(report)])


def skipped_checks(scenario: ScenarioResult) -> int:
    return max((sum(check.status == "skip" for check in trial.checks) for trial in scenario.own_trials), default=0)


def labels(scenario: ScenarioResult) -> list[str]:
    """What qualifies a scenario's status: where its replies came from, its repeats, and what was left out."""
    own = [trial for trial in scenario.own_trials if trial.status != "skip"]
    found: list[str] = sorted({trial.origin for trial in own} - {"live"})
    if len(own) > 1 and (measured := sum(trial.measured for trial in own)):
        found.append(f"{sum(trial.status == 'pass' for trial in own)} of {measured} passed")
    if scenario.repeats and scenario.repeats.flaky:
        found.append("flaky")
    if scenario.reason and scenario.reason != "checks":
        found.append(scenario.reason)
    if skipped := skipped_checks(scenario):
        found.append(f"{text.count(skipped, 'check')} skipped")
    return found


def comparisons(scenario: ScenarioResult) -> Iterator[str]:
    for variant in dict.fromkeys(trial.variant for trial in scenario.trials if trial.variant != "default"):
        seen = Counter(trial.status for trial in scenario.trials if trial.variant == variant)
        yield f"variant {variant}, for comparison only: {', '.join(f'{n} {status}' for status, n in seen.items())}"


def representative_trial(scenario: ScenarioResult) -> TrialResult | None:
    """The first trial that ended as the scenario did. An inconclusive scenario has none."""
    return next((trial for trial in scenario.own_trials if trial.status == scenario.status), None)


def cause(scenario: ScenarioResult) -> str:
    trial = representative_trial(scenario)
    return trial_cause(trial) if trial else scenario.reason or scenario.status


def trial_cause(trial: TrialResult) -> str:
    return ". Found: ".join(filter(None, cause_and_found(trial)))


def cause_and_found(trial: TrialResult) -> tuple[str, str]:
    """Each in one line: how the trial ended, or else the first check that failed and what that found."""
    failed = [plain_check(check) for check in trial.checks if check.status == "fail"]
    if own_message(trial) or not failed or trial.status == "error":
        return text.one_line(text.without_diffs(trial.message) or trial.reason or trial.status, 300), ""
    check, more = failed[0], f" (and {text.count(len(failed) - 1, 'more check')})" * (len(failed) > 1)
    if unmet := [item.criterion for item in check.criteria if item.status == "fail"]:
        return f"The judge found this untrue: {text.one_line(unmet[0])}{more}", ""
    return f"Expected: {text.one_line(check.expected or check.message, 160)}{more}", text.one_line(check.found, 120)


def trial_title(trial: TrialResult) -> str:
    notes = [trial.origin, *filter(None, [trial.reason]), *[f"variant {trial.variant}"] * (trial.variant != "default")]
    return f"Trial {trial.repeat}: {trial.status} ({', '.join(notes)})"


def trial_text(trial: TrialResult) -> str:
    lines = [trial_title(trial)]
    if trial.status in ("fail", "error"):
        lines += [content for _, content in trial_details(trial)]
    lines += [f"  skipped {check.type}: {check.message}" for check in trial.checks if check.status == "skip"]
    return "\n".join(lines)
