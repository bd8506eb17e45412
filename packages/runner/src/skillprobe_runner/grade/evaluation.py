"""Run a scenario's checks on a trial's evidence."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import msgspec
from msgspec import structs

from skillprobe_runner.checks import AnyOf, FilesAsRecorded, single_checks
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema import Check, Context, Unmeasured, Verdict
from skillprobe_schema.crashes import CRASHES
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.files import Files
from skillprobe_schema.project_files import project_files
from skillprobe_schema.results import CheckResult, Status
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.storage import digest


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
        writes=evidence.writes,
        commits=evidence.commits,
        tokens=evidence.tokens,
        rerun=evidence.rerun,
        stub_names=scenario.stubs.names,
        stub_calls=evidence.stub_calls,
        messages=evidence.messages,
        asked=evidence.asked,
        **of_live_trial,
    )
    unseen = () if has_tools else ("files", "tool_calls", "changes", "redated", "run", "copy_in", "skills_used")
    return structs.replace(context, **dict.fromkeys(unseen, _WithoutTools()))


def run_checks(
    checks: Sequence[Check],
    contexts: Sequence[Context],
    plugin_of: Mapping[str, str],
    *,
    judges: bool,
    has_recording: bool = True,
) -> list[CheckResult]:
    """Commands go last, since they may change what the others read. An `any_of` ends at its first part that holds."""
    parts = [(index, part) for index, check in enumerate(checks) for part in single_checks([check])]
    results: list[list[CheckResult]] = [[] for _ in checks]
    for index, part in sorted(parts, key=lambda pair: (pair[1].runs_commands, pair[1].asks_model)):
        if all(result.status != "pass" for result in results[index]):
            is_off = (part.asks_model and not judges) or (isinstance(part, FilesAsRecorded) and not has_recording)
            results[index].append(skipped(part) if is_off else _evaluate(part, contexts[index], plugin_of))
    pairs = zip(checks, results, strict=True)
    return [_of_alternatives(check, found) if isinstance(check, AnyOf) else found[0] for check, found in pairs]


def run_check(
    check: Check, context: Context, plugin_of: Mapping[str, str], *, has_recording: bool = True
) -> CheckResult:
    return run_checks([check], [context], plugin_of, judges=True, has_recording=has_recording)[0]


def _of_alternatives(check: AnyOf, parts: Sequence[CheckResult]) -> CheckResult:
    """It fails only if every part did: one that has no verdict might have held."""
    deciding = min(parts, key=lambda part: ("pass", "error", "skip", "fail").index(part.status))
    result = structs.replace(deciding, type=check.type, arguments=arguments_of(check))
    if deciding.status == "pass":
        return result
    notes = [note for part in parts for note in part.notes]
    if deciding.status != "fail":
        failed = [f"{part.type} does not hold: {part.message}" for part in parts if part.status == "fail"]
        return structs.replace(result, message="\n".join([deciding.message, *failed]), notes=notes)
    expected = ", or ".join(part.expected for part in parts)
    found = "\n".join(f"{part.type}: {part.found}" for part in parts)
    message = f"expected: {expected}; found: {found}"
    return structs.replace(result, message=message, expected=expected, found=found, notes=notes, criteria=[])


def skipped(check: Check) -> CheckResult:
    is_compared = isinstance(check, FilesAsRecorded)
    message = "this mode has no recording to compare with" if is_compared else "judging is off: add --judge to run it"
    return CheckResult(type=check.type, status="skip", message=message, arguments=arguments_of(check))


def _evaluate(check: Check, context: Context, plugin_of: Mapping[str, str]) -> CheckResult:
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
    """All that the check's verdict depends on besides the trial, and so what the project's files that it names hold."""
    if isinstance(check, AnyOf):
        return {"checks": [{part.type: arguments_of(part)} for part in check.checks]}
    arguments: dict[str, object] = msgspec.json.decode(msgspec.json.encode(check, enc_hook=str))
    digests = {str(file): _contents_digest(file.path) for file in project_files(check)}
    return arguments | {"digests": digests} if digests else arguments


def _contents_digest(source: Path) -> str:
    marks = []
    try:
        for name, real in walk(source):
            if real.is_file():
                with real.open("rb") as file:
                    marks.append([name, hashlib.file_digest(file, "sha256").hexdigest(), os.access(real, os.X_OK)])
    except (OSError, SandboxError):  # The check itself will say why.
        return "unreadable"
    return digest(marks)
