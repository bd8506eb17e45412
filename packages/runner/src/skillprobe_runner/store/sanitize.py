"""Make a result fit to leave the process: secrets out first, and only then long texts shortened."""

import contextlib
import functools
from collections.abc import Sequence
from typing import TypeVar, cast

from msgspec import Struct, inspect, structs

from skillprobe_sandbox import Redactor
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import TrialResult
from skillprobe_schema.contents import UnreadableError, comparable_text, document_text, kind_of
from skillprobe_schema.evidence import Change, Turn
from skillprobe_schema.results import CheckResult
from skillprobe_schema.storage import map_text

T = TypeVar("T")

MAX_RESPONSE = 100_000
MAX_DETAIL = 4_000
MAX_IGNORED_ENTRIES = 20

# Made by skillprobe, and matched on later. A passed variable may well hold a word such as `default`.
_IDENTIFIERS = {(TrialResult, "id"), (TrialResult, "variant"), (CheckResult, "type")}


def redacted(value: T, redactor: Redactor) -> T:
    """A copy with the secrets taken out of every text, whatever its field. Only fixed words stay as they are."""
    if isinstance(value, Struct):
        fixed = _fixed_words(type(value))
        free = {name: redacted(item, redactor) for name, item in structs.asdict(value).items() if name not in fixed}
        return structs.replace(value, **free)
    if isinstance(value, list | tuple):
        return cast(T, type(value)(redacted(item, redactor) for item in value))
    if isinstance(value, dict):
        return cast(T, {redacted(key, redactor): redacted(item, redactor) for key, item in value.items()})
    return cast(T, redactor.text(value)) if isinstance(value, str) else value


def holds_secret(data: bytes, redactor: OutputRedactor) -> bool:
    """In its bytes, or packed inside it."""
    views = [data]
    if redactor.has_secrets and (kind := kind_of(data)) not in ("other", "picture"):
        with contextlib.suppress(UnreadableError):
            views.append((document_text if kind == "pdf" else comparable_text)(data).encode(errors="replace"))
    return any(redactor.data(view) != view for view in views)


@functools.cache
def _fixed_words(struct: type[Struct]) -> set[str]:
    """The fields whose type lists their values, such as a status."""

    def is_listed(kind: inspect.Type) -> bool:
        options = kind.types if isinstance(kind, inspect.UnionType) else [kind]
        return all(isinstance(option, inspect.LiteralType | inspect.NoneType) for option in options)

    fields = cast(inspect.StructType, inspect.type_info(struct)).fields
    return {field.name for field in fields if is_listed(field.type) or (struct, field.name) in _IDENTIFIERS}


def for_report(result: TrialResult) -> TrialResult:
    """The stored trial keeps these texts whole; a report of thousands of trials cannot."""
    return structs.replace(
        result,
        output=shorten(result.output, MAX_RESPONSE),
        message=shorten(result.message),
        fault=result.fault and structs.replace(result.fault, message=shorten(result.fault.message)),
        messages=[structs.replace(item, text=shorten(item.text)) for item in result.messages],
        changes=_shortened_changes(result.changes),
        dialogue=[_shortened_turn(turn) for turn in result.dialogue],
        services=[structs.replace(item, log=shorten(item.log)) for item in result.services],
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
    changes = _shortened_changes(turn.changes)
    return structs.replace(turn, prompt=shorten(turn.prompt), output=shorten(turn.output), changes=changes)


def _shortened_changes(changes: Sequence[Change]) -> list[Change]:
    """The agent's own work, and then one entry for each ignored folder or file."""
    groups: dict[tuple[str, str | None], list[Change]] = {}
    for change in changes:
        if root := change.ignored:
            if (root, change.exempt) not in groups and len(groups) >= MAX_IGNORED_ENTRIES:
                root = f"{root.partition(':')[0]}:**"
            groups.setdefault((root, change.exempt), []).append(change)
    listed = [structs.replace(item, diff=item.diff and shorten(item.diff)) for item in changes if not item.ignored]
    for (root, _), (first, *others) in groups.items():
        kind = first.kind if all(other.kind == first.kind for other in others) else "modified"
        count = first.count + sum(other.count for other in others)
        if others or first.path != root:
            first = structs.replace(first, path=root if others else first.path, kind=kind, diff=None, count=count)
        listed.append(structs.replace(first, diff=first.diff and shorten(first.diff)))
    return listed


def shorten(text: str, limit: int = MAX_DETAIL) -> str:
    if len(text) <= limit:
        return text
    head = limit * 3 // 4
    return f"{text[:head]}\n[... {len(text) - limit:,} characters left out ...]\n{text[head - limit :]}"
