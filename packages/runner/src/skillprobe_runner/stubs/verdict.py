"""What unanswered calls of stubs mean for a trial's verdict."""

from msgspec import structs

from skillprobe_schema import TrialResult

# To do what these forbid is wrong whatever a program answered.
_PROHIBITIONS = ("stub_not_called", "tool_not_used", "no_writes_outside")
_MAX_LISTED = 10


def in_light_of_stubs(result: TrialResult) -> TrialResult:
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
