"""From evidence to a verdict."""

from collections.abc import Sequence

from msgspec import structs

from skillprobe_runner.checks import single_checks
from skillprobe_runner.grade.shortages import shortage_in
from skillprobe_runner.project import mode_of
from skillprobe_schema import TrialResult
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.problems import Fault
from skillprobe_schema.rates import exact
from skillprobe_schema.results import CheckResult, Status
from skillprobe_schema.scenario import Scenario, Trial

_FAILURES = ("max_turns", "diverged")


def scored(checks: Sequence[CheckResult], scenario: Scenario) -> list[CheckResult]:
    if not checks or not scenario.scoring:
        return list(checks)
    pairs = zip(checks, scenario.scoring, strict=True)
    return [structs.replace(check, label=how.label, weight=how.weight, turn=how.turn) for check, how in pairs]


def with_verdict(result: TrialResult, fault: Fault | None, checks: list[CheckResult], min_score: float) -> TrialResult:
    return apply_stub_failures(_by_checks(result, fault, checks, min_score))


def _by_checks(result: TrialResult, fault: Fault | None, checks: list[CheckResult], min_score: float) -> TrialResult:
    weights = {
        status: sum(exact(c.weight) for c in checks if c.status == status) for status in ("pass", "fail", "error")
    }
    total = sum(weights.values())
    result = structs.replace(result, checks=checks, score=None)
    if fault:
        status: Status = "fail" if fault.reason in _FAILURES else "error"
        return structs.replace(result, status=status, reason=fault.reason, message=fault.message)
    if not total:
        return structs.replace(result, status="skip", reason=None, message="all of its checks were skipped")
    result.score = None if weights["error"] else float(weights["pass"] / total)
    # What was measured settles it if the checks that could not be measured would have made no difference.
    if weights["pass"] + weights["error"] < exact(min_score) * total:
        failed = sum(check.status == "fail" for check in checks)
        return structs.replace(
            result, status="fail", reason="checks", message=f"{failed} of {len(checks)} checks failed"
        )
    if weights["pass"] < exact(min_score) * total or weights["error"] == total:
        unmeasured = next(check for check in checks if check.status == "error")
        return structs.replace(result, status="error", reason=unmeasured.reason, message=unmeasured.message)
    return structs.replace(result, status="pass", reason=None, message="")


def conclude(trial: Trial, evidence: Evidence, checks: Sequence[CheckResult] = ()) -> TrialResult:
    result = TrialResult(
        **structs.asdict(evidence), id=trial.id, status="skip", variant=trial.variant, repeat=trial.repeat
    )
    result = with_verdict(result, evidence.fault, scored(checks, trial.scenario), trial.settings.min_score)
    skill = trial.scenario.skill
    kinds = {check.type for check in checks} | {check.type for check in single_checks(trial.scenario.checks)}
    expects_no_use = "skill_not_used" in kinds
    if result.status == "pass" and skill and skill.name not in evidence.skills_used and not expects_no_use:
        result.warnings = [*result.warnings, f"passed, but the skill `{skill.name}` was never used"]
    # A fault's own message may have said it already.
    if (hint := shortage_in(result)) and "`requires: " not in result.message:
        result.warnings = [*result.warnings, hint]
    return result


def not_run(trial: Trial, why: Fault | str) -> TrialResult:
    """The result of a trial that never started: an error if there is a fault, else a skip."""
    evidence = Evidence(fault=why if isinstance(why, Fault) else None, origin=mode_of(trial.settings).sources[-1])
    result = conclude(trial, evidence)
    return result if isinstance(why, Fault) else structs.replace(result, message=why)


# To do what these forbid is wrong whatever a program answered.
_PROHIBITIONS = ("stub_not_called", "tool_not_used", "no_writes_outside")
_MAX_LISTED = 10


def apply_stub_failures(result: TrialResult) -> TrialResult:
    """After an unmatched call the agent acted on a failure that we made up, so neither a pass nor a failure is sure."""
    unmatched = [call for call in result.stub_calls if call.answer is None and not call.breach]
    lines = list(dict.fromkeys(f"no stub answer matches `{call}`" for call in unmatched))[:_MAX_LISTED]
    result = structs.replace(result, warnings=list(dict.fromkeys([*result.warnings, *lines])))
    if result.reason not in (None, "checks", "max_turns"):
        return result
    if breached := next((call for call in result.stub_calls if call.breach), None):
        message = f"the call `{breached}` broke the mock's `expect`: {breached.breach}"
        return structs.replace(result, status="fail", reason="checks", message=message, score=0.0)
    did_forbidden = any(check.status == "fail" and check.type in _PROHIBITIONS for check in result.checks)
    if not unmatched or (result.status == "fail" and did_forbidden):
        return result
    advice = "Add an answer for it or, if the skill must not make that call, a `stub_not_called` check."
    message = f"no stub answer matches `{unmatched[0]}`. {advice}"
    return structs.replace(result, status="error", reason="unsupported", message=message, score=None)
