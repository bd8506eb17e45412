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
_QUESTION_MARK = re.compile(r"\?(?![A-Za-z0-9_=&/])|[？؟]")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_MANY_FACTS = 3


class _Choice(Struct):
    question: str
    # Not knowing and not needing to answer are both said here, since a model says "nothing" for either.
    basis: Literal["facts", "goal", "unknown", "courtesy"]
    say: Literal["yes", "no", "pick", "tell", "nothing"] | None = None
    facts: list[int] | None = None
    picks: list[str] | None = None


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
                doubt = _doubt(choices, None if of_tool else shown[prompt.LATEST])
            except _UnsoundError as error:
                return reply, f"Your first reply was not used, since {error}. Reply again."
            return reply, doubt and f"Your first reply {doubt}. Check that, and reply again, the same if it was right."

        told = prompt.instructions(persona, of_tool=of_tool)
        choices = ask(Question(told, evidence, prompt.schema(of_tool=of_tool), review=review), _read)
        try:
            return answers(choices)
        except _UnsoundError as error:
            asked = "; ".join(question.text for question in questions) or "".join(_questions(response)[-1:])
            about = f' to "{asked}"' if asked else ""
            raise Unmeasured("provider", f"the user's model gave no usable answer{about}: {error}") from None


def _read(reply: Any) -> list[_Choice]:
    try:
        return msgspec.convert(reply, _Choices, strict=False).answers
    except msgspec.ValidationError as error:
        raise ValueError(f"it is not in the form that was asked for: {error}") from None


def _doubt(choices: Sequence[_Choice], latest: str | None) -> str | None:
    """What may be steering or stopping early, and may be right. It stands if the model says so again."""
    if any(len(choice.facts or ()) > _MANY_FACTS for choice in choices):
        return "told many facts in one answer, which may hold only those that its question asks for"
    if latest is None:
        return None
    asked, given = _questions(latest), [choice for choice in choices if choice.basis in ("facts", "goal")]
    if not all(any(_overlap(choice.question, line) for line in asked) for choice in given):
        return "answered words that have no question mark, which is right only if they ask you for something"
    if asked and all(choice.basis == "courtesy" for choice in choices):
        return "ended the conversation on a question, which is wrong if the agent waits for the answer to finish"
    return None


def _to_reply(choices: Sequence[_Choice], persona: Persona, latest: str, response: str) -> list[UserAnswer]:
    if not all(_quotes(choice.question, latest) for choice in choices):
        raise _UnsoundError("a `question` is not copied from the agent's latest message")
    ends = all(choice.basis == "courtesy" for choice in choices)
    # The response's own last question, as the model saw it. One from earlier in the turn may have been passing talk.
    asked = _questions(response) and _questions(latest)
    if asked and ends and not any(_overlap(choice.question, asked[-1]) for choice in choices):
        raise _UnsoundError("it ends the conversation and passes over the agent's last question")
    return [_to_words(choice, persona, latest) for choice in choices]


def _to_words(choice: _Choice, persona: Persona, latest: str) -> UserAnswer:
    if choice.basis in ("courtesy", "unknown"):
        return UserAnswer(choice.question, outcome="needless" if choice.basis == "courtesy" else "unknown")
    if choice.say == "pick" and not (choice.picks and all(_quotes(pick, latest) for pick in choice.picks)):
        raise _UnsoundError("`picks` are not copied from the agent's latest message")
    return UserAnswer(choice.question, (_sentences(choice, persona),))


def _to_tool(choices: Sequence[_Choice], persona: Persona, questions: Sequence[UserQuestion]) -> list[UserAnswer]:
    if len(choices) != len(questions) or any(choice.basis == "courtesy" for choice in choices):
        raise _UnsoundError("it does not give one answer for each question")
    texts = [_words(question.text) for question in questions]
    if any(_words(c.question) != text and _words(c.question) in texts for c, text in zip(choices, texts, strict=True)):
        raise _UnsoundError("its answers are not in the order of the questions")
    return [_to_question(choice, persona, question) for choice, question in zip(choices, questions, strict=True)]


def _to_question(choice: _Choice, persona: Persona, question: UserQuestion) -> UserAnswer:
    if choice.basis == "unknown":
        return UserAnswer(question.text, outcome="unknown")
    said = _sentences(choice, persona)
    if choice.say != "pick":
        return UserAnswer(question.text, (said,))
    picks = tuple(dict.fromkeys(_label(pick, question.options) for pick in choice.picks or [""]))
    if len(picks) > 1 and not question.takes_several:
        raise _UnsoundError("it picks several options where only one is allowed")
    return UserAnswer(question.text, picks)


def _label(pick: str, options: Sequence[str]) -> str:
    """The option that is written so, or else the only one with those words."""
    words = _words(pick).removesuffix("recommended").strip()
    alike = [label for label in options if words and _words(label).removesuffix("recommended").strip() == words]
    if pick not in options and len(alike) != 1:
        raise _UnsoundError("`picks` are not labels of that question's options")
    return pick if pick in options else alike[0]


def _sentences(choice: _Choice, persona: Persona) -> str:
    """One a line, since a fact may have no full stop."""
    numbers = dict.fromkeys(choice.facts or ())
    if not all(1 <= number <= len(persona.knows) for number in numbers):
        raise _UnsoundError("it cites a fact that the user does not have")
    if choice.basis == "facts" and not numbers:
        raise _UnsoundError("an answer rests on facts, and cites none")
    if choice.say in (None, "nothing"):
        raise _UnsoundError("an answer rests on the facts or the goal, and says nothing")
    picked = ", ".join(pick.strip() for pick in choice.picks or ())
    opening = {"yes": ["Yes."], "no": ["No."], "pick": [picked], "tell": []}[choice.say]
    return "\n".join([*opening, *(persona.knows[number - 1] for number in numbers)]) or persona.goal


def _questions(text: str) -> list[str]:
    """Each line that has a question mark outside code, up to its last such mark."""
    masked = _CODE.sub(lambda code: code[0].replace("?", " "), text)
    ends = (max((mark.end() for mark in _QUESTION_MARK.finditer(line)), default=0) for line in masked.split("\n"))
    return [line[:end].strip() for line, end in zip(text.split("\n"), ends, strict=True) if end]


def _words(text: str) -> str:
    """Models drop Markdown and change punctuation when they quote. Not every script has a space where those stood."""
    words = " ".join(re.findall(r"[^\W_]+", _LINK_TARGET.sub("", text).casefold()))
    return re.sub(r"(?<![a-z0-9]) | (?![a-z0-9])", "", words)


def _quotes(part: str, whole: str) -> bool:
    """By whole words, where the script has spaces between them."""
    words = _words(part)
    pattern = rf"(?<![a-z0-9]){re.escape(words)}(?![a-z0-9])"
    return bool(words and re.search(pattern, _words(whole)))


def _overlap(one: str, other: str) -> bool:
    return _quotes(one, other) or _quotes(other, one)
