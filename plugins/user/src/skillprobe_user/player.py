"""The model chooses, and never writes. All that the agent hears is a fact, the goal, yes, no, or its own words.

So the model cannot invent a value, steer the agent or start again. Each answer must also quote the question that it
is for, so it cannot speak unasked, and a question mark must be accounted for before it may stop.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from skillprobe_schema import Ask, Message, Persona, Question, Unmeasured, UserAnswer, UserPlayer, UserQuestion
from skillprobe_user import prompt

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_QUESTION_MARK = re.compile(r"\?(?![\w=&/])|[？؟]")
_SAID = {"yes": ("Yes.",), "no": ("No.",)}
_MANY_FACTS = 3


class _Choice(Struct):
    question: str
    basis: Literal["facts", "goal", "none"]
    say: Literal["yes", "no", "pick", "tell", "nothing"]
    facts: list[int] = []
    picks: list[str] = []


class _Choices(Struct):
    answers: list[_Choice]


class _UnsoundError(Exception):
    """Its message goes into the model's instructions, so it never quotes the agent."""


class ModelUser(UserPlayer):
    def respond(
        self, persona: Persona, dialogue: Sequence[Message], questions: Sequence[UserQuestion], ask: Ask
    ) -> list[UserAnswer]:
        evidence, of_tool = prompt.evidence(dialogue, questions), bool(questions)
        response = dialogue[-1].text if dialogue[-1].role == "assistant" else ""
        # Quotations are of the text as the model saw it, with any secret redacted.
        seen = dict(evidence)

        def answers(choices: Sequence[_Choice]) -> list[UserAnswer]:
            if questions:
                return _to_tool(choices, persona, questions)
            return _to_reply(choices, persona, seen[prompt.LATEST], response)

        def review(reply: Any, shown: Mapping[str, str]) -> tuple[Any, str | None]:
            seen.update(shown)
            choices = _read(reply)
            try:
                answers(choices)
                flaw = _doubt(choices, is_asked=of_tool or bool(_last_question(shown[prompt.LATEST])))
            except _UnsoundError as error:
                flaw = str(error)
            return reply, flaw and f"Your first reply was not used, since {flaw}. Reply again."

        told = prompt.instructions(persona, of_tool=of_tool)
        choices = ask(Question(told, evidence, prompt.schema(of_tool=of_tool), review=review), _read)
        try:
            return answers(choices)
        except _UnsoundError as error:
            asked = "; ".join(question.text for question in questions) or _last_question(response)
            about = f' to "{asked}"' if asked else ""
            raise Unmeasured("provider", f"the user's model gave no usable answer{about}: {error}") from None


def _read(reply: Any) -> list[_Choice]:
    try:
        return msgspec.convert(reply, _Choices).answers
    except msgspec.ValidationError as error:
        raise ValueError(f"it is not in the form that was asked for: {error}") from None


def _doubt(choices: Sequence[_Choice], *, is_asked: bool) -> str | None:
    """What may be steering, and may be right. It stands if the model says so again."""
    if any(len(choice.facts) > _MANY_FACTS for choice in choices):
        return "an answer tells many facts: keep only those that its question asks for"
    if not is_asked and any(choice.say != "nothing" for choice in choices):
        return "the agent's message has no question mark: answer only if it asks you for something all the same"
    return None


def _to_reply(choices: Sequence[_Choice], persona: Persona, latest: str, response: str) -> list[UserAnswer]:
    if not all(_quotes(choice.question, latest) for choice in choices):
        raise _UnsoundError("a `question` is not copied from the agent's latest message")
    goes_on = any(choice.say != "nothing" for choice in choices)
    asked = _last_question(response)
    if asked and not goes_on and not any(_overlap(choice.question, asked) for choice in choices):
        raise _UnsoundError("it ends the conversation and passes over the agent's last question")
    answers = []
    for choice in choices:
        if choice.say == "nothing":
            answers.append(UserAnswer(choice.question, outcome="needless"))
        elif choice.basis == "none":
            answers.append(UserAnswer(choice.question, outcome="unknown"))
        elif choice.say != "pick":
            answers.append(UserAnswer(choice.question, (_sentences(choice, persona),)))
        elif choice.picks and all(_quotes(pick, latest) for pick in choice.picks):
            picked = f"{', '.join(pick.strip().rstrip('.') for pick in choice.picks)}."
            answers.append(UserAnswer(choice.question, (" ".join([picked, *_facts(choice, persona)]),)))
        else:
            raise _UnsoundError("`picks` are not copied from the agent's latest message")
    return answers


def _to_tool(choices: Sequence[_Choice], persona: Persona, questions: Sequence[UserQuestion]) -> list[UserAnswer]:
    if len(choices) != len(questions) or any(choice.say == "nothing" for choice in choices):
        raise _UnsoundError("it does not give one answer for each question")
    texts = [_words(question.text) for question in questions]
    if any(_words(c.question) != text and _words(c.question) in texts for c, text in zip(choices, texts, strict=True)):
        raise _UnsoundError("its answers are not in the order of the questions")
    return [_to_question(choice, persona, question) for choice, question in zip(choices, questions, strict=True)]


def _to_question(choice: _Choice, persona: Persona, question: UserQuestion) -> UserAnswer:
    if choice.basis == "none":
        return UserAnswer(question.text, outcome="unknown")
    if choice.say != "pick":
        return UserAnswer(question.text, (_sentences(choice, persona),))
    _facts(choice, persona)
    labels = {label.casefold().removesuffix(" (recommended)"): label for label in question.options}
    picks = [pick if pick in question.options else labels.get(pick.casefold(), "") for pick in choice.picks]
    if not picks or not all(picks):
        raise _UnsoundError("`picks` are not labels of that question's options")
    if len(set(picks)) > 1 and not question.takes_several:
        raise _UnsoundError("it picks several options where only one is allowed")
    return UserAnswer(question.text, tuple(dict.fromkeys(picks)))


def _sentences(choice: _Choice, persona: Persona) -> str:
    return " ".join([*_SAID.get(choice.say, ()), *_facts(choice, persona)]) or persona.goal


def _facts(choice: _Choice, persona: Persona) -> list[str]:
    if not all(1 <= number <= len(persona.knows) for number in choice.facts):
        raise _UnsoundError("it cites a fact that the user does not have")
    if choice.basis == "facts" and not choice.facts:
        raise _UnsoundError("an answer rests on facts, and cites none")
    return [persona.knows[number - 1] for number in dict.fromkeys(choice.facts)]


def _last_question(text: str) -> str:
    """The last line that has a question mark outside code, up to that mark."""
    masked = _CODE.sub(lambda code: code[0].replace("?", " "), text)
    end = max((mark.end() for mark in _QUESTION_MARK.finditer(masked)), default=0)
    return text[:end].rpartition("\n")[2].strip()


def _words(text: str) -> str:
    """Models drop Markdown and change punctuation when they quote."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _quotes(part: str, whole: str) -> bool:
    """By whole words, where the script has spaces between them."""
    words = _words(part)
    pattern = rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])"
    return bool(words and re.search(pattern, _words(whole)))


def _overlap(one: str, other: str) -> bool:
    return _quotes(one, other) or _quotes(other, one)
