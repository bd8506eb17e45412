"""From evidence to a verdict."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from skillprobe_runner.stubs.verdict import in_light_of_stubs
from skillprobe_schema import Check, Context, TrialResult, Unmeasured, Verdict
from skillprobe_schema.evidence import Evidence, Origin
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Fault
from skillprobe_schema.rates import exact
from skillprobe_schema.results import CheckResult, Status
from skillprobe_schema.scenario import Scenario, Trial

_FAILURES = ("max_turns", "diverged")


class _WithoutTools:
    """Stands for what only an agent with tools can leave behind. Any use of it ends the check."""

    def _refuse(self, *arguments: object) -> NoReturn:
        raise Unmeasured("unsupported", "this check looks at tools or files, and this agent has no tools")

    __getattr__ = __getitem__ = __iter__ = __len__ = __call__ = __eq__ = _refuse


def context_for(
    scenario: Scenario, evidence: Evidence, files: Files, *, has_tools: bool = True, **of_live_trial: Any
) -> Context:
    context = Context(
        prompt="\n\n".join(scenario.prompts),
        skill=scenario.skill.name if scenario.skill else None,
        skill_names={name: skill.name for skill in reversed(scenario.skills) for name in skill.names},
        output=evidence.output,
        tool_calls=evidence.tool_calls,
        changes=evidence.changes,
        skills_used=evidence.skills_used,
        turns=evidence.turns,
        files=files,
        redated=evidence.redated,
        rerun=evidence.rerun,
        stub_names=scenario.stubs.names,
        stub_calls=evidence.stub_calls,
        messages=evidence.messages,
        **of_live_trial,
    )
    unseen = () if has_tools else ("files", "tool_calls", "changes", "redated", "run", "skills_used")
    return structs.replace(context, **dict.fromkeys(unseen, _WithoutTools()))


def run_checks(
    checks: Sequence[Check], contexts: Sequence[Context], plugin_of: Mapping[str, str], *, judges: bool
) -> list[CheckResult]:
    results = {
        index: skipped(check) if check.asks_model and not judges else run_check(check, contexts[index], plugin_of)
        for index, check in sorted(enumerate(checks), key=lambda pair: pair[1].runs_commands)
    }
    return [results[index] for index in sorted(results)]


def skipped(check: Check) -> CheckResult:
    message = "judging is off: add --judge to run it"
    return CheckResult(type=check.type, status="skip", message=message, arguments=arguments_of(check))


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
    status: Status = "pass" if verdict.passed else "fail"
    result.criteria, result.notes = list(verdict.criteria), list(verdict.notes)
    return structs.replace(result, status=status, message=message, expected=expected, found=found)


def arguments_of(check: Check) -> dict[str, object]:
    arguments: dict[str, object] = msgspec.json.decode(msgspec.json.encode(check, enc_hook=str))
    return arguments


def scored(checks: Sequence[CheckResult], scenario: Scenario) -> list[CheckResult]:
    if not checks or not scenario.scoring:
        return list(checks)
    pairs = zip(checks, scenario.scoring, strict=True)
    return [structs.replace(check, label=how.label, weight=how.weight, turn=how.turn) for check, how in pairs]


def with_verdict(result: TrialResult, fault: Fault | None, checks: list[CheckResult], min_score: float) -> TrialResult:
    return in_light_of_stubs(_by_checks(result, fault, checks, min_score))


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
    expects_no_use = any(check.type == "skill_not_used" for check in checks)
    if result.status == "pass" and skill and skill.name not in evidence.skills_used and not expects_no_use:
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
