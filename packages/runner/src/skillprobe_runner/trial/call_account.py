"""The tool calls that the model made, as the gateway saw them, with what only the agent knows of each."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.session import Exchange
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import ToolCall, Transcript


def with_witnessed_calls(reported: Transcript, exchanges: Sequence[Exchange], agent: Agent) -> Transcript:
    """An agent leaves out some calls that it rejects, and tidies the input of others."""
    if agent.calls_from_code:
        return reported
    seen, calls = list(_witnessed(exchanges, agent)), list(reported.tool_calls)
    pairs = _paired(seen, calls)
    missing: list[tuple[int, ToolCall]] = []
    place = 0
    for index, call in enumerate(seen):
        if index not in pairs:
            missing.append((place, call))
            continue
        own = calls[pairs[index]]
        if own.name == call.name:
            calls[pairs[index]] = structs.replace(own, input=own.input | call.input)
        place = max(place, pairs[index] + 1)
    for place, call in reversed(missing):
        calls.insert(place, call)
    messages = reported.messages[:1] + [
        structs.replace(said, after_calls=said.after_calls + sum(place <= said.after_calls for place, _ in missing))
        for said in reported.messages[1:]
    ]
    return structs.replace(reported, tool_calls=calls, messages=messages)


def _witnessed(exchanges: Sequence[Exchange], agent: Agent) -> Iterator[ToolCall]:
    results = {
        (item.request.thread, part.id): part
        for item in exchanges
        for part in item.request.heard
        if part.kind == "result"
    }
    for item in exchanges:
        thread = item.request.thread
        if item.request.is_aside:
            continue
        for block in item.reply.blocks:
            if block.tool:
                result = results.get((thread, block.id or ""))
                failed = result is None or result.failed
                yield structs.replace(
                    agent.common_call(block.tool, block.input or {}),
                    result=result.text if result else None,
                    failed=failed,
                    refused=failed,
                    subagent=thread != MAIN,
                )


def _same_tool(seen: ToolCall, own: ToolCall) -> bool:
    return seen.name == own.name or (seen.native_name or seen.name) == own.native_name


_LIKENESSES: tuple[Callable[[ToolCall, ToolCall], bool], ...] = (
    lambda seen, own: _same_tool(seen, own) and seen.input == own.input,
    lambda seen, own: _same_tool(seen, own) and bool(own.result) and (seen.result or "").startswith(own.result or ""),
    _same_tool,
    # An adapter need not say how its tools' names translate.
    lambda seen, own: True,
)


def _paired(seen: Sequence[ToolCall], reported: Sequence[ToolCall]) -> dict[int, int]:
    """For each call that both saw, its index in `reported` by that in `seen`. The surest pairs are made first."""
    pairs: dict[int, int] = {}
    free = list(range(len(reported)))
    for is_alike in _LIKENESSES:
        for index, call in enumerate(seen):
            alike = (other for other in free if is_alike(call, reported[other]))
            if index not in pairs and (other := next(alike, None)) is not None:
                pairs[index] = other
                free.remove(other)
    return pairs
