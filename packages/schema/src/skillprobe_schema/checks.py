"""What a check is: a small typed class that looks at a finished trial and gives a verdict."""

import base64
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NoReturn, Protocol, TypeVar

from msgspec import Meta, Struct

from skillprobe_schema import paths, patterns
from skillprobe_schema.evidence import Asked, Change, Commit, FileDrift, Message, Rerun, ToolCall, Write
from skillprobe_schema.files import Files
from skillprobe_schema.problems import Unmeasured
from skillprobe_schema.stubs import StubCall

T = TypeVar("T")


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
"""A check's field that holds a regex. It is validated when the scenario loads."""
PathPattern = Annotated[str, Meta(min_length=1, extra={"validate": _valid_glob})]
"""A check's field that holds a `ws:` or `home:` path or glob. It is validated when the scenario loads."""


class CriterionResult(Struct, frozen=True):
    """What a judge made of one criterion."""

    criterion: str
    """The criterion, as the test file has it."""
    status: Literal["pass", "fail", "error"]
    """The verdict of the majority."""
    evidence: str
    """What the judge quoted, or its reason."""
    passes: int
    """How many votes were to pass it."""
    votes: int
    """How many votes there were."""
    verified: bool | None = None
    """Whether its quotation is in what it was shown. None if it quoted nothing."""

    @property
    def tally(self) -> str:
        return f" ({self.passes} of {self.votes} votes to pass)" if self.votes > 1 else ""


class Verdict(Struct, frozen=True):
    """What a check found."""

    passed: bool
    expected: str
    """What had to hold, as a phrase: "the response contains 'done'"."""
    found: str = ""
    """What was there instead. Give it whole: it is redacted, and only then shortened."""
    criteria: tuple[CriterionResult, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader should know whether it passed or not."""


class Picture(Struct, frozen=True):
    """A picture for the judge's model."""

    media_type: str
    """`image/png` or `image/jpeg`."""
    data: bytes
    digest: str
    """Stands for the picture in a recording, which holds while this is the same."""
    text: str = ""
    """The words that it is known to hold. If a secret is among them, the picture is not sent."""

    @property
    def base64(self) -> str:
        """The data, as the providers take it."""
        return base64.b64encode(self.data).decode()


class Question(Struct, frozen=True):
    """A question for the judge's model, or for the one that plays the user."""

    instructions: str
    """A recorded answer holds only while these are exactly the same."""
    evidence: dict[str, str]
    """Texts by their labels. They are redacted, and sent as a JSON object."""
    schema: dict[str, Any]
    """The JSON Schema of the answer."""
    pictures: dict[str, Picture] = {}
    """Pictures by their labels. They are sent after the texts."""
    review: Callable[[Any, Mapping[str, str]], tuple[Any, str | None]] | None = None
    """Given the answer's JSON and the evidence as the model saw it, returns the JSON to `read`, and any objection.

    With an objection the model is asked once more, and told it. A recorded answer is reviewed, but never asked again.
    """
    formerly: "Callable[[], Question] | None" = None
    """The question as an earlier version of the check put it. A recorded answer to that one holds too."""


class Ask(Protocol):
    """Puts a question to a model."""

    def __call__(self, question: Question, read: Callable[[Any], T]) -> T:
        """What `read` makes of the answer's JSON. If it raises `ValueError`, the model is asked once more."""


class CommandResult(Protocol):
    """How a command ended, and what it printed on both streams."""

    @property
    def exit_code(self) -> int: ...
    @property
    def output(self) -> str: ...
    @property
    def timed_out(self) -> bool: ...


class GuestShell(Protocol):
    """The part of a `GuestWorkspace` that a check may use."""

    def run(
        self,
        command: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        user: str | None = None,
    ) -> CommandResult:
        """Run a program, or a line of shell, in the workdir: as this user, or else as the usual one."""

    def copy_to(self, source: Path, destination: str) -> None:
        """Copy a file, or a folder's contents, to an absolute path of the other system."""


def _no_workdir(*arguments: object) -> NoReturn:
    raise Unmeasured("unsupported", "a command needs the trial's workdir, which exists only during a run")


def _no_model(question: Question, read: Callable[[Any], T]) -> T:
    raise Unmeasured("unsupported", "a model can be asked only during a run, by a check that sets `asks_model`")


class Context(Struct, kw_only=True):
    """A finished trial, as a check sees it."""

    prompt: str
    """The scenario's prompt. Several turns are joined by blank lines."""
    skill: str | None
    """The name under which the skill under test was installed."""
    skill_names: Mapping[str, str]
    """For each name by which an installed skill can be invoked, the one that `skills_used` gives."""
    output: str
    """The agent's final message."""
    tool_calls: Sequence[ToolCall]
    """The agent's calls in order, with those of its subagents and those that were refused."""
    changes: Sequence[Change]
    """The files that were added, modified or deleted."""
    skills_used: Sequence[str]
    """The skills that were loaded."""
    turns: int
    """Model calls of the main thread."""
    files: Files
    """The workdir and HOME as the agent left them."""
    messages: Sequence[Message] = ()
    """What the user and the agent said."""
    asked: Sequence[Asked] = ()
    """The agent's questions and requests for permission, with their answers."""
    redated: Sequence[str] = ()
    """Workdir files that have a new date but the same bytes, and empty folders that were made or removed."""
    rerun: Rerun | None = None
    """What the second run did, if the scenario has one."""
    file_drift: Sequence[FileDrift] | None = None
    """The written files that differ from the recording. None where there is none to compare with."""
    stub_names: Sequence[str] = ()
    stub_calls: Sequence[StubCall] = ()
    """The calls that the scenario's stubs got."""
    writes: Mapping[str, Sequence[Write]] = {}
    """The writes to each path that a `writes` step of `tool_order` names."""
    commits: Sequence[Commit] | None = None
    """The agent's commits. None unless a built-in check asks for them."""
    tokens: int | None = None
    """What the agent's model calls took, in and out. None if that is not known."""
    copy_in: Callable[[Path, str], None] = _no_workdir
    """Copy a file or folder of this machine to a `ws:` or `home:` path, for `run` to find.

    If it lies in the skill or its plugin, name it in `withhold`, or the agent gets it too.
    """
    run: Callable[[str, float], CommandResult] = _no_workdir
    """Run a shell command in the finished workdir, within a number of seconds."""
    ask: Ask = _no_model
    """Put a `Question` to the judge's model. It is for a check that sets `asks_model`."""
    judge_votes: int = 1
    guest: GuestShell | None = None
    """During a run in an image, the trial's container, for a check that `runs_commands` outside the workdir."""


class Check(Struct, frozen=True):
    """An assertion. Subclass it, name its `type`, declare its arguments as fields, and write `evaluate`."""

    type: ClassVar[str]
    """Its name in a scenario."""
    shorthand: ClassVar[str | None] = None
    """The field that takes the argument when that is not a mapping."""
    runs_commands: ClassVar[bool] = False
    """True if it uses `context.run`. It then goes last, since a command may change what the others read."""
    asks_model: ClassVar[bool] = False
    """True if it uses `context.ask`. It is then skipped when judging is off."""

    def evaluate(self, context: Context) -> Verdict:
        """Raise `Unmeasured` if the answer cannot be known."""
        raise NotImplementedError


# As the first release named it.
Finding = CriterionResult
