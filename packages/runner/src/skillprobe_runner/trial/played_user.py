"""A scenario's `user`: it answers what the fixed `answers` do not, and replies once the `turns` have run out."""

import logging
from collections.abc import Callable, Sequence
from typing import ClassVar

from msgspec import structs

from skillprobe_gateway.cassettes.format import UserMove
from skillprobe_runner.trial.control import Control, Stopped
from skillprobe_runner.trial.user import DECLINED, ScenarioUser
from skillprobe_schema import Unmeasured
from skillprobe_schema.agents import Decision, UserQuestion
from skillprobe_schema.answers import Answer
from skillprobe_schema.evidence import Asked, Message, Transcript
from skillprobe_schema.playing import UserAnswer
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario

_NOT_PLAYED = "no model played the user in scripted mode, so its goal and facts were not tested"
_log = logging.getLogger(__name__)


class UserSource:
    """Where the answers come from."""

    is_model: ClassVar[bool] = True

    def move(self, dialogue: Sequence[Message], questions: Sequence[UserQuestion]) -> UserMove:
        """Answer a tool's questions or, with none, those in the agent's last reply. Raises `Unmeasured`."""
        raise NotImplementedError


class PlayedUser(ScenarioUser):
    def __init__(
        self,
        scenario: Scenario,
        end_turn: Callable[[Transcript], bool],
        source: UserSource,
        control: Control,
        whole_reply: Callable[[Transcript], str | None],
        said_this_turn: Callable[[], list[str]],
    ) -> None:
        """`whole_reply` gives a turn's response, unless it is broken. `said_this_turn` gives each reply's text."""
        super().__init__(scenario, end_turn)
        self.moves: list[UserMove] = []
        self._source, self._control = source, control
        self._whole_reply, self._said_this_turn = whole_reply, said_this_turn
        self._dialogue, self._heard, self._replies = [Message("user", scenario.prompt)], 0, 0

    def next_message(self, so_far: Transcript) -> str | None:
        response = self._whole_reply(so_far)
        if response is None:
            return None
        self._listen(response)
        if self._turn < len(self._scenario.prompts):
            text = super().next_message(so_far)
        else:
            text = self._reply()
            # A turn after which the user had to give up is still kept, for the report.
            if not ((text or self._control.fault) and self._end_turn(so_far)) or text is None:
                return None
            self.sent.append(Message("user", text, by_model=self._source.is_model))
        self._dialogue, self._heard = [*self._dialogue, Message("user", text or "")], 0
        return text

    def answer(self, questions: Sequence[UserQuestion]) -> Decision:
        self._listen()
        start, fixed = len(self.asked), [self._use(self._for_question(question)) for question in questions]
        left = [question for question, answer in zip(questions, fixed, strict=True) if answer is None]
        if any(answer and answer.decline for answer in fixed):
            decision = self._decide(questions, [answer or _DECLINE for answer in fixed])
        else:
            given = iter(self._consult(left) if left else ())
            asked = [
                self._note(question, answer) if answer else self._noted(question, next(given, None))
                for question, answer in zip(questions, fixed, strict=True)
            ]
            if not self._may_give(asked, counts=bool(left)):
                return Decision(False, DECLINED)
            decision = Decision(True, answers=tuple(tuple(item.answer) for item in asked))
        for item in self.asked[start:]:
            self._dialogue += [Message("assistant", item.text), Message("user", ", ".join(item.answer) or DECLINED)]
        return decision

    def fault_after(self, fault: Fault | None) -> Fault | None:
        if fault and fault.reason == "max_turns" and self._replies and self._source.is_model:
            doubt = "The model that played the user may have drawn it out: raise `max_turns`, or add to `user.knows`."
            return Fault("inconclusive", f"{fault.message}. {doubt}")
        return super().fault_after(fault)

    def warnings(self, *, finished: bool) -> list[str]:
        return [*super().warnings(finished=finished), *[_NOT_PLAYED] * (not self._source.is_model)]

    def _gaps(self) -> list[str]:
        """Here a question with no answer ends the trial, whose fault names it."""
        return []

    def _listen(self, response: str | None = None) -> None:
        """The user hears what the agent says, and nothing of its tools."""
        said = self._said_this_turn()
        texts = said[self._heard :] if response is None else [*said[self._heard : -1], response]
        self._dialogue += [Message("assistant", text) for text in texts if text.strip()]
        self._heard = len(said)

    def _reply(self) -> str | None:
        asked, said = [], []
        for given in self._consult(()):
            question = UserQuestion(text=given.question)
            fixed = self._use(self._for_question(question)) if given.question else None
            item = self._note(question, fixed) if fixed else self._noted(question, given)
            asked.append(structs.replace(item, in_reply=True))
            if fixed or item.answer:
                said.append((item.text, ", ".join(item.answer) or (fixed and fixed.message) or DECLINED))
        return _worded(said, len(asked)) if self._may_give(asked, counts=bool(said)) and said else None

    def _consult(self, questions: Sequence[UserQuestion]) -> list[UserAnswer]:
        """Nothing if the trial has been stopped, or now is."""
        try:
            self._control.checkpoint()
            move = self._source.move(list(self._dialogue), questions)
        except Unmeasured as error:
            self._control.stop(error.fault)
            return []
        except Stopped:
            return []
        _log.info("the user, in turn %d: %s", self._turn, move.answers or "done")
        self.moves.append(move)
        return move.answers

    def _noted(self, question: UserQuestion, given: UserAnswer | None) -> Asked:
        asked = structs.replace(self._note(question, None), by_model=self._source.is_model)
        if given and given.outcome == "answered" and given.answer:
            return structs.replace(asked, outcome="answered", answer=list(given.answer))
        return structs.replace(asked, outcome="declined") if given and given.outcome == "needless" else asked

    def _may_give(self, asked: Sequence[Asked], *, counts: bool) -> bool:
        """Note the answers, or else stop the trial. Neither a gap nor the limit is known to be the skill's doing."""
        limit = self._scenario.max_replies
        if unknown := [item for item in asked if item.outcome == "unanswered"]:
            named = "; ".join(map(_named, unknown))
            advice = "Add the fact to `user.knows`, or a fixed answer to `answers`."
            self._control.stop(Fault("unsupported", f"the agent asked {named}, and the user does not know. {advice}"))
        elif counts and self._replies >= limit:
            still = f"the agent was still asking{f' {_named(asked[0])}' * bool(asked[0].text)}"
            advice = "The skill or the user may have drawn it out: read the dialogue, or raise `user.max_replies`."
            self._control.stop(Fault("inconclusive", f"{still} after the user's limit of {limit}. {advice}"))
        if self._control.fault:
            self.asked += [structs.replace(item, outcome="unanswered", answer=[]) for item in unknown or asked]
            return False
        self.asked += [item for item in asked if item.text]
        self._replies += counts
        return True


_DECLINE = Answer(question="^", decline=True)


def _named(asked: Asked) -> str:
    return f'"{asked.text}"' + (f" (options: {', '.join(asked.options)})" if asked.options else "")


def _worded(said: Sequence[tuple[str, str]], questions: int) -> str:
    """Each answer under its question, unless only one was asked. None may start the message as a `/command` would."""
    if questions == 1 and said[0][1][:1].isalnum():
        return said[0][1]
    return "\n\n".join(f"> {' '.join(question.split())}\n{answer}" for question, answer in said)
