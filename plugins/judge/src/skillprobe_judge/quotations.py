"""Whether what a judge quotes is in the evidence.

It is asked for "a short exact quotation, or say what is absent", in one string, so they are told apart by form.
"""

import re
import unicodedata
from collections.abc import Mapping

_SHORTEST = 10
"""Outside quotation marks, fewer characters are a remark, such as "yes" or "n/a"."""
_QUOTED = re.compile(r"\"(.+?)\"|“(.+?)”|«(.+?)»|「(.+?)」|`+(.+?)`+|(?<!\w)['‘](.+?)['’](?!\w)", re.DOTALL)
_GAP = re.compile(r"\.\.\.|…|\n")
_ESCAPE = re.compile(r"\\+[nrt]")
_NEGATION = re.compile(
    r"\b(no|not|cannot|none|nothing|nowhere|never|neither|nor|without|only|absen\w+|missing|empty|lack\w*|omit\w*"
    r"|avoid\w*|refrain\w*|free of|unchanged|untouched|fails? to|instead|rather than)\b|n['’]t\b",
    re.IGNORECASE,
)


class Quotations:
    def __init__(self, evidence: Mapping[str, str], *, has_pictures: bool) -> None:
        self._words = _words(" ".join(f"{label} {text}" for label, text in evidence.items()))
        self._has_pictures = has_pictures

    def verified(self, said: str, criterion: str, verdict: str) -> bool | None:
        """None if it quotes nothing: it says what is absent, or describes a picture."""
        if verdict == "unknown" or not _words(said):
            return None
        if self._holds(said):
            return True
        quoted = [next(filter(None, groups)) for groups in _QUOTED.findall(said)]
        if quoted and all(map(self._holds, quoted)):
            return True
        own_words = _QUOTED.sub(" ", said)
        # An absence can fail any criterion, but pass only one that forbids something.
        if _NEGATION.search(own_words) and (verdict == "fail" or _NEGATION.search(criterion)):
            return None
        return False if quoted or not (self._has_pictures or len(said) < _SHORTEST) else None

    def _holds(self, quotation: str) -> bool:
        pieces = filter(None, map(_words, _GAP.split(quotation)))
        return all(re.search(rf"(?<!\d){re.escape(piece)}(?!\d)", self._words) for piece in pieces)


def _words(text: str) -> str:
    """Without case, punctuation, markup or escapes, which a model does not copy reliably."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", _ESCAPE.sub(" ", text)).casefold()))
