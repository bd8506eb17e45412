"""Apply today's checks to a stored run's evidence, with no agent."""

from msgspec import structs

from skillprobe_runner.checks import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FileUnchanged,
    JsonValid,
    MaxTurnsUsed,
    NoWritesOutside,
    SkillNotUsed,
    SkillUsed,
)
from skillprobe_runner.collect import collect
from skillprobe_runner.grade import (
    arguments_of,
    context_for,
    context_of_turn,
    decide,
    run_check,
    scored,
    settle,
    skipped,
    with_verdict,
    without_false_failures,
)
from skillprobe_runner.inputs import task_digest
from skillprobe_runner.project import Project, Registry, by_former_id
from skillprobe_runner.store import Run, StoredTrial, for_report
from skillprobe_schema import Check, Context, Report, TrialResult
from skillprobe_schema.problems import Fault, InputError
from skillprobe_schema.results import CheckResult, ScenarioResult
from skillprobe_schema.scenario import Scenario

# These read only what is either kept exactly or not kept at all.
_BLIND_TO_REDACTION = (
    *(FileExists, FileAbsent, FileContains, FileNotContains, FileUnchanged),
    *(JsonValid, NoWritesOutside, SkillUsed, SkillNotUsed, MaxTurnsUsed),
)


def regrade(run: Run, project: Project, registry: Registry) -> Report:
    """The stored run itself is left as it is."""
    report = run.report()
    sources = [project.root / source for source in dict.fromkeys(result.source for result in report.scenarios)]
    present = [str(source) for source in sources if source.exists()]
    settings = project.settings({"skill": str(project.root / report.skill)} if report.skill else {})
    collection = collect(present, project, registry, settings) if present else None
    if collection and collection.errors:
        raise InputError(*collection.errors)
    scenarios = {scenario.id: scenario for scenario in (collection.scenarios if collection else ())}
    renamed = by_former_id(scenarios.values(), project)
    for result in report.scenarios:
        scenario = renamed.get((result.id, result.source)) or scenarios.get(result.id)
        result.trials = [_regrade_trial(trial, scenario, run, registry, result) for trial in result.trials]
        result.should_trigger = scenario.should_trigger if scenario else result.should_trigger
        decide(result)
    findings = {"comparisons": report.comparisons, "baselines": report.baselines}
    if dropped := " and ".join(name for name, found in findings.items() if found):
        report.warnings.append(f"the run's {dropped} are left out, since they were of the verdicts before regrading")
    report.regraded, report.baselines, report.comparisons = True, [], []
    return settle(report)


def _regrade_trial(
    result: TrialResult, scenario: Scenario | None, run: Run, registry: Registry, column: ScenarioResult
) -> TrialResult:
    min_score, agent = column.min_score, registry.agents.get(column.agent)
    if not result.checks or result.variant != "default":
        return result
    stored = run.trial(result.id)
    if scenario is None or stored is None or stored.files is None:
        gone = "its scenario is no longer in its file" if scenario is None else "its stored evidence is gone"
        return with_verdict(result, Fault("unsupported", f"cannot be regraded: {gone}"), [], min_score)
    if stored.task != task_digest(scenario):
        changed = "its prompt or fixture has changed"
        if scenario.follow_ups or scenario.answers or stored.result.dialogue or stored.result.asked:
            changed = "its turns, answers or fixture have changed"
        return with_verdict(result, Fault("unsupported", f"cannot be regraded: {changed}"), [], min_score)
    context = context_for(scenario, stored.result, run.files(stored.files), has_tools=not agent or agent.has_tools)
    earlier = {number: run.files(kept) for number, kept in stored.files.at_turn.items()}
    contexts = [context_of_turn(turn, context, stored.result, earlier) for turn in scenario.check_turns]
    each = zip(scenario.checks, scenario.check_turns, contexts, strict=True)
    checks = [_regrade_check(check, turn, stored, seen, registry) for check, turn, seen in each]
    checks = without_false_failures(checks, contexts, scenario, stored.result)
    return for_report(with_verdict(stored.result, None, scored(checks, scenario), min_score))


def _regrade_check(
    check: Check, turn: int | None, stored: StoredTrial, context: Context, registry: Registry
) -> CheckResult:
    wanted = (check.type, arguments_of(check), turn)
    old = next((old for old in stored.result.checks if (old.type, old.arguments, old.turn) == wanted), None)
    if check.asks_model:
        return old or _unjudged(check, stored.result)
    new = run_check(check, context, registry.plugin_of_check)
    if stored.redacted and new.status != "error" and type(check) not in _BLIND_TO_REDACTION:
        message = "a secret was redacted from the stored evidence, so only a new run can tell"
        new = structs.replace(new, status="error", reason="unsupported", message=message, expected="", found="")
    return old if old and new.reason == "unsupported" else new


def _unjudged(check: Check, result: TrialResult) -> CheckResult:
    if result.origin == "scripted" or any(old.status == "skip" for old in result.checks):
        return skipped(check)
    message = (
        "this check is new or changed, and regrading calls no model. Run it again, with --mode refresh if recorded."
    )
    return structs.replace(skipped(check), status="error", reason="unsupported", message=message)
