"""Answer the questions that one trial's checks ask: from the recording where it holds, else from the judge."""

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_runner.judge.calls import TRIES, JudgeCall
from skillprobe_runner.judge.recordings import JudgeRecording
from skillprobe_runner.trial import Attempt, Control, Resources
from skillprobe_schema import Unmeasured
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.problems import Fault
from skillprobe_schema.storage import map_text, parse_json

T = TypeVar("T")

_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class Judging:
    """Adds what it spends and saves to `evidence`."""

    def __init__(
        self,
        attempt: Attempt,
        evidence: Evidence,
        resources: Resources,
        control: Control,
        view: Normalizer,
    ) -> None:
        self._evidence, self._control = evidence, control
        self._mode, self._redact = attempt.trial.settings.mode, attempt.redactor.text
        self._recording = None
        if self._mode not in ("live", "scripted"):
            is_new_work = evidence.origin == "live"
            self._recording = JudgeRecording(resources.project, attempt.trial, view, is_new_work=is_new_work)
        self._new_call = functools.partial(JudgeCall, attempt, evidence, resources, control)

    def ask(self, question: Question, read: Callable[[Any], T]) -> T:
        self._control.checkpoint()
        if self._recording and self._mode != "record":
            try:
                return self._replayed(self._recording, question, read)
            except Unmeasured as error:
                if self._mode == "replay" or error.fault.reason == "unsupported":
                    raise
        return self._asked(question, read)

    def save(self, *, complete: bool) -> None:
        try:
            if self._recording and self._mode != "replay" and self._recording.save(complete=complete):
                self._evidence.judge_cassette = self._recording.shown_as
        except OSError as error:
            unsaved = Fault("crash", f"the judge's answers were not recorded: {error}")
            self._evidence.fault = self._evidence.fault or unsaved

    def _replayed(self, recording: JudgeRecording, question: Question, read: Callable[[Any], T]) -> T:
        answer, usage = recording.play(question)
        try:
            value = read(answer)
        except ValueError as error:
            recording.forget_last()
            message = f"{recording.shown_as} holds a damaged answer ({error}). Restore it, or use --mode refresh."
            raise Unmeasured("cassette_stale", message) from None
        self._evidence.saved_calls += 1
        self._evidence.saved_usage += usage
        return value

    def _asked(self, question: Question, read: Callable[[Any], T]) -> T:
        sent = Question(self._redact(question.instructions), map_text(question.evidence, self._redact), question.schema)
        for _ in range(TRIES):
            try:
                text, usage = self._new_call().make(sent)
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
