"""Watch one run of a cassette: note each difference, stop at one that is not explained, and carry values forward."""

from collections.abc import Callable, Collection, Sequence

from msgspec import structs

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.recording import ABRIDGED
from skillprobe_gateway.cassettes.replay import Key, Observation
from skillprobe_gateway.exchange import Block
from skillprobe_runner.replay.carrying import Carrier, UnsafeReplyError
from skillprobe_runner.replay.differences import FAILED, NOTHING, Difference, comparable, describe
from skillprobe_schema import symptoms
from skillprobe_schema.agents import InputPart

_MCP_PARTS = (symptoms.MCP_TOOLS, symptoms.MCP_INSTRUCTIONS)


class ReplayReferee:
    def __init__(
        self,
        view: Normalizer,
        carrier: Carrier,
        ignore: Sequence[str],
        is_explained: Callable[[Difference], bool],
        *,
        until: Key | None = None,
        given_lines: Collection[str] = (),
        skips_texts: bool = False,
    ) -> None:
        """`given_lines` are left out of every comparison, and with `skips_texts` so are prompts and skills' texts."""
        self.seen: dict[Key, str] = {}
        self.explained: list[Difference] = []
        self.stopped_at: Difference | None = None
        self.unsafe_value: str | None = None
        self.has_carried = False
        self.lost_mcp = False
        """Whether an MCP tool or instruction that the model was given is gone."""
        self._view, self._carrier, self._ignore, self._is_explained = view, carrier, ignore, is_explained
        self._until, self._given_lines, self._skips_texts = until, given_lines, skips_texts

    def allows_reply(self, observations: list[Observation]) -> bool:
        differences = [found for observation in observations if (found := self._look_at(observation))]
        for difference in sorted(differences, key=lambda item: not item.now_fails):
            if difference.now_fails or not self._is_explained(difference):
                self.stopped_at = difference
                return False
            self.explained.append(difference)
        return self._until not in self.seen

    def reply_for_today(self, blocks: list[Block]) -> list[Block] | None:
        try:
            todays = [
                structs.replace(
                    block,
                    text=block.text and self._carrier.in_prose(block.text),
                    input=self._carrier.in_tool_input(block.input),
                )
                for block in blocks
            ]
        except UnsafeReplyError as error:
            self.unsafe_value = error.value
            return None
        self.has_carried |= todays != blocks
        return todays

    def comparable(self, text: str) -> str:
        return comparable(text, self._view, self._ignore)

    def _look_at(self, observation: Observation) -> Difference | None:
        then, now = observation.recorded, observation.today
        if self._skips_texts and all(part.kind == "text" and not part.id for part in (then, now) if part):
            return None
        if then:
            self._carrier.learn(then.text, now.text if now else "")
        if then and then.id in _MCP_PARTS:
            self.lost_mcp |= now is None or not set(then.text.split("\n")) <= set(now.text.split("\n"))
        recorded, today = self._text_of(then), self._text_of(now)
        self.seen[observation.key] = today
        now_fails = bool(then and now and now.failed and not then.failed)
        what = self._view.shown(describe(observation))
        return Difference(observation.key, what, recorded, today, now_fails) if recorded != today else None

    def _text_of(self, part: InputPart | None) -> str:
        if part is None:
            return NOTHING
        lines = self.comparable(part.text).split("\n")
        if self._given_lines:
            lines = [line for line in lines if not self._is_given(line)]
        return "\n".join([FAILED, *lines] if part.failed else lines)

    def _is_given(self, line: str) -> bool:
        """Also with the number that a tool puts before a line of a file."""
        unnumbered = line.lstrip().lstrip("0123456789").lstrip("\t:→|")
        return line.startswith(ABRIDGED) or any(item.strip() in self._given_lines for item in (line, unnumbered))
