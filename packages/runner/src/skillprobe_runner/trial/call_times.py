"""When each tool call that can write a file was running, by the gateway's clock."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from skillprobe_gateway.exchange import MAIN, SIDE
from skillprobe_gateway.session import Exchange
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.storage import compact_json

FILE_TOOLS = ("Write", "Edit")
_WRITE_NOTHING = (
    *("Read", "Glob", "Grep", "Skill", "Agent", "Task", "WebFetch", "WebSearch"),
    *("TodoWrite", "AskUserQuestion", "ToolSearch"),
)


class Span(NamedTuple):
    start: float
    end: float

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


class _Asked:
    """The calls of one reply, which ran from then until the thread's next request."""

    def __init__(self, exchange: Exchange, later: Sequence[Exchange], agent: Agent) -> None:
        thread = exchange.request.thread
        self.is_subagent = thread != MAIN
        ends = (item.asked for item in later if item.request.thread == thread)
        self.span = Span(exchange.answered, next(ends, math.inf))
        blocks = ((block.tool, block.input or {}) for block in exchange.reply.blocks if block.tool)
        writing = [given for tool, given in blocks if agent.common_call(tool, given).name not in _WRITE_NOTHING]
        self.unclaimed = _bare(compact_json(writing))


def spans_of_writing_calls(
    calls: Sequence[ToolCall], exchanges: Sequence[Exchange], agent: Agent, workdir: str
) -> dict[int, Span]:
    """By position. Each is found by its text, since a model may make several calls from one piece of code."""
    replies = [
        _Asked(item, exchanges[index + 1 :], agent)
        for index, item in enumerate(exchanges)
        if item.request.thread != SIDE
    ]
    writing = [index for index, call in enumerate(calls) if call.name not in _WRITE_NOTHING]
    found = {index: span for index in writing if (span := _claim(calls[index], replies, workdir))}

    def between_neighbours(index: int) -> Span:
        start = max((span.start for other, span in found.items() if other < index), default=-math.inf)
        return Span(start, min((span.end for other, span in found.items() if other > index), default=math.inf))

    return {index: found.get(index) or between_neighbours(index) for index in writing}


def _claim(call: ToolCall, replies: Sequence[_Asked], workdir: str) -> Span | None:
    texts = (call.input.get("command"), call.input.get("file_path"), *call.input.values())
    subject = next((text for text in texts if isinstance(text, str)), "")
    spellings = {_bare(text) for text in (subject, subject.removeprefix(f"{workdir}/")) if _bare(text)}
    # As a whole string, or after the `File:` of a patch.
    marks = [f'"{text}"' for text in spellings] + [f"File{text}" for text in spellings if call.name in FILE_TOOLS]
    for reply in (reply for reply in replies if reply.is_subagent == call.subagent):
        if mark := next((mark for mark in marks if mark in reply.unclaimed), None):
            reply.unclaimed = reply.unclaimed.replace(mark, '""', 1)
            return reply.span
    return None


def _bare(text: str) -> str:
    """Only the letters, digits and quotes, which are the same however often the text was escaped."""
    return re.sub(r"\\+(?:u[0-9a-fA-F]{4}|[nrt])|[^A-Za-z0-9\"]", "", re.sub("['`]", '"', text))
