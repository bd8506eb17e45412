"""Apply today's checks to a stored run's evidence, with no agent."""

from msgspec import structs

from skillprobe_runner.checks import (
    FileAbsent,
    FileContains,
    FileExists,
    FileNotContains,
    FilesAsRecorded,
    FileUnchanged,
    JsonMatches,
    JsonValid,
    MaxTokensUsed,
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
from skillprobe_runner.inputs import Standing, standing_of
from skillprobe_runner.plan import cases_of
from skillprobe_runner.project import Project, Registry, by_former_id
from skillprobe_runner.replay import rests_on_drifted_files
from skillprobe_runner.store import Run, StoredTrial, for_report
from skillprobe_sandbox import SandboxError
from skillprobe_schema import Check, Context, Report, Trial, TrialResult
from skillprobe_schema.problems import Fault, InputError
from skillprobe_schema.results import CheckResult, ScenarioResult
from skillprobe_schema.scenario import Scenario

_MAX_NAMED = 5
# These read only what is either kept exactly or not kept at all.
_BLIND_TO_REDACTION = (
    *(FileExists, FileAbsent, FileContains, FileNotContains, FileUnchanged),
    *(JsonValid, JsonMatches, MaxTokensUsed, NoWritesOutside, SkillUsed, SkillNotUsed, MaxTurnsUsed),
)


def regrade(run: Run, project: Project, registry: Registry) -> Report:
    """The stored run itself is left as it is."""
    report = run.report()
    sources = [project.root / source for source in dict.fromkeys(result.source for result in report.scenarios)]
    # A scenario that a pytest test built cannot be loaded from its file.
    patterns = [pattern for loader in registry.loaders for pattern in loader.file_patterns]
    sources = [source for source in sources if source.suffix != ".py" or any(map(source.match, patterns))]
    present = [str(source) for source in sources if source.exists()]
    settings = project.settings({"skill": str(project.root / report.skill)} if report.skill else {})
    collection = collect(present, project, registry, settings) if present else None
    if collection and collection.errors:
        raise InputError(*collection.errors)
    scenarios = {scenario.id: scenario for scenario in (collection.scenarios if collection else ())}
    renamed = by_former_id(scenarios.values(), project)
    for result in report.scenarios:
        scenario = renamed.get((result.id, result.source)) or scenarios.get(result.id)
        result.trials = [_regrade_trial(trial, scenario, run, registry, project, result) for trial in result.trials]
        result.should_trigger = scenario.should_trigger if scenario else result.should_trigger
        decide(result)
    findings = {"comparisons": report.comparisons, "baselines": report.baselines}
    if dropped := " and ".join(name for name, found in findings.items() if found):
        report.warnings.append(f"the run's {dropped} are left out, since they were of the verdicts before regrading")
    report.regraded, report.baselines, report.comparisons = True, [], []
    return settle(report)


def _regrade_trial(
    result: TrialResult, scenario: Scenario | None, run: Run, registry: Registry, project: Project, row: ScenarioResult
) -> TrialResult:
    # A skip that has checks and no reason is one whose checks were all skipped.
    if result.variant != "default" or not (result.measured or (result.checks and not result.reason)):
        return result

    def refused(why: str) -> TrialResult:
        return with_verdict(result, Fault("unsupported", f"cannot be regraded: {why}"), [], row.min_score)

    stored = run.trial(result.id)
    if scenario is None:
        return refused(
            "a Python test made its scenario" if row.source.endswith(".py") else "its scenario is no longer in its file"
        )
    if stored is None or stored.result.status != result.status or (result.checks and stored.files is None):
        return refused("its stored evidence is gone")
    today = _as_planned_today(scenario, stored, run, project, row, registry)
    try:
        standing = standing_of(stored, today)
    except (OSError, SandboxError) as error:
        return refused(f"the scenario's files cannot be read: {error}")
    if changes := standing.changes:
        more = f", and {len(changes) - _MAX_NAMED} more" * (len(changes) > _MAX_NAMED)
        return refused(f"{', '.join(changes[:_MAX_NAMED])}{more}. Run it again.")
    if stored.version > 1:
        row.min_score = row.min_score if "min_score" in stored.flags else today.settings.min_score
        row.min_pass_rate = row.min_pass_rate if "min_pass_rate" in stored.flags else today.settings.min_pass_rate
    if stored.files is None or result.fault:  # It failed for how it ended, which no check can alter.
        return result
    agent = registry.agents.get(row.agent)
    missed: list[str] = []
    context = context_for(
        scenario, stored.result, run.files(stored.files, missed), has_tools=not agent or agent.has_tools
    )
    earlier = {number: run.files(kept, missed) for number, kept in stored.files.at_turn.items()}
    contexts = [context_of_turn(turn, context, stored.result, earlier) for turn in scenario.check_turns]
    each = zip(scenario.checks, scenario.check_turns, contexts, strict=True)
    checks = [_regrade_check(check, turn, stored, standing, seen, registry, missed) for check, turn, seen in each]
    checks = without_false_failures(checks, contexts, scenario, stored.result)
    regraded = with_verdict(stored.result, None, scored(checks, scenario), row.min_score)
    if regraded.status == "fail" and result.status != "fail" and standing.stood_in:
        return refused(f"it was replayed with a stand-in for {', '.join(standing.stood_in)}, and now fails")
    if regraded.status == "fail" and result.status != "fail" and _may_fail_by_drift(regraded, scenario):
        return refused("it now fails on files that had drifted from the recorded ones. Run it again.")
    return for_report(structs.replace(regraded, warnings=[*regraded.warnings, *standing.notes]))


def _may_fail_by_drift(result: TrialResult, scenario: Scenario) -> bool:
    failed = [
        (check, graded) for check, graded in zip(scenario.checks, result.checks, strict=True) if graded.status == "fail"
    ]
    return bool(failed and (result.drift or result.file_drift)) and all(
        rests_on_drifted_files(check, scenario, result, graded.turn) for check, graded in failed
    )


def _as_planned_today(
    scenario: Scenario, stored: StoredTrial, run: Run, project: Project, row: ScenarioResult, registry: Registry
) -> Trial:
    cases = cases_of(scenario, row.agent, project.settings({"mode": run.mode}, scenario), registry)
    models = [case.model for case in cases]
    model = row.requested_model if "model" in stored.flags or row.requested_model in models else models[0]
    return structs.replace(cases[0], model=model)


def _regrade_check(
    check: Check,
    turn: int | None,
    stored: StoredTrial,
    standing: Standing,
    context: Context,
    registry: Registry,
    missed: list[str],
) -> CheckResult:
    wanted = (check.type, arguments_of(check), turn)
    old = next((old for old in stored.result.checks if (old.type, old.arguments, old.turn) == wanted), None)
    old = None if check in standing.outdated else old
    if check.asks_model:
        return old or _unjudged(check, stored.result)
    if check in standing.unsupported:
        message = "the stored run may not have had this stub, so only a new run can tell"
        return structs.replace(skipped(check), status="error", reason="unsupported", message=message)
    missed.clear()
    has_recording = stored.result.origin == "replay" or stored.result.file_drift is not None
    new = run_check(check, context, registry.plugin_of_check, has_recording=has_recording)
    if stored.version == 1 and new.status == "error" and not (missed or check.runs_commands):
        return new  # It saw all that the run did, whose verdict may be of a file that was not text.
    if stored.redacted and new.status != "error" and type(check) not in _BLIND_TO_REDACTION:
        message = "a secret was redacted from the stored evidence, so only a new run can tell"
        new = structs.replace(new, status="error", reason="unsupported", message=message, expected="", found="")
    return old if old and new.reason == "unsupported" else new


def _unjudged(check: Check, result: TrialResult) -> CheckResult:
    if result.origin == "scripted" or any(
        old.status == "skip" and old.type != FilesAsRecorded.type for old in result.checks
    ):
        return skipped(check)
    message = (
        "this check, or the judge, is new or changed, and regrading calls no model. "
        "Run it again, with --mode refresh if recorded."
    )
    return structs.replace(skipped(check), status="error", reason="unsupported", message=message)
