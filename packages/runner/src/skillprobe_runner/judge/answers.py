"""Answer the questions that one trial's checks ask: from the recording where it holds, else from the judge."""

import contextlib
import json
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec import Struct, structs

from skillprobe_runner.judge.calls import TRIES, JudgeAccount, JudgeCall
from skillprobe_runner.judge.recordings import JudgeRecording
from skillprobe_runner.project import Mode
from skillprobe_runner.trial import JUDGE, Control, Role
from skillprobe_schema import Unmeasured
from skillprobe_schema.checks import Question
from skillprobe_schema.evidence import Usage
from skillprobe_schema.storage import map_text, parse_json

T = TypeVar("T")

_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class _Reply(Struct, Generic[T]):
    answer: Any
    usage: Usage
    value: T
    objection: str | None


class Judging:
    def __init__(
        self,
        mode: Mode,
        recording: JudgeRecording | None,
        new_call: Callable[[JudgeAccount], JudgeCall],
        redact: Callable[[str], str],
        control: Control,
        role: Role = JUDGE,
    ) -> None:
        self.account = JudgeAccount()
        self._mode, self._recording, self._new_call = mode, recording, new_call
        self._redact, self._control, self._role = redact, control, role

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
        try:
            return self._played(recording, self._as_recorded(question), read)
        except Unmeasured as error:
            if question.formerly and error.fault.reason == "cassette_stale":
                with contextlib.suppress(Unmeasured):
                    return self._played(recording, question.formerly(), read)
            raise

    def _played(self, recording: JudgeRecording, question: Question, read: Callable[[Any], T]) -> T:
        answer, usage = recording.play(question)
        # A quotation may hold a value of then, such as a time, or one that was brought up to date.
        then = {f"{label}, as recorded": text for label, text in recording.last_evidence().items()}
        try:
            value = read(_reviewed(answer, structs.replace(question, evidence=question.evidence | then))[0])
        except ValueError as error:
            recording.forget_last()
            message = f"{recording.shown_as} holds a damaged answer ({error}). Restore it, or use --mode refresh."
            raise Unmeasured("cassette_stale", message) from None
        self.account.saved_calls += 1
        self.account.saved_usage += usage
        return value

    def _asked(self, question: Question, read: Callable[[Any], T]) -> T:
        sent = self._without_secrets(question)
        reply = self._usable_reply(sent, read, TRIES)
        if reply.objection:
            # The first answer stands if there is no second to be had.
            with contextlib.suppress(Unmeasured):
                told = structs.replace(sent, instructions=f"{sent.instructions}\n\n{reply.objection}")
                reply = self._usable_reply(told, read, 1)
        if self._recording:
            self._recording.add(self._as_recorded(question), reply.answer, reply.usage)
        return reply.value

    def _usable_reply(self, sent: Question, read: Callable[[Any], T], tries: int) -> _Reply[T]:
        for _ in range(tries):
            try:
                text, usage = self._new_call(self.account).make(sent)
                answer = _parsed(_own_json(text, sent) if self._role.may_talk else text)
                reviewed, objection = _reviewed(answer, sent)
                return _Reply(answer, usage, read(reviewed), objection)
            except ValueError as error:
                trouble = str(error)
        role = self._role
        raise Unmeasured(role.reason, f"{role.name} gave no usable reply in {tries} tries. The last one: {trouble}")

    def _as_recorded(self, question: Question) -> Question:
        """With no piece of a secret, and with each picture's digest as one more text, so that it stays small."""
        digests = {label: picture.digest for label, picture in question.pictures.items()}
        return structs.replace(question, evidence=map_text(question.evidence, self._redact) | digests)

    def _without_secrets(self, question: Question) -> Question:
        """A picture cannot be redacted, so one that shows a secret stays here."""
        safe = {label: item for label, item in question.pictures.items() if self._redact(item.text) == item.text}
        withheld = {label: "[not shown: it holds a secret]" for label in question.pictures if label not in safe}
        if (
            withheld
            and (warning := "the judge was not shown a picture or page that holds a secret")
            not in self.account.warnings
        ):
            self.account.warnings.append(warning)
        evidence = map_text(question.evidence, self._redact) | withheld
        instructions = self._redact(question.instructions)
        return structs.replace(question, instructions=instructions, evidence=evidence, pictures=safe)


def _reviewed(answer: Any, question: Question) -> tuple[Any, str | None]:
    return question.review(answer, question.evidence) if question.review else (answer, None)


def _own_json(text: str, question: Question) -> str:
    """The last JSON object in a reply, past any thinking and drafts, that is not quoted from the evidence."""
    quoted = [value for shown in question.evidence.values() for value, _ in _objects(shown)]
    return next((written for value, written in reversed(_objects(text)) if value not in quoted), text)


def _objects(text: str) -> list[tuple[Any, str]]:
    """The outermost JSON objects, each with its text."""
    found, end = [], 0
    for opening in re.finditer(r'\{\s*"', text):
        if opening.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder().raw_decode(text, opening.start())
                found.append((value, text[opening.start() : end]))
    return found


def _parsed(text: str) -> Any:
    """Only a reply that is JSON and nothing else counts: JSON amid prose may be quoted from the evidence."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return parse_json((fenced[1] if fenced else text).encode())
    except ValueError:
        raise ValueError(f"it is not JSON: {text!r}") from None
