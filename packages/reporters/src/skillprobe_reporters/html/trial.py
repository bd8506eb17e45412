"""The data from which the page builds one trial."""

from typing import Any

import msgspec

from skillprobe_reporters import text, wording
from skillprobe_reporters.details import own_message, plain_check
from skillprobe_reporters.html import prose
from skillprobe_reporters.html.previews import Previews, added_text
from skillprobe_reporters.steps import facts, timeline
from skillprobe_schema import Change, ScenarioResult, TrialResult
from skillprobe_schema.stubs import StubCall

_ORIGINS = {"live": "a live model", "replay": "a recording", "scripted": "the scenario's script"}


def build(scenario: ScenarioResult, trial: TrialResult, previews: Previews) -> dict[str, Any]:
    reason, message, made = trial.reason or "", own_message(trial), previews.of(trial)
    return {
        "reason": wording.REASONS.get(reason, ""),
        "code": reason,  # So that a search for what the terminal printed finds the trial.
        "message": text.plain_paths(text.without_diffs(message) if _diffs_in_message(trial) else message),
        "facts": list(_facts(scenario, trial).items()),
        "warnings": trial.warnings,
        "checks": [msgspec.to_builtins(plain_check(check)) | {"arguments": None} for check in trial.checks],
        "drift": differences(trial),
        "steps": [_step(step) for step in timeline(trial)],
        "asked": [msgspec.to_builtins(item) for item in trial.asked if item.kind == "permission"],
        "stub_calls": [_stub_call(call) for call in trial.stub_calls],
        "services": msgspec.to_builtins(trial.services),
        "commits": msgspec.to_builtins(trial.commits or []),
        "changes": [_change(change, made.get(change.path, {})) for change in trial.changes],
    }


def differences(trial: TrialResult) -> list[dict[str, str]]:
    """From the recording: in what the model was given or told, and in the files."""
    causes = {"edit": "because of an edit", "machine": "because of the machine", "unknown": "for an unknown cause"}
    found = _diffs_in_message(trial) + [(item.what, item.diff) for item in trial.drift]
    found += [
        (f"the file {text.plain_path(item.path)}, {causes[item.cause]}", item.detail) for item in trial.file_drift or ()
    ]
    return [{"what": what, "diff": diff} for what, diff in found]


def departures(trial: TrialResult) -> list[dict[str, str]]:
    """The differences, after the one that ended the replay even if that has no diff."""
    has_none = trial.reason in ("cassette_stale", "diverged") and not _diffs_in_message(trial)
    return [{"what": text.one_line(trial.message, 400), "diff": ""}] * has_none + differences(trial)


def _diffs_in_message(trial: TrialResult) -> list[tuple[str, str]]:
    return text.diffs_in(trial.message) if trial.reason in ("cassette_stale", "inconclusive") else []


def _facts(scenario: ScenarioResult, trial: TrialResult) -> dict[str, str]:
    is_scored = trial.score is not None and scenario.min_score < 1
    more = {
        "Score": f"{trial.score or 0:.0%}, of which {scenario.min_score:.0%} passes" * is_scored,
        "Replies from": _ORIGINS[trial.origin],
        "Agent": " ".join(filter(None, [scenario.agent, trial.agent_version])),
        "Container image": scenario.image or "",
    }
    return facts(trial) | {name: value for name, value in more.items() if value}


def _change(change: Change, preview: dict[str, Any]) -> dict[str, Any]:
    as_text = {"diff": None, "text": added_text(change)} if change.kind == "added" else {}
    return {**msgspec.to_builtins(change), **as_text, **preview, "path": text.plain_path(change.path)}


def _step(step: dict[str, Any]) -> dict[str, Any]:
    if step["kind"] == "tool":
        return step | {"result": text.without_colour(step["result"] or "")}
    if step["kind"].startswith("user"):
        return step
    tree = prose.tree(step["text"])
    return step if tree == [["p", step["text"].strip()]] else step | {"prose": tree}


def _stub_call(call: StubCall) -> dict[str, Any]:
    return {
        "kind": "tool",
        "tool": "Unanswered" if call.answer is None else "Stub",
        "main": "call",
        "outcome": "failed" * call.failed,
        "failed": call.failed,
        "input": [["call", str(call)], *([["stdin", call.stdin]] if call.stdin else [])],
        "result": call.result,
        "asked": [],
    }
