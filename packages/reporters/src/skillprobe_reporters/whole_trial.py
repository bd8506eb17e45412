"""All of one trial, with nothing shortened, for `skillprobe show`."""

from collections.abc import Iterator

from skillprobe_reporters import text
from skillprobe_reporters.details import STYLES, Line, change_name, check_name, findings, own_message, plain_check
from skillprobe_reporters.steps import facts, speaker, timeline
from skillprobe_reporters.wording import trial_title
from skillprobe_schema import TrialResult
from skillprobe_schema.results import ScenarioResult


def trial_lines(scenario: ScenarioResult, trial: TrialResult, run_id: str) -> Iterator[Line]:
    yield f"bold {STYLES[trial.status]}", f"{trial.status.upper()} {text.title(scenario, matrix=True)}"
    yield "dim", f"{scenario.source}:{scenario.line}. Run {run_id}. {trial_title(trial)}"
    yield "dim", "; ".join(f"{name}: {value}" for name, value in facts(trial).items())
    yield from _text(str(trial.reason or trial.status), own_message(trial))
    yield from (("yellow", f"warning: {warning}") for warning in trial.warnings)
    parts = {
        "Checks": _checks(trial),
        "Differences from the recording": _drift(trial),
        "Conversation": _conversation(trial),
        "Questions to the user": _questions(trial),
        "Stub calls": _stub_calls(trial),
        "Services": _services(trial),
        "Commits": _commits(trial),
        "Changed files": _changes(trial),
    }
    for heading, part in parts.items():
        if lines := list(part):
            yield from [("", ""), ("bold", heading), *lines]


def _checks(trial: TrialResult) -> Iterator[Line]:
    for check in map(plain_check, trial.checks):
        yield STYLES[check.status], f"  {check.status}: {check_name(check)}"
        yield from findings(check)
        if check.status in ("error", "skip") or not (check.expected or check.criteria):
            yield from _text("    why", check.message)
        if not check.criteria:
            yield from [*_text("    expected", check.expected), *_text("    found", check.found)]


def _drift(trial: TrialResult) -> Iterator[Line]:
    for drift in trial.drift:
        yield from _text(f"  {drift.what}", drift.diff)
    for file in trial.file_drift or ():
        yield "", f"  {text.plain_path(file.path)} (cause: {file.cause})"
        yield from _text("    detail", file.detail)


def _conversation(trial: TrialResult) -> Iterator[Line]:
    for step in timeline(trial):
        if step["kind"] != "tool":
            yield from _text(f"  {step['kind']}", step["text"])
            continue
        yield "red" if step["failed"] else "cyan", f"  {step['name']}"
        for label, value in (*step["input"], ("result", step["result"] or "")):
            yield from _text(f"    {label}", value)


def _questions(trial: TrialResult) -> Iterator[Line]:
    for item in trial.asked:
        yield from _text(f"  turn {item.turn}, {item.kind}", item.text)
        yield from _text("    options", ", ".join(item.options))
        yield from _text(speaker("    answer", item.by_model), ", ".join(item.answer) or item.outcome)


def _stub_calls(trial: TrialResult) -> Iterator[Line]:
    for call in trial.stub_calls:
        yield from _text("  unanswered" if call.answer is None else "  call", str(call))
        yield from [*_text("    stdin", call.stdin or ""), *_text("    result", call.result)]


def _services(trial: TrialResult) -> Iterator[Line]:
    for service in trial.services:
        ending = "" if service.exit_code is None else f", exited with {service.exit_code}"
        yield "", f"  {service.run} (port {service.port}{ending})"
        yield from _text("    log", service.log)


def _commits(trial: TrialResult) -> Iterator[Line]:
    for commit in trial.commits or ():
        yield from [*_text(f"  {commit.hash[:10]}", commit.message), *_text("    files", ", ".join(commit.files))]


def _changes(trial: TrialResult) -> Iterator[Line]:
    for change in (item for item in trial.changes if not item.exempt):
        yield "", f"  {change_name(change)}"
        for line in text.without_binary(change.diff or "").splitlines():
            yield {"+": "green", "-": "red"}.get(line[:1], ""), f"    | {line}"


def _text(label: str, body: str) -> Iterator[Line]:
    lines = text.without_binary(body).rstrip().split("\n")
    if len(lines) > 1:
        indent = " " * (len(label) - len(label.lstrip()))
        yield from [("", f"{label}:"), *(("", f"{indent}  | {line.removesuffix(chr(13))}") for line in lines)]
    elif lines[0]:
        yield "", f"{label}: {lines[0]}"
