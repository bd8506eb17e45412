"""Turn a session's calls into a cassette's."""

import itertools
from collections.abc import Callable, Sequence

import msgspec
from msgspec import structs

from skillprobe_gateway.cassettes.format import RecordedCall
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.exchange import Block
from skillprobe_gateway.session import Exchange
from skillprobe_schema.agents import InputPart
from skillprobe_schema.storage import compact_json, digest, map_text
from skillprobe_schema.symptoms import INSTRUCTIONS, MCP_INSTRUCTIONS

LONG_TEXT = 2_000
"""A skill's text past this length is abridged. Tool results are always kept whole."""
LONG_PASSAGE = 200
ABRIDGED = "[the skill's own text, digest "
DIGESTED = "[a long text, digest "


def recorded_calls(exchanges: Sequence[Exchange], normalizer: Normalizer) -> list[RecordedCall]:
    timed = sorted((structs.replace(exchange) for exchange in exchanges), key=lambda exchange: exchange.asked)
    calls = [
        RecordedCall(
            thread=exchange.request.thread,
            heard=[
                _compact(heard, normalizer.skill_md_lines)
                for heard in in_reading_order(normalizer.heard(exchange.request.heard))
            ],
            reply=msgspec.convert(
                map_text(msgspec.to_builtins(exchange.reply.blocks), normalizer.portable), list[Block]
            ),
            stop=exchange.reply.stop,
            stop_reason=exchange.reply.stop_reason,
            raw=map_text(exchange.reply.raw, normalizer.portable),
            tokens=(exchange.reply.tokens.input, exchange.reply.tokens.output),
        )
        for exchange in timed
    ]
    _pin_notices(calls, timed)
    if len({call.thread for call in calls}) > 1:
        moments = sorted(moment for exchange in timed for moment in (exchange.asked, exchange.answered))
        for call, exchange in zip(calls, timed, strict=True):
            call.order = (moments.index(exchange.asked), moments.index(exchange.answered))
    return calls


def is_whole(calls: Sequence[RecordedCall]) -> bool:
    """False if the agent acted on a reply that broke off: no replay could then follow the same path."""
    asked = {block.id for call in calls for block in call.reply}
    return all(heard.id in asked for call in calls for heard in call.heard if heard.kind == "result")


def in_reading_order(heard: Sequence[InputPart]) -> list[InputPart]:
    """Results first, by id, since parallel calls finish in any order."""
    results = sorted((item for item in heard if item.kind == "result"), key=lambda item: item.id)
    return [*results, *(item for item in heard if item.kind != "result")]


def abridge(text: str, skill_lines: frozenset[str]) -> str:
    """Put a digest in place of each long passage that is quoted from a skill's files, and keep the rest."""
    parts = []
    for is_quoted, group in itertools.groupby(text.split("\n"), key=lambda line: line.strip() in skill_lines):
        passage = "\n".join(group)
        parts.append(f"{ABRIDGED}{digest(passage)}]" if is_quoted and len(passage) > LONG_PASSAGE else passage)
    return "\n".join(parts)


def shortened(heard: InputPart, skill_lines: Callable[[], frozenset[str]]) -> str:
    """Long instructions keep only their first line, which says where they come from."""
    if heard.id not in (INSTRUCTIONS, MCP_INSTRUCTIONS):
        return abridge(heard.text, skill_lines())
    source, _, rest = heard.text.partition("\n")
    return f"{source}\n{DIGESTED}{digest(rest)}]"


def _compact(heard: InputPart, skill_lines: Callable[[], frozenset[str]]) -> InputPart:
    if heard.kind != "text" or len(heard.text) <= LONG_TEXT:
        return heard
    return structs.replace(heard, text=shortened(heard, skill_lines))


def _pin_notices(calls: list[RecordedCall], timed: list[Exchange]) -> None:
    """Order the replies so that each notice of a task's end lands in the same request at any speed.

    The agent puts a notice into whichever request it builds next. So the task must end after the request
    before that one has arrived, and before the reply to that request is over.
    """
    for index, call in enumerate(calls):
        earlier = [position for position in range(index) if calls[position].thread == call.thread]
        for task in (heard.id for heard in call.heard if heard.kind == "notice" and earlier):
            before, before_call = timed[earlier[-1]], calls[earlier[-1]]
            last = next((item for item in reversed(timed[:index]) if item.request.thread == task), None)
            if last and last.answered < before.asked:
                last.answered = before.asked + last.answered / (2 * before.asked)
            # A reply that names the task may be what ends it.
            if not any(task in compact_json(block.input) for block in before_call.reply):
                before_call.waits_for.append(task)
