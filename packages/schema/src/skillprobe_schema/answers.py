"""What a scenario's user says when the agent asks a question, or asks for permission."""

from msgspec import Struct

from skillprobe_schema.checks import Regex, Text

QUESTION_TOOL = "AskUserQuestion"
"""The common name of the tool with which an agent puts questions to its user."""


class Answer(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Give `question` with `answer` or `decline`, or give `tool` with `allow`."""

    question: Regex | None = None
    """A regex that is found in the question or in its header."""
    answer: tuple[Text, ...] = ()
    """An option's label, a list of them, or free text."""
    decline: bool = False
    """Refuse to answer the question."""
    tool: Text | None = None
    """The tool that must ask for permission."""
    input_matches: Regex | None = None
    """A regex that is found in one of the call's strings, or in its compact JSON."""
    allow: bool | None = None
    """Whether the tool is given permission."""
    message: Text | None = None
    """What the agent is told with a refusal."""

    def __post_init__(self) -> None:
        if (self.question is None) == (self.tool is None):
            raise ValueError("each needs either `question` (with `answer`) or `tool` (with `allow`)")
        if self.question and (self.input_matches or self.allow is not None):
            raise ValueError("`input_matches` and `allow` go with `tool`, not with `question`")
        if self.question and bool(self.answer) == self.decline:
            raise ValueError("a `question` needs either `answer` or `decline: true`")
        if self.tool == QUESTION_TOOL:
            raise ValueError(f"answer {QUESTION_TOOL} with `question` and `answer`")
        if self.tool and (self.allow is None or self.answer or self.decline):
            raise ValueError("a `tool` needs `allow: true` or `allow: false`, and takes no `answer` or `decline`")
        if self.message and (self.allow or self.answer):
            raise ValueError("`message` goes only with `allow: false` or `decline: true`")

    def __str__(self) -> str:
        if self.question:
            return f"the answer to `{self.question}`"
        return f"the answer for {self.tool}{f' matching `{self.input_matches}`' if self.input_matches else ''}"
