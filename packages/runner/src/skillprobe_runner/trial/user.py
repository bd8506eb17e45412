"""Play a scenario's user: its further messages, and its answers to questions and requests for permission."""

from collections.abc import Callable, Sequence

from msgspec import structs

from skillprobe_runner.checks import CallPattern
from skillprobe_runner.grade import needs_answers, unanswered
from skillprobe_schema import search
from skillprobe_schema.agents import Agent, Decision, User, UserQuestion
from skillprobe_schema.answers import Answer
from skillprobe_schema.evidence import Asked, Message, ToolCall, Transcript
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario, Trial
from skillprobe_schema.storage import compact_json

DECLINED = "The user declined to answer."


def unsupported_dialogue(agent: Agent, trial: Trial) -> str | None:
    """Why this trial's dialogue cannot be held."""
    scenario = trial.scenario
    if scenario.follow_ups and not agent.holds_dialogues:
        return f"the agent `{agent.name}` cannot hold a conversation of several `turns`"
    if scenario.user and not agent.holds_dialogues:
        return f"the agent `{agent.name}` cannot hold a conversation with a `user`"
    if any(answer.question for answer in scenario.answers) and not (agent.asks_questions or scenario.user):
        return f"the agent `{agent.name}` cannot be given `answers` to questions"
    if any(answer.tool for answer in scenario.answers) and not agent.asks_permission:
        return f"the agent `{agent.name}` cannot be given `answers` to requests for permission"
    if trial.max_turns and trial.max_turns < len(scenario.prompts):
        return f"`max_turns` allows {trial.max_turns} model calls in all, too few for {len(scenario.prompts)} turns"
    return None


class ScenarioUser(User):
    def __init__(self, scenario: Scenario, end_turn: Callable[[Transcript], bool]) -> None:
        """`end_turn` is told of each turn but the last, and says whether to go on."""
        self._scenario, self._end_turn = scenario, end_turn
        self.sent = [Message("user", scenario.prompt)]
        self.asked: list[Asked] = []
        self._used: set[int] = set()

    @property
    def _turn(self) -> int:
        return len(self.sent)

    def next_message(self, so_far: Transcript) -> str | None:
        if self._turn == len(self._scenario.prompts) or not self._end_turn(so_far):
            return None
        self.sent.append(Message("user", self._scenario.prompts[self._turn]))
        return self.sent[-1].text

    def answer(self, questions: Sequence[UserQuestion]) -> Decision:
        return self._decide(questions, [self._use(self._for_question(question)) for question in questions])

    def _decide(self, questions: Sequence[UserQuestion], answers: Sequence[Answer | None]) -> Decision:
        asked = [self._note(question, answer) for question, answer in zip(questions, answers, strict=True)]
        if all(item.outcome == "answered" for item in asked):
            self.asked += asked
            return Decision(True, answers=tuple(tuple(item.answer) for item in asked))
        # A call is answered whole or not at all, so the answers that did match were never given.
        self.asked += [item for item in asked if item.outcome != "answered"]
        if None in answers:
            return super().answer(questions)
        messages = (answer.message for answer in answers if answer and answer.message)
        return Decision(False, next(messages, DECLINED))

    def wants_to_be_asked(self, call: ToolCall) -> bool:
        return self._for_call(call) is not None

    def permit(self, call: ToolCall) -> Decision | None:
        answer = self._use(self._for_call(call))
        if answer is None:
            return None
        text = f"{call.name} {compact_json(call.input)}"
        self.asked.append(
            Asked(turn=self._turn, kind="permission", text=text, outcome="allowed" if answer.allow else "denied")
        )
        return Decision(bool(answer.allow), answer.message or f"The user denied permission to use {call.name}.")

    def fault_after(self, fault: Fault | None) -> Fault | None:
        """The trial's fault, once turns that were never sent and questions that went unanswered are counted."""
        if fault is None and self._turn < len(self._scenario.prompts):
            return Fault("crash", f"the agent ended before turn {self._turn + 1} could be sent")
        if fault and fault.reason == "max_turns" and self._gaps() and needs_answers(self._scenario):
            return Fault("unsupported", f"{fault.message}, perhaps because {self._gaps()[0]}")
        return fault

    def warnings(self, *, finished: bool) -> list[str]:
        unused = (answer for index, answer in enumerate(self._scenario.answers) if finished and index not in self._used)
        return [*self._gaps(), *(f"{answer} was never used" for answer in unused)]

    def marked(self, messages: Sequence[Message]) -> list[Message]:
        """The agent's account of the messages, saying which of the user's a model played."""
        by_model = (item.by_model for item in self.sent)
        return [structs.replace(item, by_model=item.role == "user" and next(by_model, False)) for item in messages]

    def _gaps(self) -> list[str]:
        return list(dict.fromkeys(unanswered(item) for item in self.asked if item.outcome == "unanswered"))

    def _for_question(self, question: UserQuestion) -> int | None:
        for index, answer in enumerate(self._scenario.answers):
            pattern = answer.question
            if pattern and any(search(pattern, text) is not None for text in (question.text, question.header)):
                return index
        return None

    def _for_call(self, call: ToolCall) -> int | None:
        for index, answer in enumerate(self._scenario.answers):
            if answer.tool and CallPattern(answer.tool, answer.input_matches).matches(call):
                return index
        return None

    def _use(self, index: int | None) -> Answer | None:
        if index is None:
            return None
        self._used.add(index)
        return self._scenario.answers[index]

    def _note(self, question: UserQuestion, answer: Answer | None) -> Asked:
        return Asked(
            turn=self._turn,
            kind="question",
            text=question.text,
            options=list(question.options),
            outcome="unanswered" if answer is None else "declined" if answer.decline else "answered",
            answer=[_as_offered(typed, question.options) for typed in (answer.answer if answer else ())],
        )


def _as_offered(typed: str, options: Sequence[str]) -> str:
    """Models vary the case of a label, and mark one as recommended. Anything else is free text."""
    alike = (label for label in options if label.casefold().removesuffix(" (recommended)") == typed.casefold())
    return typed if typed in options else next(alike, typed)
