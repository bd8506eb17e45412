"""Why one trial failed or was not measured, in lines short enough for a terminal."""

from collections.abc import Iterator, Sequence

from msgspec import structs

from skillprobe_reporters import text
from skillprobe_reporters.steps import speaker
from skillprobe_schema import Change, TrialResult
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.results import CheckResult

Line = tuple[str, str]
"""A style, and its text."""

STYLES = {"pass": "green", "fail": "red", "error": "yellow", "skip": "dim"}

_MAX_ITEMS = 20
_MAX_BLOCK_LINES = 30
_MAX_LINE = 1000
_MAX_FAILED_CALLS = 5
_MAX_DRIFTS = 3
_TAIL_LINES = 8


def trial_details(trial: TrialResult) -> Iterator[Line]:
    if message := own_message(trial):
        yield from _block(f"{trial.reason}: ", message, indent=2)
    for check in map(plain_check, trial.checks):
        if check.status == "fail":
            yield "red", f"  {check_name(check)}"
            yield from findings(check)
            yield from [] if check.criteria else _block("expected: ", check.expected)
            yield from [] if check.criteria else _block("found:    ", check.found)
        elif check.status == "error":
            yield "yellow", f"  {check_name(check)} ({check.reason})"
            yield from _block("", check.message)
        elif check.criteria:
            yield "green", f"  {check_name(check)}"
            yield from findings(check)
    for drift in trial.drift[:_MAX_DRIFTS]:
        yield "yellow", f"  differs from the recording: {text.one_line(drift.what)}"
        yield from [] if drift.diff in message else _block("", drift.diff)
    yield from _more(len(trial.drift) - _MAX_DRIFTS)
    yield from _dialogue(trial)
    # The list is cut short, and a program's new profile in HOME would crowd out the work.
    work_first = sorted(trial.changes, key=lambda change: change.path.startswith("home:"))
    changes = [change_name(change) for change in work_first if not change.exempt]
    stubbed = [text.one_line(f"{'unanswered: ' * (call.answer is None)}{call}") for call in trial.stub_calls]
    lists = {"tool calls": _calls(trial.tool_calls), "stub calls": _items(stubbed), "changed files": _items(changes)}
    for heading, lines in lists.items():
        if lines or (trial.status == "fail" and heading != "stub calls"):
            yield "dim", f"  {heading}:{'' if lines else ' none'}"
            yield from lines
    for service in trial.services:
        # A service's own fault has quoted its log.
        if service.log.strip() and f"the service `{service.run}`" not in message:
            yield "dim", f"  the log of the service on port {service.port} ends:"
            yield from _block("", "\n".join(text.without_colour(service.log).splitlines()[-_TAIL_LINES:]))


def own_message(trial: TrialResult) -> str:
    """The trial's message, unless it only sums up or repeats its checks."""
    repeats_a_check = any(check.status == "error" and check.message == trial.message for check in trial.checks)
    counts_checks = trial.checks and trial.reason == "checks" and all(call.answer for call in trial.stub_calls)
    return "" if repeats_a_check or counts_checks else trial.message


def plain_check(check: CheckResult) -> CheckResult:
    """With its paths as people write them. What a response or a call held is left as it is."""
    if check.type.startswith(("output_", "stub_", "tool_used", "tool_not_used", "command_")):
        return check
    worded = {name: text.plain_paths(getattr(check, name)) for name in ("expected", "found", "message")}
    return structs.replace(check, **worded, notes=[text.plain_paths(note) for note in check.notes])


def check_name(check: CheckResult) -> str:
    return f"{f'turn {check.turn}: ' if check.turn else ''}{check.type}{f': {check.label}' if check.label else ''}"


def change_name(change: Change) -> str:
    return f"{change.kind} {text.plain_path(change.path)}{f' ({change.count:,} files)' if change.count > 1 else ''}"


def findings(check: CheckResult) -> Iterator[Line]:
    """A judge's verdict on each criterion, with the evidence that it quoted."""
    for finding in check.criteria:
        yield STYLES[finding.status], f"      {finding.status}: {text.one_line(finding.criterion)}{finding.tally}"
        yield from _block(f"evidence{' (unverified)' * (finding.verified is False)}: ", finding.evidence, indent=8)
    yield from (("yellow", f"      note: {text.one_line(note)}") for note in check.notes)


def _calls(calls: Sequence[ToolCall]) -> list[Line]:
    """The first calls and, however late they came, the first failed one and the last few, with how each ended."""
    failed = [index for index, call in enumerate(calls) if call.failed or call.refused]
    explained = {*failed[:1], *failed[1 - _MAX_FAILED_CALLS :]}
    lines: list[Line] = []
    done = 0
    for index in sorted({*range(min(len(calls), _MAX_ITEMS)), *explained}):
        lines += [*_more(index - done), ("", f"    {text.tool_call(calls[index])}")]
        lines += _tail(calls[index].result or "") if index in explained else []
        done = index + 1
    return lines + _more(len(calls) - done)


def _tail(result: str) -> list[Line]:
    lines = [line.rstrip() for line in text.without_binary(text.without_colour(result)).splitlines() if line.strip()]
    shown = lines if len(lines) <= _TAIL_LINES + 1 else ["...", *lines[-_TAIL_LINES:]]
    return [("red", f"      | {_clipped(line, 300)}") for line in shown]


def _items(items: Sequence[str]) -> list[Line]:
    return [("", f"    {item}") for item in items[:_MAX_ITEMS]] + _more(len(items) - _MAX_ITEMS)


def _more(number: int) -> list[Line]:
    return [("dim", f"    ... and {number} more")] if number > 0 else []


def _dialogue(trial: TrialResult) -> Iterator[Line]:
    said = [
        (number, 0, f"{speaker('user', turn.by_model)}: {turn.prompt}") for number, turn in enumerate(trial.dialogue, 1)
    ]
    # An answer to a question in a reply is the next turn's prompt.
    for item in (item for item in trial.asked if not (item.in_reply and item.answer)):
        given = f"{', '.join(item.answer) or item.outcome}{' (by a model)' * item.by_model}"
        said.append((item.turn, 3 if item.in_reply else 1, f"asked: {item.text} -> {given}"))
    said += [(number, 2, f"agent: {turn.output}") for number, turn in enumerate(trial.dialogue, 1)]
    yield from [("dim", "  dialogue:")] if said else []
    for number, _, line in sorted(said, key=lambda entry: entry[:2]):
        yield "", f"    turn {number} {text.one_line(line, 200)}"


def _block(label: str, body: str, indent: int = 4) -> Iterator[Line]:
    first, *rest = (_clipped(line, _MAX_LINE) for line in text.without_binary(body).rstrip().split("\n"))
    # A command's last lines say most, and a message ends with what to do.
    if len(rest) > _MAX_BLOCK_LINES + 1:
        left_out = f"... {len(rest) - _MAX_BLOCK_LINES} more lines are in the JSON report"
        rest[_MAX_BLOCK_LINES - _TAIL_LINES : -_TAIL_LINES] = [left_out]
    yield "", f"{' ' * indent}{label}{first}"
    yield from (("", f"{' ' * indent}  | {line}") for line in rest)


def _clipped(line: str, limit: int) -> str:
    return line if len(line) <= limit else f"{line[: limit // 2]} ... {line[-limit // 2 :]}"
