"""Answer the questions that one trial's checks ask: from the recording where it holds, else from the judge."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from skillprobe_runner.judge.calls import TRIES, JudgeAccount, JudgeCall
from skillprobe_runner.judge.recordings import JudgeRecording
from skillprobe_runner.project import Mode
from skillprobe_runner.trial import Control
from skillprobe_schema import Unmeasured
from skillprobe_schema.checks import Question
from skillprobe_schema.storage import map_text, parse_json

T = TypeVar("T")

_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class Judging:
    def __init__(
        self,
        mode: Mode,
        recording: JudgeRecording | None,
        new_call: Callable[[JudgeAccount], JudgeCall],
        redact: Callable[[str], str],
        control: Control,
    ) -> None:
        self.account = JudgeAccount()
        self._mode, self._recording, self._new_call = mode, recording, new_call
        self._redact, self._control = redact, control

    def ask(self, question: Question, read: Callable[[Any], T]) -> T:
        self._control.checkpoint()
        if self._recording and self._mode.replays:
            try:
                return self._replayed(self._recording, question, read)
            except Unmeasured as error:
                if self._mode.only_replays or error.fault.reason == "unsupported":
                    raise
        return self._asked(question, read)

    def save(self, *, complete: bool) -> str | None:
        """The name of the recording, if it was written. Raises `OSError`."""
        if self._recording and self._mode.records and self._recording.save(complete=complete):
            return self._recording.shown_as
        return None

    def _replayed(self, recording: JudgeRecording, question: Question, read: Callable[[Any], T]) -> T:
        answer, usage = recording.play(question)
        try:
            value = read(answer)
        except ValueError as error:
            recording.forget_last()
            message = f"{recording.shown_as} holds a damaged answer ({error}). Restore it, or use --mode refresh."
            raise Unmeasured("cassette_stale", message) from None
        self.account.saved_calls += 1
        self.account.saved_usage += usage
        return value

    def _asked(self, question: Question, read: Callable[[Any], T]) -> T:
        sent = Question(self._redact(question.instructions), map_text(question.evidence, self._redact), question.schema)
        for _ in range(TRIES):
            try:
                text, usage = self._new_call(self.account).make(sent)
                value = read(answer := _parsed(text))
            except ValueError as error:
                trouble = str(error)
                continue
            if self._recording:
                self._recording.add(question, answer, usage)
            return value
        raise Unmeasured("judge", f"the judge gave no usable reply in {TRIES} tries. The last one: {trouble}")


def _parsed(text: str) -> Any:
    """Only a reply that is JSON and nothing else counts: JSON amid prose may be quoted from the evidence."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return parse_json((fenced[1] if fenced else text).encode())
    except ValueError:
        raise ValueError(f"it is not JSON: {text!r}") from None
