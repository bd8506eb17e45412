"""A vendor's words for why a reply ended."""

from collections.abc import Mapping
from typing import Any

import msgspec

from skillprobe_gateway.apis.base import join_pieces
from skillprobe_gateway.exchange import Block, Reply, Stop, Tokens
from skillprobe_schema.storage import map_text


class Endings:
    def __init__(self, stops: Mapping[str, Stop], after_tool_call: str | None = None) -> None:
        """The first word for each stop is the usual one. `after_tool_call` is the usual good end of such a reply."""
        self._stops, self._after_tool_call = stops, after_tool_call

    def reply(
        self,
        blocks: list[Block],
        word: object,
        tokens: Tokens,
        raw: dict[str, Any] | None = None,
        *,
        refused: bool = False,
    ) -> Reply:
        """`refused` says that the content is a refusal, whatever the word."""
        said = str(word or "")
        reply = Reply(blocks, "refused" if refused else self._stops.get(said, "unknown"), tokens, raw=raw)
        if said and said != self.word(reply):
            reply.stop_reason = said
        # A stream may leave half of a surrogate pair in any text, which could not be stored.
        return msgspec.convert(map_text(msgspec.to_builtins(reply), lambda text: join_pieces([text])), Reply)

    def word(self, reply: Reply) -> str | None:
        if reply.stop_reason:
            return reply.stop_reason
        if reply.stop == "end" and self._after_tool_call and any(block.tool for block in reply.blocks):
            return self._after_tool_call
        return next((word for word, stop in self._stops.items() if stop == reply.stop), None)
