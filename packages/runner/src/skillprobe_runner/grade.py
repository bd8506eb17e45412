"""From evidence to a verdict."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import structs

from skillprobe_schema import Check, Context, TrialResult, Unmeasured, Verdict
from skillprobe_schema.evidence import Evidence, Origin
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Fault, Reason
from skillprobe_schema.results import CheckResult, Status
from skillprobe_schema.scenario import Scenario, Trial

_FAILURES = ("max_turns", "diverged")


def context_for(scenario: Scenario, evidence: Evidence, files: Files) -> Context:
    return Context(
        prompt=scenario.prompt,
        skill=scenario.skill.name if scenario.skill else None,
        skill_names={name: skill.name for skill in reversed(scenario.skills) for name in skill.names},
        output=evidence.output,
        tool_calls=evidence.tool_calls,
        changes=evidence.changes,
        skills_used=evidence.skills_used,
        turns=evidence.turns,
        files=files,
    )


def run_checks(checks: Sequence[Check], context: Context, plugin_of: Mapping[str, str]) -> list[CheckResult]:
    order = sorted(range(len(checks)), key=lambda index: checks[index].runs_commands)
    results = {index: run_check(checks[index], context, plugin_of) for index in order}
    return [results[index] for index in sorted(results)]


def run_check(check: Check, context: Context, plugin_of: Mapping[str, str]) -> CheckResult:
    result = CheckResult(type=check.type, status="error", message="", arguments=arguments_of(check))
    try:
        verdict = check.evaluate(context)
        if not isinstance(verdict, Verdict) or not isinstance(verdict.passed, bool):
            raise TypeError(f"`evaluate` must return a Verdict whose `passed` is True or False, not {verdict!r}")
    except Unmeasured as error:
        return structs.replace(result, reason=error.fault.reason, message=error.fault.message)
    except (Exception, SystemExit) as error:
        message = f"the check `{check.type}` of the plugin `{plugin_of.get(check.type, 'unknown')}` raised {error!r}"
        return structs.replace(result, reason="check_crashed", message=message)
    expected, found = str(verdict.expected), "" if verdict.passed else str(verdict.found)
    message = expected if verdict.passed else f"expected: {expected}; found: {found}"
    return structs.replace(
        result, status="pass" if verdict.passed else "fail", message=message, expected=expected, found=found
    )


def arguments_of(check: Check) -> dict[str, object]:
    arguments: dict[str, object] = msgspec.json.decode(msgspec.json.encode(check, enc_hook=str))
    return arguments


def decide(fault: Fault | None, checks: Sequence[CheckResult]) -> tuple[Status, Reason | None, str]:
    if fault:
        return "fail" if fault.reason in _FAILURES else "error", fault.reason, fault.message
    # One check that measured something wrong settles it, whatever another could not measure.
    if failed := [check for check in checks if check.status == "fail"]:
        return "fail", "checks", f"{len(failed)} of {len(checks)} checks failed"
    if unmeasured := next((check for check in checks if check.status == "error"), None):
        return "error", unmeasured.reason, unmeasured.message
    if all(check.status == "skip" for check in checks):
        return "skip", None, "all of its checks were skipped"
    return "pass", None, ""


def conclude(trial: Trial, evidence: Evidence, checks: Sequence[CheckResult] = ()) -> TrialResult:
    status, reason, message = decide(evidence.fault, checks)
    result = TrialResult(
        **structs.asdict(evidence),
        id=trial.id,
        status=status,
        reason=reason,
        message=message,
        variant=trial.variant,
        repeat=trial.repeat,
        checks=list(checks),
    )
    skill = trial.scenario.skill
    expects_no_use = any(check.type == "skill_not_used" for check in checks)
    if status == "pass" and skill and skill.name not in evidence.skills_used and not expects_no_use:
        result.warnings = [*result.warnings, f"passed, but the skill `{skill.name}` was never used"]
    return result


def not_run(trial: Trial, why: Fault | str) -> TrialResult:
    """The result of a trial that never started: an error if there is a fault, else a skip."""
    evidence = Evidence(fault=why if isinstance(why, Fault) else None, origin=origin_of(trial))
    result = conclude(trial, evidence)
    return result if isinstance(why, Fault) else structs.replace(result, message=why)


def origin_of(trial: Trial) -> Origin:
    mode = trial.settings.mode
    return "scripted" if mode == "scripted" else "replay" if mode == "replay" else "live"
