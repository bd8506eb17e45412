from skillprobe_schema import Check, Context, Verdict


class MaxWords(Check, frozen=True):
    """The response has at most this many words."""

    type = "max_words"
    shorthand = "limit"
    limit: int

    def __post_init__(self) -> None:
        if self.limit < 1:
            raise ValueError("the limit must be at least 1")

    def evaluate(self, context: Context) -> Verdict:
        words = len(context.output.split())
        return Verdict(words <= self.limit, expected=f"at most {self.limit} words", found=f"{words} words")
