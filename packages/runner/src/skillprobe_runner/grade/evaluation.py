"""Run a scenario's checks on a trial's evidence."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from skillprobe_schema import Check, Context, Unmeasured, Verdict
from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.files import Files
from skillprobe_schema.results import CheckResult, Status
from skillprobe_schema.scenario import Scenario


class _WithoutTools:
    """Stands for what only an agent with tools can leave behind. Any use of it ends the check."""

    def _refuse(self, *arguments: object) -> NoReturn:
        raise Unmeasured("unsupported", "this check looks at tools or files, and this agent has no tools")

    __getattr__ = __getitem__ = __iter__ = __len__ = __call__ = __eq__ = _refuse


class _WithoutResponse(Context):
    """An empty response would pass every negative check and fail the others, so reading it ends the check."""

    def __getattribute__(self, name: str) -> Any:
        if name == "output":
            raise Unmeasured("provider", "the model's final reply was empty, so there is no response to check")
        return super().__getattribute__(name)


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
        file_drift=evidence.file_drift,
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
    if not context.output.strip():
        context = _WithoutResponse(**structs.asdict(context))
    try:
        verdict = check.evaluate(context)
        if not isinstance(verdict, Verdict) or not isinstance(verdict.passed, bool):
            raise TypeError(f"`evaluate` must return a Verdict whose `passed` is True or False, not {verdict!r}")
    except Unmeasured as error:
        return structs.replace(result, reason=error.fault.reason, message=error.fault.message)
    except CRASHES as error:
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
