"""What the judge is shown of a trial. Nothing is shortened, and whatever cannot be shown is named."""

from collections.abc import Iterator, Sequence
from typing import Literal

from skillprobe_judge.file_contents import FileContents
from skillprobe_runner.checks import QUESTION_TOOL, Ignoring, compact_json, is_glob, lineage
from skillprobe_schema import Change, Context, StubCall, ToolCall, Unmeasured

TrialPart = Literal["prompt", "response", "transcript", "changes", "created", "stub_calls"]

MAX_CHARACTERS = 400_000
MAX_IGNORED_NAMES = 30


class JudgeInput:
    def __init__(self, context: Context, sees: Sequence[TrialPart], files: Sequence[str]) -> None:
        self.texts: dict[str, str] = {}
        self.missing: list[str] = []
        self.ignored: dict[str, None] = {}
        """The folders and files that were left out, in order."""
        self.contents = FileContents(context)
        self._context, self._size = context, 0
        if "prompt" in sees:
            self._add("the user's prompt", context.prompt)
        if "transcript" in sees:
            self._add("the transcript", "\n\n".join(_transcript(context)))
        if played := [item for item in context.asked if item.by_model and {"prompt", "transcript"} & set(sees)]:
            if "transcript" not in sees:
                self._add("the dialogue", "\n\n".join(_transcript(context, only=QUESTION_TOOL)))
            answers = (f"{item.text}\n[answer] {', '.join(item.answer) or 'none'}" for item in played)
            self._add("the questions that a model answered, playing the user", "\n\n".join(answers))
        if "stub_calls" in sees:
            self._add("the calls that stand-ins received", "\n\n".join(map(_stub_call, context.stub_calls)) or "[none]")
        if "response" in sees:
            self._add("the agent's final response", context.output)
        shown = [path for pattern in files for path in self._add_files(pattern)]
        if "created" in sees:
            added = [change.path for change in self._changes(("added",))]
            self._add("the names of the files that the agent created", "\n".join(added) or "[none]")
        if "changes" in sees:
            changes = [self._change(change, shown) for change in self._changes(("added", "modified", "deleted"))]
            self._add("the files that the agent changed", "\n\n".join(changes) or "[none]")
        if self.ignored:
            names = [*list(self.ignored)[:MAX_IGNORED_NAMES], *["and more"] * (len(self.ignored) > MAX_IGNORED_NAMES)]
            self._add("not shown, since they are dependencies or git's, or git ignores them", "\n".join(names))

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
        found = files.survey(pattern, only_files=True)
        if not (found.found or found.gaps) and files.find(pattern):
            found = files.survey(f"{pattern}/**".replace(":/", ":", 1), only_files=True)
        paths = self._own_work(pattern, found.found)
        for gap in found.gaps:
            if not paths:
                raise gap
            # A virtual environment links to its Python.
            if not any(str(gap).startswith(f"{root}/") for root in self.ignored):
                self._add(f"more of {pattern}", self.contents.withheld(str(gap)))
        if not paths:
            self.missing.append(pattern)
            self._add(f"the missing file {pattern}", "[missing: there is no such file]")
        for path in paths:
            self._add(f"the file {path}", self._content(path))
        return paths

    def _own_work(self, pattern: str, paths: list[str]) -> list[str]:
        """Without what is ignored, unless the pattern asks for that: it names it, or matches nothing else."""
        named, ignoring = {path for path in lineage(pattern) if not is_glob(path)}, Ignoring(self._context.files)
        roots = {path: root for path in paths if (root := ignoring.root(path)) and root not in named}
        if len(roots) == len(paths):
            return paths
        self.ignored |= dict.fromkeys(roots.values())
        return [path for path in paths if path not in roots]

    def _changes(self, kinds: Sequence[str]) -> list[Change]:
        changes = [change for change in self._context.changes if change.kind in kinds and not change.exempt]
        for change in changes:
            if change.ignored:
                name = (
                    f"{change.kind} {change.path}" if change.ignored == change.path else f"changes in {change.ignored}"
                )
                self.ignored[name] = None
        return [change for change in changes if not change.ignored]

    def _content(self, path: str) -> str:
        return self.contents.of(path)

    def _change(self, change: Change, shown: Sequence[str]) -> str:
        heading = f"{change.kind} {change.path}"
        is_unseen = change.kind != "deleted" and change.path not in shown and self._is_file(change.path)
        if change.diff:
            return "\n".join([heading, change.diff, *(self.contents.beside_text(change.path) if is_unseen else ())])
        # A trial keeps diffs only of its first few small files.
        return f"{heading}, which now holds:\n{self._content(change.path)}" if is_unseen else heading

    def _is_file(self, path: str) -> bool:
        target = self._context.files.target(path)
        return bool(target and self._context.files.entries[target].kind == "file")


def _transcript(context: Context, only: str | None = None) -> Iterator[str]:
    """With `only`, the calls of other tools are left out."""
    calls, told = context.tool_calls, 0
    for message in context.messages:
        yield from (_call(call) for call in calls[told : message.after_calls] if only in (None, call.name))
        told = max(told, message.after_calls)
        yield f"[{message.role}{', played by a model' * message.by_model}]\n{message.text}"
    yield from (_call(call) for call in calls[told:] if only in (None, call.name))


def _stub_call(call: StubCall) -> str:
    stdin = f"\n[stdin]\n{call.stdin}" if call.stdin else ""
    return f"[call] {call}{stdin}\n[{'failed' if call.failed else 'result'}]\n{call.result}"


def _call(call: ToolCall) -> str:
    outcome = "refused" if call.refused else "failed" if call.failed else "result"
    caller = "subagent's tool call" if call.subagent else "tool call"
    return f"[{caller}] {call.name} {compact_json(call.input)}\n[{outcome}]\n{call.result or ''}"
