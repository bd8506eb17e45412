"""Assertions on the calls that stubs received."""

import fnmatch
import re
from collections.abc import Collection, Sequence

from skillprobe_runner.checks.call_counts import call_bounds
from skillprobe_runner.checks.tool_input import input_fits
from skillprobe_schema import Check, Context, Regex, Unmeasured, Verdict, search
from skillprobe_schema.checks import Text
from skillprobe_schema.problems import suggest
from skillprobe_schema.settings import Count
from skillprobe_schema.storage import compact_json
from skillprobe_schema.stubs import StubCall


class StubPattern(Check, frozen=True):
    shorthand = "name"
    name: Text
    """The stub command, or the stub tool as `mcp__SERVER__TOOL`."""
    args: str | None = None
    """For a command: all its arguments, joined by spaces. `*` is any text."""
    args_matches: Regex | None = None
    """For a command: a regex that is found in its arguments."""
    stdin_matches: Regex | None = None
    """For a command: a regex that is found in its stdin."""
    input_matches: Regex | None = None
    """For a tool: a regex that is found in one of the input's strings, or in its compact JSON."""

    def mistake(self, stubs: Collection[str]) -> str | None:
        """Explain why no call could ever match, if that is so."""
        if self.name not in stubs:
            hint = suggest(self.name, stubs) if stubs else "Declare it under `stubs`."
            return f"no stub is called `{self.name}`. {hint}"
        if not self.name.startswith("mcp__"):
            return f"`{self.name}` is a command, so use `args` or `args_matches`" if self.input_matches else None
        is_for_command = self.args is not None or self.args_matches or self.stdin_matches
        return f"`{self.name}` is a tool, so use `input_matches`" if is_for_command else None

    def fits_ignoring_stdin(self, call: StubCall) -> bool:
        is_named = call.name == self.name and args_fit(self.args, self.args_matches, call.args)
        return is_named and input_fits(self.input_matches, call.input or {}, call.name)

    def _count(self, context: Context) -> int:
        if mistake := self.mistake(context.stub_names):
            raise Unmeasured("unsupported", mistake)
        calls = [call for call in context.stub_calls if self.fits_ignoring_stdin(call)]
        if self.stdin_matches and (unread := [call for call in calls if call.stdin is None]):
            raise Unmeasured("unsupported", f"the stdin of `{unread[0]}` was not read, so only a new run can tell")
        return sum(fits(self.stdin_matches, call.stdin or "") for call in calls)

    def _described(self) -> str:
        parts = {"arguments": self.args, "arguments matching": self.args_matches}
        parts |= {"stdin matching": self.stdin_matches, "input matching": self.input_matches}
        given = " and ".join(f"{label} `{value}`" for label, value in parts.items() if value is not None)
        return f"the stub {self.name}{f' with {given}' if given else ''}"


class StubCalled(StubPattern, frozen=True):
    """A stub command or tool received such a call: at least once, or as often as stated."""

    type = "stub_called"
    times: Count | None = None
    """Exactly this many calls."""
    min: Count | None = None
    """At least this many calls. By default 1, or 0 with `max: 0`."""
    max: Count | None = None
    """At most this many calls."""

    def __post_init__(self) -> None:
        call_bounds(self.times, self.min, self.max)
        if self.min == 0 and self.max is None:
            raise ValueError("with `min: 0` and no `max` it could never fail")

    def evaluate(self, context: Context) -> Verdict:
        least, most = call_bounds(self.times, self.min, self.max)
        bounds = f"at least {least}" if most is None else f"exactly {most}" if most == least else f"{least} to {most}"
        count = self._count(context)
        holds = count >= least and (most is None or count <= most)
        noun = "call" if (least if most is None else most) == 1 else "calls"
        return Verdict(holds, f"{bounds} {noun} of {self._described()}", _found(count, context))


class StubNotCalled(StubPattern, frozen=True):
    """A stub command or tool received no such call, whether or not it had an answer for it."""

    type = "stub_not_called"

    def evaluate(self, context: Context) -> Verdict:
        count = self._count(context)
        return Verdict(not count, f"no call of {self._described()}", _found(count, context))


def _found(count: int, context: Context) -> str:
    lines = [f"{call} (stdin: {compact_json(call.stdin)})" if call.stdin else str(call) for call in context.stub_calls]
    return "\n".join([f"{count}, among:", *lines]) if lines else "no stub was called"


def fits(pattern: str | None, text: str) -> bool:
    return pattern is None or search(pattern, text) is not None


def args_fit(wildcard: str | None, pattern: str | None, args: Sequence[str]) -> bool:
    line = " ".join(args)
    if wildcard is None:
        return fits(pattern, line)
    # Only `*` is special: URLs and jq filters are full of `?` and `[`.
    glob = re.sub(r"[?[]", r"[\g<0>]", wildcard.strip())
    return any(fnmatch.fnmatchcase(line, form) for form in (glob, glob.removesuffix(" *"))) and fits(pattern, line)
