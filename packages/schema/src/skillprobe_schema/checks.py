"""What a check is: a small typed class that looks at a finished trial and gives a verdict."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, ClassVar, Protocol

from msgspec import Meta, Struct

from skillprobe_schema import paths, patterns
from skillprobe_schema.evidence import Change, Rerun, ToolCall
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Unmeasured


def _valid_regex(pattern: str) -> str:
    patterns.compile_typed(pattern)
    return pattern


def _valid_glob(typed: str) -> str:
    path = paths.normalize(typed)
    if paths.is_glob(path):
        paths.compile_glob(path.partition(":")[2])
    return path


Text = Annotated[str, Meta(min_length=1)]
Regex = Annotated[str, Meta(min_length=1, extra={"validate": _valid_regex, "advise": patterns.advise})]
PathPattern = Annotated[str, Meta(min_length=1, extra={"validate": _valid_glob})]


class Verdict(Struct, frozen=True):
    passed: bool
    expected: str
    """What had to hold, as a phrase: "the response contains 'done'"."""
    found: str = ""
    """What was there instead. Give it whole: it is redacted, and only then shortened."""


class CommandResult(Protocol):
    @property
    def exit_code(self) -> int: ...
    @property
    def output(self) -> str: ...
    @property
    def timed_out(self) -> bool: ...


def _no_workdir(command: str, timeout: float) -> CommandResult:
    raise Unmeasured("unsupported", "a command needs the trial's workdir, which exists only during a run")


class Context(Struct, kw_only=True):
    """A finished trial, as a check sees it."""

    prompt: str
    skill: str | None
    """The name under which the skill under test was installed."""
    skill_names: Mapping[str, str]
    """For each name by which an installed skill can be invoked, the one that `skills_used` gives."""
    output: str
    tool_calls: Sequence[ToolCall]
    changes: Sequence[Change]
    skills_used: Sequence[str]
    turns: int
    files: Files
    redated: Sequence[str] = ()
    rerun: Rerun | None = None
    run: Callable[[str, float], CommandResult] = _no_workdir
    """Run a shell command in the finished workdir, within a number of seconds."""


class Check(Struct, frozen=True):
    """Subclass it, name its `type`, declare its arguments as fields, and write `evaluate`."""

    type: ClassVar[str]
    shorthand: ClassVar[str | None] = None
    """The field that takes the argument when that is not a mapping."""
    runs_commands: ClassVar[bool] = False
    """Such checks go last, since a command may change the files that the others read."""

    def evaluate(self, context: Context) -> Verdict:
        raise NotImplementedError
