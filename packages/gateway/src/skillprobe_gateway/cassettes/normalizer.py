"""Turn what the model heard and said in one trial into a form that holds on any machine, and back."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct, structs

from skillprobe_schema.agents import Agent, InputPart
from skillprobe_schema.storage import digest


class Normalizer(Struct, kw_only=True):
    agent: Agent
    places: Mapping[str, str]
    """Paths and addresses of this trial, by the name of their placeholder."""
    secrets: Mapping[str, str]
    """Values that a reply gets back on replay, by the name under which they are redacted."""
    redact: Callable[[str], str]
    ignore: Sequence[str] = ()
    skill_lines: Callable[[], frozenset[str]] = frozenset
    """Every line in the skills' own files. Such a line is never noise."""
    skill_md_lines: Callable[[], frozenset[str]] = frozenset
    """Every line of the SKILL.md files that the recorded trial loaded."""

    def skill_digest(self) -> str:
        return digest(sorted(self.skill_lines()))

    def heard(self, items: Iterable[InputPart]) -> list[InputPart]:
        kept = (part for item in items for part in self.agent.without_own_words(item))
        return [structs.replace(item, text=self.portable(item.text)) for item in kept]

    def portable(self, text: str) -> str:
        text = self.redact(text)
        for name, place in sorted(self.places.items(), key=lambda pair: -len(pair[1])):
            if place in text:
                # A short path, such as /tmp, is also the end of unrelated ones. A long one may follow `-I` or `\n`.
                start = r"(?<![\w.}])" if place.count("/") == 1 else ""
                text = re.sub(rf"{start}{re.escape(place)}(?!\w|[.-]\w)", f"{{{{@{name}}}}}", text)
        return text

    def local(self, text: str) -> str:
        text = re.sub(r"\{\{@(\w+)\}\}", lambda found: self.places.get(found[1], found[0]), text)
        return re.sub(r"\[redacted:(\w+)\]", lambda found: self.secrets.get(found[1], found[0]), text)
