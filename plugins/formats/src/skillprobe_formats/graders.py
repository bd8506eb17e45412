"""The graders of `claude plugin eval` that need no model, as checks."""

from collections.abc import Iterator
from typing import Any

from skillprobe_formats.expect import file_text, is_found, shown
from skillprobe_runner.checks import CallPattern, compact_json, compile_js, path_matches, run_bounded
from skillprobe_schema import Check, Context, ToolCall, Verdict

_SOURCES = {
    "last_message": "the response",
    "trace": "the trace",
    "files": "the list of created files",
    "mock_calls": "the list of mock calls",
}


class RegexGrader(Check, frozen=True):
    type = "regex"
    pattern: str
    flags: str = ""
    count: int | None = None
    """How many matches there must be. None asks for at least one."""
    target: str = "last_message"
    """One of `_SOURCES`, or a `ws:` path."""

    def __post_init__(self) -> None:
        if not set(self.flags) <= set("dgimsuv"):
            raise ValueError(f"`flags` may hold `i`, `m`, `s` and `u`, but is `{self.flags}`")
        compile_js(self.pattern, self.flags)

    def evaluate(self, context: Context) -> Verdict:
        source = _SOURCES.get(self.target, self.target)
        verb = "matches" if self.count is None else f"has {self.count or 'no'} matches of"
        expected, text = f"{source} {verb} `/{self.pattern}/{self.flags}`", self._text(context)
        if text is None or self.count is None:
            return Verdict(text is not None and is_found(self.pattern, self.flags, text), expected, shown(text))
        count = len(run_bounded(compile_js(self.pattern, self.flags).findall, text, self.pattern))
        return Verdict(count == self.count, expected, f"{count} in:\n{shown(text)}")

    def _text(self, context: Context) -> str | None:
        if self.target == "trace":
            return "\n".join(map(compact_json, _trace(context)))
        if self.target == "mock_calls":
            calls = ({"tool": call.name, "input": call.input, "output": call.result} for call in context.stub_calls)
            return "\n".join(map(compact_json, calls))
        if self.target == "files":
            return "\n".join(path.removeprefix("ws:") for path in _created(context))
        return context.output if self.target == "last_message" else file_text(context, self.target)


class Call(CallPattern, frozen=True):
    """A pattern for a tool call. Its regex is JavaScript source text, in which slashes are literal."""

    def matches(self, call: ToolCall) -> bool:
        fits = self.input_matches is None or is_found(self.input_matches, "", compact_json(call.input))
        return fits and CallPattern(self.name).matches(call)


class ToolCount(Check, frozen=True):
    type = "tool_used"
    call: Call
    min: int
    max: int | None

    def __post_init__(self) -> None:
        if self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is over `max` ({self.max}). For no calls, set both to 0.")

    def evaluate(self, context: Context) -> Verdict:
        calls = [call for call in context.tool_calls if self.call.matches(call)]
        made = sum(not call.refused for call in calls)
        bounds = f"at least {self.min}" if self.max is None else f"{self.min} to {self.max}" if self.max else "no"
        holds = made >= self.min and (self.max is None or len(calls) <= self.max)
        found = f"{made} made and {len(calls) - made} refused, among:\n{_listed(context)}"
        return Verdict(holds, f"{bounds} calls of {self.call}", found)


class FirstCallOrder(Check, frozen=True):
    type = "tool_order"
    before: Call
    after: Call

    def evaluate(self, context: Context) -> Verdict:
        made = [call for call in context.tool_calls if not call.refused]
        before, after = ([n for n, call in enumerate(made) if side.matches(call)] for side in (self.before, self.after))
        expected = f"the first call of {self.before} comes before the first of {self.after}"
        return Verdict(bool(before and after) and before[0] < after[0], expected, _listed(context))


class FileCreated(Check, frozen=True):
    type = "file_exists"
    path: str
    exists: bool

    def evaluate(self, context: Context) -> Verdict:
        created = _created(context)
        expected = f"the run creates {'a' if self.exists else 'no'} file that matches {self.path}"
        holds = any(path_matches(self.path, path) for path in created) == self.exists
        return Verdict(holds, expected, f"created: {', '.join(created) or 'nothing'}")


def _created(context: Context) -> list[str]:
    return sorted(item.path for item in context.changes if item.kind == "added" and item.path.startswith("ws:"))


def _listed(context: Context) -> str:
    return "\n".join(f"{call.name} {compact_json(call.input)}" for call in context.tool_calls) or "no calls"


def _trace(context: Context) -> Iterator[dict[str, Any]]:
    """The agent's side of the conversation, in the shape of Claude Code's `stream-json`."""
    calls = list(context.tool_calls)
    said = [(item.after_calls, item.text) for item in context.messages if item.role == "assistant"]
    for index in range(len(calls) + 1):
        for after_calls, text in said or [(len(calls), context.output)]:
            if after_calls == index:
                yield _event("assistant", type="text", text=text)
        for call in calls[index : index + 1]:
            yield _event("assistant", type="tool_use", name=call.name, input=call.input)
            yield _event("user", type="tool_result", content=call.result or "", is_error=call.failed)


def _event(role: str, **block: Any) -> dict[str, Any]:
    return {"type": role, "message": {"role": role, "content": [block]}}
