"""Assertions on the agent's final message."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from skillprobe_schema import Check, Context, Regex, Verdict, search
from skillprobe_schema.checks import Text

Texts = Annotated[tuple[Text, ...], Meta(min_length=1)]


class OutputContains(Check, frozen=True):
    """The response has every one of these texts."""

    type = "output_contains"
    shorthand = "text"
    text: Texts
    """A text, or a list of them. Case matters."""

    def evaluate(self, context: Context) -> Verdict:
        missing = [text for text in self.text if not _has(context.output, text)]
        return Verdict(not missing, f"the response contains {_listed(missing or self.text)}", _shown(context.output))


class OutputNotContains(Check, frozen=True):
    """The response has none of these texts."""

    type = "output_not_contains"
    shorthand = "text"
    text: Texts
    """A text, or a list of them. Case matters."""

    def evaluate(self, context: Context) -> Verdict:
        present = [text for text in self.text if _has(context.output, text)]
        lines = [line for line in context.output.splitlines() if any(_has(line, text) for text in present)]
        expected = f"the response does not contain {_listed(present or self.text)}"
        return Verdict(not present, expected, "\n".join(lines) or _shown(context.output))


class OutputMatches(Check, frozen=True):
    """Each of these regexes is found in the response."""

    type = "output_matches"
    shorthand = "pattern"
    pattern: Annotated[tuple[Regex, ...], Meta(min_length=1)]
    """A regex, or a list of them."""

    def evaluate(self, context: Context) -> Verdict:
        missing = [pattern for pattern in self.pattern if search(pattern, context.output) is None]
        return Verdict(not missing, f"the response matches {_listed(missing or self.pattern)}", _shown(context.output))


def _has(text: str, part: str) -> bool:
    # An accent may be typed as one character or as two, and looks the same.
    return unicodedata.normalize("NFC", part) in unicodedata.normalize("NFC", text)


def _listed(texts: Sequence[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def _shown(output: str) -> str:
    return output or "an empty response"
