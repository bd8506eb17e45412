"""Assertions on what the agent did: its tool calls, its skills and its turns."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from skillprobe_runner.checks.call_counts import call_bounds
from skillprobe_runner.checks.tool_input import input_fits
from skillprobe_schema import Check, Context, Regex, Unmeasured, Verdict
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.settings import Count, Positive
from skillprobe_schema.storage import compact_json

_COMMON_TOOLS = ("Skill", "Read", "Write", "Edit", "Bash", "Glob", "Grep", "Agent", "WebFetch", "WebSearch")
_OLD_NAMES = {"Task": "Agent"}


def _advise_on_tool(name: str) -> str | None:
    """A misspelt name would make `tool_not_used` a check that cannot fail."""
    known = {tool.lower(): tool for tool in _COMMON_TOOLS}
    near = difflib.get_close_matches(name.partition("(")[0].lower(), known, n=1, cutoff=0.75)
    if name in _COMMON_TOOLS or not near:
        return None
    return f"no common tool is called `{name}`. Did you mean `{known[near[0]]}`? Its input goes in `input_matches`."


def _skill_name(typed: str) -> str | None:
    """`skill_not_used: false` would otherwise look for a skill called "false", and always hold."""
    if typed.lower() in ("false", "no"):
        raise ValueError(f"`{typed}` does not negate it. Choose between `skill_used` and `skill_not_used`.")
    return None if typed.lower() in ("true", "yes") else typed.removeprefix("/")


SkillName = Annotated[str, Meta(min_length=1, extra={"validate": _skill_name})]
ToolName = Annotated[str, Meta(min_length=1, extra={"advise": _advise_on_tool})]


class CallPattern(Struct, frozen=True):
    shorthand = "name"
    name: ToolName
    input_matches: Regex | None = None

    def matches(self, call: ToolCall) -> bool:
        if _OLD_NAMES.get(self.name, self.name) not in (_OLD_NAMES.get(call.name, call.name), call.native_name):
            return False
        return input_fits(self.input_matches, call.input, call.name)

    def __str__(self) -> str:
        return f"{self.name} with input matching `{self.input_matches}`" if self.input_matches else self.name


class ToolUsed(Check, frozen=True):
    """A tool was called, and not refused: at least once, or as often as stated."""

    type = "tool_used"
    shorthand = "name"
    name: ToolName
    input_matches: Regex | None = None
    times: Count | None = None
    min: Count | None = None
    max: Count | None = None

    def __post_init__(self) -> None:
        self._bounds()

    def evaluate(self, context: Context) -> Verdict:
        pattern, (least, most) = CallPattern(self.name, self.input_matches), self._bounds()
        count = sum(pattern.matches(call) and not call.refused for call in context.tool_calls)
        bounds = f"{least} to {most}" if most not in (None, least) else str(least) if most == least else f"{least}+"
        expected = f"a call of {pattern}" if (least, most) == (1, None) else f"{bounds} calls of {pattern}"
        found = f"{count} such calls\n{_listed(c for c in context.tool_calls if CallPattern(self.name).matches(c))}"
        if self.name == "Skill" and context.prompt.startswith("/") and not count:
            found += "A `/name` prompt loads its skill with no tool call. Assert `skill_used` instead."
        return Verdict(least <= count and (most is None or count <= most), expected, found.strip())

    def _bounds(self) -> tuple[int, int | None]:
        return call_bounds(self.times, self.min, self.max)


class ToolNotUsed(Check, frozen=True):
    """A tool was never called. A call that was refused still counts."""

    type = "tool_not_used"
    shorthand = "name"
    name: ToolName
    input_matches: Regex | None = None

    def evaluate(self, context: Context) -> Verdict:
        pattern = CallPattern(self.name, self.input_matches)
        calls = [call for call in context.tool_calls if pattern.matches(call)]
        return Verdict(not calls, f"no call of {pattern}", _listed(calls))


class ToolOrder(Check, frozen=True):
    """These calls were made in this order, with any others in between."""

    type = "tool_order"
    shorthand = "calls"
    calls: Annotated[tuple[CallPattern, ...], Meta(min_length=1)]

    def evaluate(self, context: Context) -> Verdict:
        made = [call for call in context.tool_calls if not call.refused]
        remaining = iter(made)
        in_order = all(any(pattern.matches(call) for call in remaining) for pattern in self.calls)
        return Verdict(in_order, ", then ".join(map(str, self.calls)), _listed(made) or "no calls")


class SkillUsed(Check, frozen=True):
    """The skill under test, or the one named, was loaded: by the model, or by a `/name` prompt."""

    type = "skill_used"
    shorthand = "name"
    name: SkillName | None = None

    def evaluate(self, context: Context) -> Verdict:
        name, used = _skill_use(self.name, context)
        return Verdict(used, f"the skill {name} is used", f"skills used: {', '.join(context.skills_used) or 'none'}")


class SkillNotUsed(Check, frozen=True):
    """The skill under test, or the one named, was never loaded."""

    type = "skill_not_used"
    shorthand = "name"
    name: SkillName | None = None

    def evaluate(self, context: Context) -> Verdict:
        name, used = _skill_use(self.name, context)
        return Verdict(not used, f"the skill {name} is not used", f"skills used: {', '.join(context.skills_used)}")


class MaxTurnsUsed(Check, frozen=True):
    """The main thread made at most this many model calls."""

    type = "max_turns_used"
    shorthand = "limit"
    limit: Positive

    def evaluate(self, context: Context) -> Verdict:
        return Verdict(context.turns <= self.limit, f"at most {self.limit} model calls", str(context.turns))


def _skill_use(typed: str | None, context: Context) -> tuple[str, bool]:
    name = typed or context.skill
    if name is None:
        raise Unmeasured("unsupported", "this scenario has no single skill under test, so name the skill")
    near = difflib.get_close_matches(name.lower(), context.skill_names, n=1, cutoff=0.8)
    if near and name not in context.skill_names and name not in context.skills_used:
        # Misspelt, `skill_not_used` could never fail.
        raise Unmeasured("unsupported", f"no installed skill is called `{name}`. Did you mean `{near[0]}`?")
    return name, context.skill_names.get(name, name) in context.skills_used


def _listed(calls: Iterable[ToolCall]) -> str:
    return "".join(f"{call.name} {compact_json(call.input)}{' (refused)' * call.refused}\n" for call in calls)


def tools_needed(checks: Sequence[Check]) -> list[str]:
    """Return the tools that must be called for the checks to hold."""
    used = [check.name for check in checks if isinstance(check, ToolUsed) and check._bounds()[0]]
    return used + [call.name for check in checks if isinstance(check, ToolOrder) for call in check.calls]
