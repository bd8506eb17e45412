"""What the judge is shown of a trial. Nothing is shortened, and whatever cannot be shown is named."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Literal

from skillprobe_runner.checks import compact_json
from skillprobe_schema import Change, Context, StubCall, ToolCall, Unmeasured

TrialPart = Literal["prompt", "response", "transcript", "changes", "created", "stub_calls"]

MAX_CHARACTERS = 400_000


class JudgeInput:
    def __init__(self, context: Context, sees: Sequence[TrialPart], files: Sequence[str]) -> None:
        self.texts: dict[str, str] = {}
        self.missing: list[str] = []
        self.unshown: list[str] = []
        self._context, self._size = context, 0
        if "prompt" in sees:
            self._add("the user's prompt", context.prompt)
        if "transcript" in sees:
            self._add("the transcript", "\n\n".join(_transcript(context)))
        if "stub_calls" in sees:
            self._add("the calls that stand-ins received", "\n\n".join(map(_stub_call, context.stub_calls)) or "[none]")
        if "response" in sees:
            self._add("the agent's final response", context.output)
        shown = [path for pattern in files for path in self._add_files(pattern)]
        if "created" in sees:
            added = [change.path for change in context.changes if change.kind == "added" and not change.exempt]
            self._add("the names of the files that the agent created", "\n".join(added) or "[none]")
        if "changes" in sees:
            changes = [self._change(change, shown) for change in context.changes if not change.exempt]
            self._add("the files that the agent changed", "\n\n".join(changes) or "[none]")

    def _add(self, label: str, text: str) -> None:
        self._size += 0 if label in self.texts else len(text)
        self.texts[label] = text
        if self._size > MAX_CHARACTERS:
            largest = max(self.texts, key=lambda name: len(self.texts[name]))
            raise Unmeasured(
                "unsupported",
                f"the evidence is over {MAX_CHARACTERS:,} characters, too much to send to the judge whole. "
                f"The largest part is {largest}, with {len(self.texts[largest]):,}. Narrow `files` or `sees`.",
            )

    def _add_files(self, pattern: str) -> list[str]:
        files = self._context.files
        paths = files.find_files(pattern)
        if not paths and files.find(pattern):
            paths = files.find_files(f"{pattern}/**".replace(":/", ":", 1))
        if not paths:
            self.missing.append(pattern)
            self._add(f"the missing file {pattern}", "[missing: there is no such file]")
        for path in paths:
            self._add(f"the file {path}", self._content(path))
        return paths

    def _content(self, path: str) -> str:
        with contextlib.suppress(Unmeasured):
            return self._context.files.read(path)
        self.unshown.append(path)
        return "[not shown: the file exists, and is binary]"

    def _change(self, change: Change, shown: Sequence[str]) -> str:
        heading = f"{change.kind} {change.path}"
        if change.diff:
            return f"{heading}\n{change.diff}"
        is_file = self._context.files.survey(change.path, only_files=True).found
        if change.kind == "deleted" or change.path in shown or not is_file:
            return heading
        # A trial keeps diffs only of its first few small text files.
        return f"{heading}, which now holds:\n{self._content(change.path)}"


def _transcript(context: Context) -> Iterator[str]:
    calls, told = context.tool_calls, 0
    for message in context.messages:
        yield from map(_call, calls[told : message.after_calls])
        told = max(told, message.after_calls)
        yield f"[{message.role}]\n{message.text}"
    yield from map(_call, calls[told:])


def _stub_call(call: StubCall) -> str:
    stdin = f"\n[stdin]\n{call.stdin}" if call.stdin else ""
    return f"[call] {call}{stdin}\n[{'failed' if call.failed else 'result'}]\n{call.result}"


def _call(call: ToolCall) -> str:
    outcome = "refused" if call.refused else "failed" if call.failed else "result"
    caller = "subagent's tool call" if call.subagent else "tool call"
    return f"[{caller}] {call.name} {compact_json(call.input)}\n[{outcome}]\n{call.result or ''}"
