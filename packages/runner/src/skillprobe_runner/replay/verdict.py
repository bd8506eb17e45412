"""What a replay's checks say of the skill, given what they said when it was recorded."""

from collections.abc import Sequence
from typing import NoReturn

from msgspec import structs

from skillprobe_runner.grade import arguments_of, context_for, context_of_turn, run_check
from skillprobe_schema import Check, TrialResult, Unmeasured
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest


class _NoFiles(Files):
    def __init__(self) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        raise Unmeasured("unsupported", "the check reads files")


def check_identity(check: Check, turn: int | None) -> str:
    return f"{check.type} {digest([arguments_of(check), turn])[:8]}"


def rests_on_drifted_files(check: Check, scenario: Scenario, result: TrialResult, turn: int | None) -> bool:
    """Of a failed check in a replay with drift: whether it needs files, and only the machine has made those differ."""
    if result.file_drift is not None and {item.cause for item in result.file_drift} != {"machine"}:
        return False
    context = context_of_turn(turn, context_for(scenario, result, _NoFiles()), result, {})
    return run_check(check, context, {}).status != "fail"


def as_unverified(result: TrialResult, changes: Sequence[str]) -> TrialResult:
    """The result of playing a stale cassette. Old replies can show that something broke, but no verdict on the edit."""
    changed = "; ".join(changes[:3]) + f"; and {len(changes) - 3} more" * (len(changes) > 3)
    # A judge's recorded answer is as stale as the replies that it judged.
    broken = [check for check in result.checks if check.status != "pass" and check.reason != "cassette_stale"]
    is_whole = result.fault is None and not any(check.status != "skip" for check in broken)
    if result.status == "pass" or (is_whole and result.reason in (None, "cassette_stale")):
        message = f"{changed}. The old replies still play, but no model has seen the change: --mode refresh records it"
        return structs.replace(result, status="skip", reason="unverified", message=message, score=None)
    if result.status == "error":
        return result
    fault = Fault("cassette_stale", f"{changed}, and with the old replies something breaks: {result.message}")
    return structs.replace(result, fault=fault, status="error", reason=fault.reason, message=fault.message, score=None)
