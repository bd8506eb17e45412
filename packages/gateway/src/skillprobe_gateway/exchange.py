"""A model request and its reply, in terms that no vendor owns."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from skillprobe_schema.agents import InputPart
from skillprobe_schema.checks import Picture
from skillprobe_schema.problems import Fault, Reason

MAIN = "main"
SIDE = "side"
"""The thread of calls that offer no tools, such as one that sums up a web page."""

STOP_HEADER = "x-skillprobe-stop"
"""On the gateway's answer to the call that ended a session: the reason, a space, and the message, URL-quoted."""

Stop = Literal["end", "cut_off", "refused", "paused", "unknown"]
"""`end` only for a reason that is known to be good. Any other, or none at all, is `unknown`."""


class Tokens(Struct, frozen=True):
    input: int = 0
    """Cached tokens included."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_long: int = 0
    """The part of `cache_write` that is kept for an hour, at a higher price."""
    web_searches: int = 0
    """Those that the vendor made, for a fee each."""


class Block(Struct, omit_defaults=True):
    """Text, a tool call, or a vendor's own kind of block, such as thinking."""

    text: str | None = None
    tool: str | None = None
    id: str | None = None
    input: Any = None
    broken_input: str | None = None
    """A call's input as far as it came, if that is no JSON object. `input` is then empty."""
    left_open: bool = False
    """Whether the stream never ended this block. An agent then drops it."""
    compact: bool = False
    """Whether the input's JSON had no spaces. Kept only where an agent sends that very text back."""
    raw: dict[str, Any] | None = None
    """The whole of a vendor's own block. Beside text or a call, what else came with it, such as its sources."""


class Reply(Struct):
    blocks: list[Block]
    stop: Stop = "end"
    tokens: Tokens = Tokens()
    stop_reason: str | None = None
    """The vendor's own word for the ending, unless it gave none, or its usual one for `stop`."""
    raw: dict[str, Any] | None = None
    """What the vendor says of the reply as a whole that an agent may use, such as the sources of a search."""

    @property
    def text(self) -> str:
        return "".join(block.text or "" for block in self.blocks)

    @property
    def calls_tool(self) -> bool:
        return any(block.tool for block in self.blocks)

    @property
    def is_blank(self) -> bool:
        return not self.calls_tool and not self.text.strip()


class Prompt(Struct, frozen=True):
    """The whole input of a model call that offers no tools."""

    system: str
    user: str
    schema: dict[str, Any] | None = None
    """A JSON Schema for the answer. Each object in it must require all its properties, and forbid others."""
    max_tokens: int = 16_000
    """Thinking counts against it. 0 leaves the limit to a server that has one of its own."""
    pictures: dict[str, Picture] = {}

    def parts(self, text: Callable[[str], Any], picture: Callable[[Picture], Any]) -> list[Any]:
        """The user's message in a vendor's form: the text, and then each picture after its label."""
        return [
            text(self.user),
            *(part for label, item in self.pictures.items() for part in (text(label), picture(item))),
        ]


class ModelRequest(Struct, kw_only=True):
    model: str
    stream: bool
    thread: str
    """`MAIN`, `SIDE`, or a subagent's id."""
    heard: list[InputPart]
    """What is new since the model last spoke."""
    system: str = ""
    """The system prompt, where it is no part of `heard`."""
    tools: frozenset[str] = frozenset()
    """The names of those on offer."""
    earlier_tool_calls: int = 0
    """Counted only where the API gives calls no ids."""
    attachments: dict[str, bytes] = {}
    """The pictures and documents that are new, by the text that stands in for each in `heard`.

    One inside a Gemini tool result is here too, though the result's text does not mention it.
    """
    purpose: Literal["compaction", "resumption", "hook"] | None = None
    """As `Agent.purpose_of` tells it."""

    @property
    def is_aside(self) -> bool:
        """Whether the agent asks for its own ends, and not to get on with the user's task."""
        return self.thread == SIDE or self.purpose in ("compaction", "hook")

    @property
    def text(self) -> str:
        return "\n".join([*(part.text for part in self.heard), self.system])


class HttpRequest(Struct):
    target: str
    """The path, with its query."""
    headers: dict[str, str]
    """With names in lower case."""
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]


class Credential(Struct, frozen=True):
    variable: str
    """The environment variable that this kind of credential goes by."""
    secret: str
    source: str

    def __repr__(self) -> str:
        return f"Credential(from {self.source})"


class StopTrial(Exception):  # noqa: N818 - an instruction, not an error
    """Raised while answering a call, to end the trial there."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.fault = Fault(reason, message)
