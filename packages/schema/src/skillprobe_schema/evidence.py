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
    """Tokens sent, cached ones included."""
    output_tokens: int = 0
    """Tokens received."""
    cache_read_tokens: int = 0
    """The part of the input that was read from the cache."""
    cache_write_tokens: int = 0
    """The part of the input that was written to the cache."""
    cost_usd: float | None = 0.0
    """The cost in US dollars, or None when a price is unknown."""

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
    """The tool, such as `Bash`."""
    input: dict[str, Any]
    """The call's arguments."""
    native_name: str | None = None
    """The agent's own name for the tool, where that differs."""
    result: str | None = None
    """What the model was given, or None if the call never got a result."""
    failed: bool = False
    """Whether the tool failed."""
    refused: bool = False
    """Whether the call was refused or rejected."""
    subagent: bool = False
    """Whether a subagent made it."""


class Message(Struct):
    """Something that the user or the agent said."""

    role: Literal["user", "assistant"]
    """Who said it."""
    text: str
    """What was said."""
    after_calls: int = 0
    """How many tool calls came before it."""
    by_model: bool = False
    """Whether a model played the user who said it."""


class Change(Struct):
    """A file that the trial added, modified or deleted."""

    path: str
    """Its `ws:` or `home:` path."""
    kind: Literal["added", "modified", "deleted"]
    """What happened to it."""
    exempt: Literal["cache", "agent"] | None = None
    """Why `no_writes_outside` lets it be."""
    diff: str | None = None
    """The diff of a small text file, or of a document's text."""
    ignored: str | None = None
    """For a dependency, or what is git's or git ignores: the outermost such folder, else the file's own path."""
    count: int = 1
    """How many files it stands for. In a report, the changes in an ignored folder are one entry, and come last. After
    20 such entries, the rest are `ws:**` or `home:**`. A stored trial has them all.
    """


class Drift(Struct):
    """Something that the model was told, which differs from the recording though the skill is not the cause."""

    what: str
    """The result that differs."""
    diff: str
    """How it differs."""


class FileDrift(Struct):
    """A file that a replay wrote otherwise than the recorded trial did."""

    path: str
    """The file."""
    cause: Literal["edit", "machine", "unknown"]
    """Whether an edit of the skill or the machine made it differ."""
    detail: str = ""
    """For an edit, the diff. For an unknown cause, why no control could tell."""


class Write(Struct, frozen=True):
    """One time that a file was written."""

    path: str
    """The file."""
    calls: tuple[int, int]
    """The first and the last of the tool calls, by position, during which that may have been."""
    rank: int | None = None
    """Its place among the other writes by the file system's clock, unless a file tool made it."""


class Commit(Struct):
    """A commit that the agent made in the workdir."""

    hash: str
    """Its hash."""
    message: str
    """Its message."""
    files: list[str]
    """The files that it changes."""


class ServiceLog(Struct):
    """What one of the fixture's services printed."""

    run: str
    """Its line of shell."""
    port: int
    """The port that it was to listen on."""
    log: str
    """The last megabyte of its output."""
    exit_code: int | None = None
    """None if it ran to the end of the trial, as it should."""


class Rerun(Struct):
    """What the second run of a scenario that `reruns` did."""

    output: str
    """Its response."""
    touched: list[str]
    """Files added, changed, deleted or given a new date."""


class Turn(Struct, kw_only=True):
    """One user message of several, and what the agent did until the next."""

    prompt: str
    """The user's message."""
    output: str
    """The agent's response to it."""
    calls: tuple[int, int]
    """The slice of the trial's tool calls that it made."""
    messages: tuple[int, int]
    """The slice of the trial's messages that belong to it."""
    stub_calls: tuple[int, int]
    """The slice of the trial's stub calls that it made."""
    turns: int
    """Model calls of the main thread."""
    skills_used: list[str]
    """The skills loaded by the end of this turn, earlier turns included."""
    changes: list[Change]
    """The files that it added, modified or deleted."""
    redated: list[str]
    """The files that it gave a new date, but the same bytes."""
    unfinished: list[str] = []
    """Background work that was still running when the turn was ended."""
    commits: list[Commit] | None = None
    """The commits that it made, if a check asks for them."""
    tokens: int | None = None
    """What its model calls took, if that is known."""
    by_model: bool = False
    """Whether a model played the user who gave the prompt."""


class Asked(Struct, kw_only=True):
    """A question or a request for permission, and what the scenario's user said to it."""

    turn: int
    """The turn in which it was asked."""
    kind: Literal["question", "permission"]
    """Which of the two it is. A request for permission is listed only if an answer matched it."""
    text: str
    """What was asked."""
    options: list[str] = []
    """The choices that were offered."""
    outcome: Literal["answered", "declined", "unanswered", "allowed", "denied"]
    """What became of it."""
    answer: list[str] = []
    """What the user said or chose."""
    by_model: bool = False
    """Whether a model played the user here."""
    in_reply: bool = False
    """Whether the agent asked in its reply, and not through a tool."""


class Transcript(Struct, kw_only=True):
    """What an agent adapter saw."""

    output: str = ""
    """The response: the whole of the model's final reply."""
    tool_calls: list[ToolCall] = []
    """Every tool call, subagents' included."""
    messages: list[Message] = []
    """The user's messages and the main thread's texts."""
    skills_used: list[str] = []
    """The skills whose text reached the model."""
    opened_files: list[str] | None = None
    """The files of the skill under test that anything opened. None if unknown."""
    turns: int = 0
    """Model calls of the main thread."""
    model: str | None = None
    """The model that it ran on."""
    skill_model: str | None = None
    """The model that a skill's own `model:` put in place of the one asked for."""
    agent_version: str | None = None
    """The agent's version."""
    model_calls: int = 0
    """Calls that reached a real endpoint."""
    usage: Usage = Usage()
    """What those calls used."""
    fault: Fault | None = None
    """Set if something other than the checks decided the trial."""
    warnings: list[str] = []
    """Warnings about this trial, such as a pass in which the skill was never used."""
    unfinished: list[str] = []
    """Background work that the agent had started, and that was ended with the trial."""


class Evidence(Transcript, kw_only=True):
    """The transcript, corrected and completed by the gateway and the sandbox."""

    origin: Origin = "live"
    """Where the model's replies came from."""
    changes: list[Change] = []
    """The files that the agent added, modified or deleted."""
    redated: list[str] = []
    """Workdir files that have a new date but the same bytes, and empty folders that were made or removed."""
    writes: dict[str, list[Write]] = {}
    """The writes to each path that a `writes` step names."""
    commits: list[Commit] | None = None
    """The agent's commits. None unless a check asks for them."""
    tokens: int | None = None
    """What the agent's calls took, or took when they were recorded. None if a call did not say."""
    rerun: Rerun | None = None
    """The second run, if the scenario has one."""
    stub_calls: list[StubCall] = []
    """The calls that the stubs received."""
    services: list[ServiceLog] = []
    """The log of each of the fixture's services."""
    dialogue: list[Turn] = []
    """The turns that ended, if the scenario has several."""
    asked: list[Asked] = []
    """The agent's questions and requests for permission."""
    listing: Listing | None = None
    """How much of the skill's description the model was shown, if that is known."""
    duration_s: float = 0.0
    """How many seconds it took."""
    confined: bool = False
    """Whether the agent was confined."""
    saved_calls: int = 0
    """Model calls that a cassette answered."""
    saved_usage: Usage = Usage()
    """What those calls used when they were recorded."""
    cassette: str | None = None
    """The cassette that it played or wrote."""
    recorded: bool = False
    """Whether this trial wrote its cassette."""
    went_live: bool = False
    """Whether a model took over from the recording. Its origin is then still `replay`: it is no new sample."""
    drift: list[Drift] = []
    """The results that differ from the recording, though the skill is not the cause."""
    file_drift: list[FileDrift] | None = None
    """The written files that differ from the recording. None where there are none to compare with."""
    control_runs: int = 0
    """Runs of the skill as recorded, made to tell an edit from noise."""
    judge_cassette: str | None = None
    """The judge's cassette, if this trial wrote it."""
    kept_workdir: str | None = None
    """The workdir that `--keep-workdir` kept."""
    kept_home: str | None = None
    """The HOME that `--keep-workdir` kept."""
