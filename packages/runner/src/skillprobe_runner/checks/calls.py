"""Assertions on the agent's tool calls."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from skillprobe_runner.checks.call_counts import call_bounds
from skillprobe_runner.checks.tool_input import input_fits, value_fits
from skillprobe_schema import Check, Context, Regex, Unmeasured, Verdict, search
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.settings import Count
from skillprobe_schema.storage import compact_json

_COMMON_TOOLS = ("Skill", "Read", "Write", "Edit", "Bash", "Glob", "Grep", "Agent", "WebFetch", "WebSearch")
_FIELDS = {
    "Bash": "command description timeout run_in_background dangerouslyDisableSandbox",
    "Read": "file_path offset limit pages",
    "Write": "file_path content",
    "Edit": "file_path old_string new_string replace_all deleted",
    "Glob": "pattern path",
    "Skill": "skill args",
    "WebFetch": "url prompt",
    "WebSearch": "query allowed_domains blocked_domains",
}
"""Of the common tools whose fields are few and stable. An agent may add its own."""
_OLD_NAMES = {"Task": "Agent"}


def _advise_on_tool(name: str) -> str | None:
    """A misspelt name would make `tool_not_used` a check that cannot fail."""
    known = {tool.lower(): tool for tool in _COMMON_TOOLS}
    near = difflib.get_close_matches(name.partition("(")[0].lower(), known, n=1, cutoff=0.75)
    if name in _COMMON_TOOLS or not near:
        return None
    return f"no common tool is called `{name}`. Did you mean `{known[near[0]]}`? Its input goes in `input_matches`."


ToolName = Annotated[str, Meta(min_length=1, extra={"advise": _advise_on_tool})]
Fields = dict[str, Regex]


# A key that is UNSET stays out of a check's stored arguments, which resuming and regrading compare.
class CallPattern(Struct, frozen=True):
    shorthand = "name"
    name: ToolName
    input_matches: Regex | None = None
    input: Fields | UnsetType = UNSET
    failed: bool | UnsetType = UNSET
    result_matches: Regex | UnsetType = UNSET

    def matches(self, call: ToolCall) -> bool:
        """By the tool and its input, whatever came of it."""
        if _OLD_NAMES.get(self.name, self.name) not in (_OLD_NAMES.get(call.name, call.name), call.native_name):
            return False
        fields = ((pattern, _field(call.input, name)) for name, pattern in (self.input or {}).items())
        fit = all(value is not UNSET and value_fits(pattern, value) for pattern, value in fields)
        return fit and input_fits(self.input_matches, call.input, call.name)

    def holds_for(self, call: ToolCall) -> bool | None:
        """None if that depends on a result that the call never got."""
        if not self.matches(call):
            return False
        if self.failed is not UNSET and (call.failed or call.result is not None) and self.failed != call.failed:
            return False
        if call.result is None and (self.result_matches or (self.failed is not UNSET and not call.failed)):
            return False if call.refused else None
        return not self.result_matches or search(self.result_matches, call.result or "") is not None

    def require_known_fields(self, calls: Sequence[ToolCall]) -> None:
        """Misspelt, a field would never match, and `tool_not_used` could not fail."""
        given = {key for call in calls if CallPattern(self.name).matches(call) for key in call.input}
        usual = _FIELDS.get(self.name, "").split()
        known = given.union(usual)
        for name in (name for name in self.input or () if name not in known and name.partition(".")[0] not in known):
            if near := difflib.get_close_matches(name, given, n=1, cutoff=0.85):
                raise Unmeasured("unsupported", f"no call of {self.name} has `{name}`. Did you mean `{near[0]}`?")
            if usual and given:
                fields = ", ".join(f"`{field}`" for field in sorted(given))
                raise Unmeasured("unsupported", f"no call of {self.name} has `{name}`. Its calls here have {fields}.")

    def listed(self, calls: Iterable[ToolCall]) -> str:
        """The calls, with as much of their outcome as this pattern asks about."""
        return "".join(
            f"{call_line(call)}\n" + (f"{call.result}\n" if self.result_matches and self.matches(call) else "")
            for call in calls
        )

    def __str__(self) -> str:
        regexes = {"input": self.input_matches, **(self.input or {}), "a result": self.result_matches}
        said = " and ".join(f"{part} matching `{pattern}`" for part, pattern in regexes.items() if pattern)
        outcome = "" if self.failed is UNSET else " that failed" if self.failed else " that succeeded"
        return f"{self.name}{outcome}{f' with {said}' if said else ''}"


class _OfCalls(Check, frozen=True):
    shorthand = "name"
    name: ToolName
    """The tool, such as `Bash`. Subagents' calls count."""
    input_matches: Regex | None = None
    """A regex that is found in one of the input's strings, or in its compact JSON."""

    def _pattern(self, context: Context) -> CallPattern:
        pattern = CallPattern(*(getattr(self, field) for field in CallPattern.__struct_fields__))
        pattern.require_known_fields(context.tool_calls)
        return pattern


class ToolUsed(_OfCalls, frozen=True):
    """A tool was called, and not refused: at least once, or as often as stated."""

    type = "tool_used"
    times: Count | None = None
    """Exactly this many calls."""
    min: Count | None = None
    """At least this many calls. By default 1, or 0 with `max: 0`."""
    max: Count | None = None
    """At most this many calls."""
    input: Fields | UnsetType = UNSET
    """For each field of the input, a regex that is found in it. `a.b` names a nested field."""
    failed: bool | UnsetType = UNSET
    """Whether the call failed. A shell command fails by its exit code."""
    result_matches: Regex | UnsetType = UNSET
    """A regex that is found in the result that the model was given."""

    def __post_init__(self) -> None:
        self.bounds()

    def evaluate(self, context: Context) -> Verdict:
        pattern, (least, most) = self._pattern(context), self.bounds()
        answers = [pattern.holds_for(call) for call in context.tool_calls if not call.refused]
        count = answers.count(True)
        possible = {least <= n and (most is None or n <= most) for n in range(count, count + answers.count(None) + 1)}
        if len(possible) > 1:
            raise no_result(pattern)
        bounds = f"{least} to {most}" if most not in (None, least) else str(least) if most == least else f"{least}+"
        expected = f"a call of {pattern}" if (least, most) == (1, None) else f"{bounds} calls of {pattern}"
        found = f"{count} such calls\n{pattern.listed(filter(CallPattern(self.name).matches, context.tool_calls))}"
        if self.name == "Skill" and context.prompt.startswith("/") and not count:
            found += "A `/name` prompt loads its skill with no tool call. Assert `skill_used` instead."
        return Verdict(possible.pop(), expected, found.strip())

    def bounds(self) -> tuple[int, int | None]:
        return call_bounds(self.times, self.min, self.max)


class ToolNotUsed(_OfCalls, frozen=True):
    """A tool was never called. A call that was refused still counts."""

    type = "tool_not_used"
    input: Fields | UnsetType = UNSET
    """For each field of the input, a regex that is found in it. `a.b` names a nested field."""
    failed: bool | UnsetType = UNSET
    """Whether the call failed. A shell command fails by its exit code."""
    result_matches: Regex | UnsetType = UNSET
    """A regex that is found in the result that the model was given."""

    def evaluate(self, context: Context) -> Verdict:
        pattern = self._pattern(context)
        answers = [(call, pattern.holds_for(call)) for call in context.tool_calls]
        calls = [call for call, holds in answers if holds]
        if not calls and any(holds is None for _, holds in answers):
            raise no_result(pattern)
        return Verdict(not calls, f"no call of {pattern}", pattern.listed(calls))


def no_result(pattern: CallPattern) -> Unmeasured:
    return Unmeasured("unsupported", f"a call of {pattern.name} has no result, so it may or may not be {pattern}")


def call_line(call: ToolCall) -> str:
    outcome = " (refused)" if call.refused else " (failed)" if call.failed else ""
    return f"{call.name} {compact_json(call.input)}{outcome}"


def _field(given: Any, name: str) -> Any:
    """`a.b` is the field of that name, or else `b` within `a`."""
    if not isinstance(given, Mapping):
        return UNSET
    outer, dot, inner = name.partition(".")
    return given[name] if name in given else _field(given.get(outer), inner) if dot else UNSET
