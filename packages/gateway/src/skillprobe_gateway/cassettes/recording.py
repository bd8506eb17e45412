"""Turn a session's calls into a cassette's."""

import itertools
import re
from collections.abc import Callable, Sequence

import msgspec
from msgspec import structs

from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.cassettes.format import Cassette, RecordedCall
from skillprobe_gateway.cassettes.ids import is_short, numbered, replace_all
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
                for heard in in_reading_order(normalizer.heard(exchange.request))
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
    for block in (block for call in calls for block in call.reply):
        block.text = block.text and normalizer.redact_pieces(block.text)
    _pin_notices(calls, timed)
    if len({call.thread for call in calls}) > 1:
        moments = sorted(moment for exchange in timed for moment in (exchange.asked, exchange.answered))
        for call, exchange in zip(calls, timed, strict=True):
            call.order = (moments.index(exchange.asked), moments.index(exchange.answered))
    return calls


def with_numbered_ids(cassette: Cassette, id_patterns: Sequence[str], api: Api) -> Cassette:
    """Give the tool calls' ids and the agent's own a number each, so that recording again changes few lines."""
    calls = [block.id for call in cassette.calls for block in call.reply if block.tool and block.id]
    texts = [text for call in cassette.calls for text in (call.thread, *(part.text for part in call.heard))]
    own = [name for text in texts for pattern in id_patterns for name in re.findall(pattern, text)]
    names = numbered([*(calls if api.has_call_ids else ()), *own])
    # A short id could be any other text too, so it is replaced only if it stands in no text.
    unquoted = {name for name in calls if is_short(name) and not any(name in text for text in texts)}
    short = {name: f"call_{number:08}" for number, name in enumerate(names, 1) if name in unquoted}
    parts = msgspec.to_builtins([cassette.calls, cassette.started_by])
    renamed = map_text(parts, lambda text: replace_all(text, names))
    numbered_calls, started_by = msgspec.convert(renamed, tuple[list[RecordedCall], dict[str, str]])
    for call in numbered_calls:
        call.reply = [structs.replace(block, id=short.get(block.id or "", block.id)) for block in call.reply]
        call.heard = in_reading_order([structs.replace(part, id=short.get(part.id, part.id)) for part in call.heard])
    started_by = {task: short.get(name, name) for task, name in started_by.items()}
    return structs.replace(cassette, calls=numbered_calls, started_by=started_by)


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
