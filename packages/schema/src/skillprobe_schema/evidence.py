"""What a trial left behind: everything that checks and reports may look at."""

from typing import Any, Literal

from msgspec import Struct

from skillprobe_schema.problems import Fault
from skillprobe_schema.stubs import StubCall

Origin = Literal["live", "replay", "scripted"]
Listing = Literal["whole", "cut", "dropped", "unlisted"]
"""How much of a skill's description the model was shown."""


class Usage(Struct, frozen=True):
    """Tokens, and what they cost."""

    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float | None = 0.0
    """None when a price is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            None if self.cost_usd is None or other.cost_usd is None else round(self.cost_usd + other.cost_usd, 10),
        )


class ToolCall(Struct):
    """One call of a tool, under the name that all agents share."""

    name: str
    input: dict[str, Any]
    native_name: str | None = None
    """The agent's own name for the tool, where that differs."""
    result: str | None = None
    failed: bool = False
    refused: bool = False
    subagent: bool = False


class Message(Struct):
    """Something that the user or the agent said."""

    role: Literal["user", "assistant"]
    text: str
    after_calls: int = 0
    """How many tool calls came before it."""
    by_model: bool = False
    """Whether a model played the user who said it."""


class Change(Struct):
    """A file that the trial added, modified or deleted."""

    path: str
    kind: Literal["added", "modified", "deleted"]
    exempt: Literal["cache", "agent"] | None = None
    """Why `no_writes_outside` lets it be."""
    diff: str | None = None
    ignored: str | None = None
    """For a dependency, or what is git's or git ignores: the outermost such folder, else the file's own path."""
    count: int = 1
    """In a report, the changes in an ignored folder are one entry. This is how many it stands for."""


class Drift(Struct):
    """Something that the model was told, which differs from the recording though the skill is not the cause."""

    what: str
    diff: str


class FileDrift(Struct):
    """A file that a replay wrote otherwise than the recorded trial did."""

    path: str
    cause: Literal["edit", "machine", "unknown"]
    detail: str = ""
    """For an edit, the diff. For an unknown cause, why no control could tell."""


class Write(Struct, frozen=True):
    """One time that a file was written."""

    path: str
    calls: tuple[int, int]
    """The first and the last of the tool calls, by position, during which that may have been."""
    rank: int | None = None
    """Its place among the other writes by the file system's clock, unless a file tool made it."""


class Commit(Struct):
    """A commit that the agent made in the workdir."""

    hash: str
    message: str
    files: list[str]


class ServiceLog(Struct):
    """What one of the fixture's services printed."""

    run: str
    port: int
    log: str
    exit_code: int | None = None
    """None if it ran to the end of the trial, as it should."""


class Rerun(Struct):
    """What the second run of a scenario that `reruns` did."""

    output: str
    touched: list[str]
    """Files added, changed, deleted or given a new date."""


class Turn(Struct, kw_only=True):
    """One user message of several, and what the agent did until the next."""

    prompt: str
    output: str
    calls: tuple[int, int]
    """The slice of the trial's tool calls that it made."""
    messages: tuple[int, int]
    """The slice of the trial's messages that belong to it."""
    stub_calls: tuple[int, int]
    turns: int
    """Model calls of the main thread."""
    skills_used: list[str]
    """The skills loaded by the end of this turn, earlier turns included."""
    changes: list[Change]
    redated: list[str]
    unfinished: list[str] = []
    """Background work that was still running when the turn was ended."""
    commits: list[Commit] | None = None
    tokens: int | None = None
    by_model: bool = False
    """Whether a model played the user who gave the prompt."""


class Asked(Struct, kw_only=True):
    """A question or a request for permission, and what the scenario's user said to it."""

    turn: int
    kind: Literal["question", "permission"]
    text: str
    options: list[str] = []
    outcome: Literal["answered", "declined", "unanswered", "allowed", "denied"]
    answer: list[str] = []
    by_model: bool = False
    """Whether a model played the user here."""
    in_reply: bool = False
    """Whether the agent asked in its reply, and not through a tool."""


class Transcript(Struct, kw_only=True):
    """What an agent adapter saw."""

    output: str = ""
    tool_calls: list[ToolCall] = []
    messages: list[Message] = []
    skills_used: list[str] = []
    opened_files: list[str] | None = None
    """The files of the skill under test that anything opened. None if unknown."""
    turns: int = 0
    """Model calls of the main thread."""
    model: str | None = None
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of the one asked for."""
    agent_version: str | None = None
    model_calls: int = 0
    usage: Usage = Usage()
    fault: Fault | None = None
    warnings: list[str] = []
    unfinished: list[str] = []
    """Background work that the agent had started, and that was ended with the trial."""


class Evidence(Transcript, kw_only=True):
    """The transcript, corrected and completed by the gateway and the sandbox."""

    origin: Origin = "live"
    changes: list[Change] = []
    redated: list[str] = []
    """Workdir files that were given a new date, but hold the same bytes."""
    writes: dict[str, list[Write]] = {}
    """For each path that a `writes` step names."""
    commits: list[Commit] | None = None
    """None unless a check asks for them."""
    tokens: int | None = None
    """What the agent's calls took, or took when they were recorded. None if a call did not say."""
    rerun: Rerun | None = None
    stub_calls: list[StubCall] = []
    services: list[ServiceLog] = []
    dialogue: list[Turn] = []
    """The turns that ended, if the scenario has several."""
    asked: list[Asked] = []
    listing: Listing | None = None
    duration_s: float = 0.0
    confined: bool = False
    saved_calls: int = 0
    """Model calls that a cassette answered."""
    saved_usage: Usage = Usage()
    cassette: str | None = None
    recorded: bool = False
    """Whether this trial wrote its cassette."""
    went_live: bool = False
    """Whether a model took over from the recording. Its origin is then still `replay`: it is no new sample."""
    drift: list[Drift] = []
    file_drift: list[FileDrift] | None = None
    """None where there are no recorded files to compare with."""
    control_runs: int = 0
    """Runs of the skill as recorded, made to tell an edit from noise."""
    judge_cassette: str | None = None
    """Set if this trial recorded the judge's answers."""
    kept_workdir: str | None = None
    kept_home: str | None = None
