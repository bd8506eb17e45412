"""What a plugin needs to play a scenario's `user`."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from skillprobe_schema.agents import UserQuestion
from skillprobe_schema.checks import Ask
from skillprobe_schema.evidence import Message
from skillprobe_schema.scenario import Persona


class UserAnswer(Struct, frozen=True, omit_defaults=True):
    """What a played user makes of one question."""

    question: str
    answer: tuple[str, ...] = ()
    """The labels chosen, or the text said."""
    outcome: Literal["answered", "unknown", "needless"] = "answered"
    """`unknown` makes the trial an `error`. `needless` is for a question in a reply that waits for no answer."""


class UserPlayer:
    """Answers for a scenario's `user`. It is never given the scenario, so it cannot know the checks."""

    def respond(
        self, persona: Persona, dialogue: Sequence[Message], questions: Sequence[UserQuestion], ask: Ask
    ) -> Sequence[UserAnswer]:
        """Return an answer for each of a tool's `questions` or, with none, for each in the agent's last reply.

        If nothing is answered, the conversation ends. What `ask` spends is counted and budgeted, and the answers are
        recorded, so a replay never calls this. Raise `Unmeasured` if the model's reply is of no use. Trials call it
        from their own threads.
        """
        raise NotImplementedError
