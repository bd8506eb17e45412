"""The assertion on the order of tool calls and of writes to files."""

from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, NamedTuple

from msgspec import UNSET, Meta, Struct, UnsetType

from skillprobe_runner.checks.any_of import single_checks
from skillprobe_runner.checks.calls import CallPattern, Fields, ToolName, ToolUsed, call_line, no_result
from skillprobe_schema import Check, Context, PathPattern, Regex, Unmeasured, Verdict
from skillprobe_schema.evidence import Write


class Step(Struct, frozen=True):
    """A call of a tool, or with `writes` a write to a file by any tool."""

    shorthand = "name"
    json_schema_rules: ClassVar[dict[str, object]] = {"minProperties": 1}
    name: ToolName | UnsetType = UNSET
    """The tool, such as `Bash`. A refused call does not count."""
    input_matches: Regex | None = None
    """A regex that is found in one of the input's strings, or in its compact JSON."""
    input: Fields | UnsetType = UNSET
    """For each field of the input, a regex that is found in it. `a.b` names a nested field."""
    failed: bool | UnsetType = UNSET
    """Whether the call failed. A shell command fails by its exit code."""
    result_matches: Regex | UnsetType = UNSET
    """A regex that is found in the result that the model was given."""
    writes: PathPattern | UnsetType = UNSET
    """In place of a call: a path or glob that any tool wrote to, even a shell. Deleting is not writing."""
    first: bool | UnsetType = UNSET
    """With `writes`: only the first write to any matching file counts, so a later edit excuses nothing."""

    def __post_init__(self) -> None:
        of_call = self.name or self.input_matches or self.input or self.result_matches or self.failed is not UNSET
        if self.writes and of_call:
            raise ValueError("`writes` counts a write by any tool, so it stands alone in its step")
        if self.first and not self.writes:
            raise ValueError("`first` goes with `writes`")
        if not (self.writes or self.name):
            raise ValueError("each step needs a tool's `name`, or `writes`")

    @property
    def pattern(self) -> CallPattern:
        return CallPattern(self.name or "", self.input_matches, self.input, self.failed, self.result_matches)

    def __str__(self) -> str:
        return f"{'the first' if self.first else 'a'} write to {self.writes}" if self.writes else str(self.pattern)


class _Event(NamedTuple):
    first: int
    last: int
    """The calls, by position, during one of which it happened."""
    write: Write | None = None
    is_sure: bool = True


class ToolOrder(Check, frozen=True):
    """These calls and writes were made in this order, with any others in between."""

    type = "tool_order"
    shorthand = "calls"
    calls: Annotated[tuple[Step, ...], Meta(min_length=1)]
    """The steps, in order."""

    def evaluate(self, context: Context) -> Verdict:
        expected, steps = ", then ".join(map(str, self.calls)), [_events(step, context) for step in self.calls]
        sure = [[event for event in events if event.is_sure] for events in steps]
        if _has_chain(sure, lambda earlier, later: _precedes(earlier, later) is True):
            return Verdict(True, expected)
        found = _timeline(context, [event.write for events in steps for event in events if event.write])
        if not _has_chain(steps, lambda earlier, later: _precedes(earlier, later) is not False):
            return Verdict(False, expected, found)
        for step, events, known in zip(self.calls, steps, sure, strict=True):
            if events != known:
                raise no_result(step.pattern)
        cause = "they came from one command or one reply, too close together to tell their order"
        raise Unmeasured("unsupported", f"there was {expected}, but {cause}:\n{found}")


def _events(step: Step, context: Context) -> list[_Event]:
    calls = list(context.tool_calls)
    if step.writes:
        if step.writes not in context.writes:
            cause = "That needs the gateway, and a run that has this check"
            raise Unmeasured("unsupported", f"the writes to {step.writes} were not watched. {cause}.")
        writes = context.writes[step.writes]
        return [_Event(*write.calls, write) for write in ([_earliest(writes)] if step.first and writes else writes)]
    step.pattern.require_known_fields(calls)
    answers = ((index, step.pattern.holds_for(call)) for index, call in enumerate(calls) if not call.refused)
    return [_Event(index, index, is_sure=bool(holds)) for index, holds in answers if holds is not False]


def _earliest(writes: Sequence[Write]) -> Write:
    """Where several may have been the first, all that is known of when that was."""
    events = [_Event(*write.calls, write) for write in writes]
    leading = [one.write for one in events if one.write and not any(_precedes(other, one) for other in events)]
    calls = min(write.calls[0] for write in writes), min(write.calls[1] for write in writes)
    ranks = [write.rank for write in leading if write.rank is not None]
    return Write((leading or writes)[0].path, calls, min(ranks) if ranks and len(ranks) == len(leading) else None)


def _has_chain(steps: Sequence[Sequence[_Event]], precedes: Callable[[_Event, _Event], bool]) -> bool:
    reached = steps[0]
    for events in steps[1:]:
        reached = [event for event in events if any(precedes(earlier, event) for earlier in reached)]
    return bool(reached)


def _precedes(one: _Event, other: _Event) -> bool | None:
    """None if that cannot be told."""
    if one == other:
        return False
    ranks = [event.write.rank for event in (one, other) if event.write and event.write.rank is not None]
    if len(set(ranks)) == 2:
        return ranks[0] < ranks[1]
    if one.last < other.first or one.first > other.last:
        return one.last < other.first
    # A command's result comes after all that it wrote.
    return True if one.write and not other.write and one.last == other.last else None


def _timeline(context: Context, writes: Sequence[Write]) -> str:
    lines = [((index, 0, 0), call_line(call)) for index, call in enumerate(context.tool_calls) if not call.refused]
    lines += [((write.calls[1], 1, write.rank or 0), f"  wrote {write.path}") for write in dict.fromkeys(writes)]
    return "\n".join(line for _, line in sorted(lines)) or "no calls"


def watched_writes(checks: Sequence[Check]) -> list[str]:
    orders = (check for check in single_checks(checks) if isinstance(check, ToolOrder))
    return list(dict.fromkeys(step.writes for order in orders for step in order.calls if step.writes))


def tools_needed(checks: Sequence[Check]) -> list[str]:
    """Return the tools that must be called for the checks to hold."""
    used = [check.name for check in checks if isinstance(check, ToolUsed) and check.bounds()[0]]
    return used + [step.name for check in checks if isinstance(check, ToolOrder) for step in check.calls if step.name]
