"""Make a result fit to leave the process: secrets out first, and only then long texts shortened."""

from typing import Any

import msgspec
from msgspec import structs

from skillprobe_sandbox import Redactor
from skillprobe_schema import TrialResult
from skillprobe_schema.evidence import Turn
from skillprobe_schema.storage import map_text

MAX_RESPONSE = 100_000
MAX_DETAIL = 4_000

_FREE_TEXT = frozenset(
    {
        "output",
        "text",
        "message",
        "input",
        "result",
        "path",
        "diff",
        "warnings",
        "expected",
        "found",
        "arguments",
        "criterion",
        "evidence",
        "notes",
        "redated",
        "opened_files",
        "touched",
        "prompt",
        "options",
        "answer",
        "args",
        "stdin",
        "breach",
    }
)


def redacted(result: TrialResult, redactor: Redactor) -> TrialResult:
    return msgspec.convert(_redact(msgspec.to_builtins(result), redactor), TrialResult)


def _redact(value: Any, redactor: Redactor) -> Any:
    # Field names and fixed words stay: a passed variable may well hold `replay` or `timeout`.
    if isinstance(value, dict):
        return {
            key: map_text(item, redactor.text) if key in _FREE_TEXT else _redact(item, redactor)
            for key, item in value.items()
        }
    return [_redact(item, redactor) for item in value] if isinstance(value, list) else value


def for_report(result: TrialResult) -> TrialResult:
    """The stored trial keeps these texts whole; a report of thousands of trials cannot."""
    return structs.replace(
        result,
        output=shorten(result.output, MAX_RESPONSE),
        message=shorten(result.message),
        fault=result.fault and structs.replace(result.fault, message=shorten(result.fault.message)),
        messages=[structs.replace(item, text=shorten(item.text)) for item in result.messages],
        changes=[structs.replace(item, diff=item.diff and shorten(item.diff)) for item in result.changes],
        dialogue=[_shortened_turn(turn) for turn in result.dialogue],
        asked=[structs.replace(item, text=shorten(item.text)) for item in result.asked],
        tool_calls=[
            structs.replace(
                call,
                input=map_text(call.input, lambda text: shorten(text, MAX_RESPONSE)),
                result=call.result and shorten(call.result),
            )
            for call in result.tool_calls
        ],
        stub_calls=[
            structs.replace(
                call,
                args=[shorten(arg) for arg in call.args],
                stdin=call.stdin and shorten(call.stdin),
                input=map_text(call.input, shorten),
                result=shorten(call.result),
            )
            for call in result.stub_calls
        ],
        checks=[structs.replace(c, message=shorten(c.message), found=shorten(c.found)) for c in result.checks],
    )


def _shortened_turn(turn: Turn) -> Turn:
    changes = [structs.replace(item, diff=item.diff and shorten(item.diff)) for item in turn.changes]
    return structs.replace(turn, prompt=shorten(turn.prompt), output=shorten(turn.output), changes=changes)


def shorten(text: str, limit: int = MAX_DETAIL) -> str:
    if len(text) <= limit:
        return text
    head = limit * 3 // 4
    return f"{text[:head]}\n[... {len(text) - limit:,} characters left out ...]\n{text[head - limit :]}"
