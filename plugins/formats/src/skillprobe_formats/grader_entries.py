"""Read one grader of a `claude plugin eval` case."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

from skillprobe_formats.expect import JsRegex, WorkPath
from skillprobe_formats.graders import Call, FileCreated, FirstCallOrder, RegexGrader, ToolCount
from skillprobe_formats.reading import ForeignEntry, Reader
from skillprobe_runner.checks import Text
from skillprobe_runner.project import Count, suggest
from skillprobe_schema import Check, Node, PathPattern, Scoring

_VOTES = 3
_SEEN_WITH = {"last_message": "response", "trace": "transcript", "files": "created", "mock_calls": "stub_calls"}


class UnsupportedError(Exception):
    """The case is valid, but cannot be run as its author meant."""


class FileTarget(Struct):
    source: Literal["file"]
    path: WorkPath


class CallEntry(Struct):
    shorthand = "tool"
    tool: Text
    input_match: JsRegex | None = None


class Grader(ForeignEntry, kw_only=True):
    others = ("type", "description")
    name: Text | None = None
    weight: Annotated[float, Meta(gt=0)] = 1.0
    arm: Literal["both", "with-only"] | None = None

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        """Raises ValueError for a grader that makes no sense."""
        raise NotImplementedError

    def is_about_the_plugin(self) -> bool:
        """Say whether the grader could never pass in a run without the plugin."""
        return False


class Regex(Grader, kw_only=True):
    """`pattern`, or the file's body, is found in `target`; or is absent, or is found N times, as `match` says."""

    pattern: str = ""
    flags: str = ""
    match: Text = "contains"
    target: Text | FileTarget = "last_message"

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        counted = re.fullmatch(r"count: ?([0-9]{1,9})", self.match)
        if not counted and self.match not in ("contains", "not_contains"):
            raise ValueError(f"`match` must be `contains`, `not_contains` or `count:N`, not `{self.match}`")
        if not (self.pattern or body):
            raise ValueError("it needs a `pattern`")
        count = int(counted[1]) if counted else 0 if self.match == "not_contains" else None
        return [RegexGrader(self.pattern or body, self.flags, count, _target(self.target))]


class ToolUsed(Grader, kw_only=True):
    """The matching calls number from `min` to `max`. A refused call counts towards `max` only."""

    tool: Text
    input_match: JsRegex | None = None
    min: Count = 1
    max: Count | None = None

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        if not self.min and self.max is None:
            reader.warn(
                node, "a `tool_used` grader with `min: 0` and no `max` cannot fail. For no calls, add `max: 0`."
            )
        return [ToolCount(Call(self.tool, self.input_match), self.min, self.max)]

    def is_about_the_plugin(self) -> bool:
        return self.tool == "Skill"


class ToolOrder(Grader, kw_only=True):
    """The first `before` call precedes the first `after` call."""

    before: CallEntry
    after: CallEntry

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        return [FirstCallOrder(*(Call(side.tool, side.input_match) for side in (self.before, self.after)))]


class FileExists(Grader, kw_only=True):
    """The run created a file that matches `path`, or with `exists: false` created none."""

    path: PathPattern
    exists: bool = True

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        return [FileCreated(self.path, self.exists)]


class Llm(Grader, kw_only=True):
    """Two of three votes pass `criteria`, or the file's body, given the prompt and `focus`."""

    criteria: str = ""
    focus: Text | FileTarget = "last_message"

    def checks(self, reader: Reader, node: Node, body: str) -> list[Check]:
        rubric, focus = self.criteria.strip() or body, _target(self.focus)
        if not rubric:
            raise ValueError("it needs `criteria`")
        if focus in _SEEN_WITH:
            return reader.judge(node, criteria=(rubric,), votes=_VOTES, sees=("prompt", _SEEN_WITH[focus]))
        return reader.judge(node, criteria=(rubric,), votes=_VOTES, sees=("prompt",), files=(focus,))


_TYPES: dict[str, type[Grader]] = {
    "regex": Regex,
    "tool_used": ToolUsed,
    "tool_order": ToolOrder,
    "file_exists": FileExists,
    "llm": Llm,
}


def read_grader(reader: Reader, node: Node, body: str = "", name: str | None = None) -> list[tuple[Check, Scoring]]:
    """Return the grader's checks, or report its problems. Raises `UnsupportedError`."""
    kind = found.value if (found := node.get("type")) and isinstance(found.value, str) else ""
    if kind == "baseline":
        raise UnsupportedError("`baseline` graders are not supported")
    if kind not in _TYPES:
        problem = f"unknown grader type `{kind}`" if kind else "a grader needs a `type`"
        reader.error(found or node, f"{problem}. {suggest(kind, _TYPES)}")
        return []
    grader = reader.entry(node, _TYPES[kind], f"a `{kind}` grader")
    if grader is None:
        return []
    try:
        checks = grader.checks(reader, node, body)
    except ValueError as error:
        reader.error(node, f"a `{kind}` grader: {error}")
        return []
    is_about_the_plugin = grader.is_about_the_plugin() or any(map(grades_mock_calls, checks))
    compared = grader.arm == "both" if grader.arm else not is_about_the_plugin
    return [(check, Scoring(grader.name or name, grader.weight, compared)) for check in checks]


def grades_mock_calls(check: Check) -> bool:
    return (
        check.target == "mock_calls" if isinstance(check, RegexGrader) else "stub_calls" in getattr(check, "sees", ())
    )


def _target(target: str | FileTarget) -> str:
    if isinstance(target, FileTarget):
        return target.path
    if target not in _SEEN_WITH:
        raise ValueError(f"unknown target `{target}`. {suggest(target, _SEEN_WITH)}")
    return target
