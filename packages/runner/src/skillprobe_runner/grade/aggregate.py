"""From trials to scenarios, totals and the exit code."""

from collections import Counter
from collections.abc import Iterable

from skillprobe_runner.grade.repeats import decide
from skillprobe_runner.grade.triggers import score_triggers
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import Report, Trial, TrialResult
from skillprobe_schema.evidence import Usage
from skillprobe_schema.results import ExitCode, ScenarioResult, Totals
from skillprobe_schema.summing import by_model, gate


def scenario_results(
    finished: Iterable[tuple[Trial, TrialResult]], project: Project, registry: Registry
) -> list[ScenarioResult]:
    groups: dict[tuple[str, str, str | None], list[tuple[Trial, TrialResult]]] = {}
    for trial, result in finished:
        groups.setdefault(trial.case, []).append((trial, result))
    return [
        _scenario_result(group[0][0], [result for _, result in group], project, registry) for group in groups.values()
    ]


def _scenario_result(trial: Trial, results: list[TrialResult], project: Project, registry: Registry) -> ScenarioResult:
    scenario, image = trial.scenario, trial.image
    result = ScenarioResult(
        id=scenario.id,
        name=scenario.name,
        source=project.shown(scenario.source),
        line=scenario.line,
        skill=scenario.subject,
        skill_name=scenario.subject_name if scenario.label else None,
        skill_aliases=list(scenario.aliases),
        tests_plugin=scenario.skill is None,
        kind=scenario.kind,
        tags=list(scenario.tags),
        agent=trial.agent,
        model=trial.model or next((result.model for result in results if result.model), None),
        requested_model=trial.model,
        skill_model=next(
            (item.skill_model for item in results if item.skill_model and item.variant == "default"), None
        ),
        provider=None if registry.agent(trial.agent).has_tools else trial.settings.provider,
        image=(project.shown(image.dockerfile) if image.dockerfile else image.reference) if image else None,
        min_pass_rate=trial.settings.min_pass_rate,
        min_score=trial.settings.min_score,
        should_trigger=scenario.should_trigger,
        sequential=trial.sequential,
        status="skip",
        trials=results,
    )
    decide(result)
    return result


def settle(report: Report) -> Report:
    """Fill in the totals, the exit code and the status from the scenarios."""
    counts = Counter(scenario.status for scenario in report.scenarios)
    trials = [trial for scenario in report.scenarios for trial in scenario.trials]
    report.totals = Totals(
        passed=counts["pass"],
        failed=counts["fail"],
        errors=counts["error"],
        skipped=counts["skip"],
        model_calls=sum(trial.model_calls for trial in trials),
        usage=sum((trial.usage for trial in trials), Usage()),
        saved_calls=sum(trial.saved_calls for trial in trials),
        saved_usage=sum((trial.saved_usage for trial in trials), Usage()),
        user_calls=sum(trial.user_calls for trial in trials),
        user_usage=sum((trial.user_usage for trial in trials), Usage()),
    )
    report.triggers = score_triggers(report.scenarios)
    report.models = by_model(report.scenarios)
    code, report.gate = gate(report)
    report.exit_code = int(code)
    report.status = "pass" if not report.exit_code else "fail" if report.exit_code == ExitCode.FAILED else "error"
    return report
