"""Turn what the model heard and said in one trial into a form that holds on any machine, and back."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct, structs

from skillprobe_gateway.cassettes.ids import replace_all
from skillprobe_gateway.exchange import ModelRequest
from skillprobe_schema.agents import Agent, InputPart
from skillprobe_schema.storage import digest
from skillprobe_schema.symptoms import ATTACHMENTS

_MAX_ATTACHMENT_TEXT = 4_000
_PLACEHOLDER = re.compile(r"\{\{@(\w+)\}\}")
# These differ from one run to the next, so a reader is shown a spelling that stays the same.
_SHOWN = {
    "home": "~",
    "workdir": "~/workdir",
    "workdir_slug": "workdir",
    "trial": "~/..",
    "tmp": "$TMPDIR",
    "agent_tmp": "$TMPDIR/agent",
    "python_packages": "$PYTHON_PACKAGES",
    "npm_packages": "$NPM_PACKAGES",
    "gateway": "http://gateway",
    "dummy_credential": "dummy-credential",
}


class Normalizer(Struct, kw_only=True):
    agent: Agent
    places: Mapping[str, str]
    """Paths and addresses of this trial, by the name of their placeholder."""
    secrets: Mapping[str, str]
    """Values that a reply gets back on replay, by the name under which they are redacted."""
    redact: Callable[[str], str]
    redact_pieces: Callable[[str], str] = str
    """Also hides what a cut has left of a secret. That cannot be undone, so it is not for a tool call's input."""
    skill_md_lines: Callable[[], frozenset[str]] = frozenset
    """Every line of the SKILL.md files that the recorded trial loaded."""

    def heard(self, request: ModelRequest, *, by_content: bool = True) -> list[InputPart]:
        """`by_content` describes pictures and documents by what they hold. Version 1 has digests of their bytes."""
        attached = request.attachments if by_content else {}
        contents = {stand_in: self._attachment(data) for stand_in, data in attached.items()}
        kept = [part for item in request.heard for part in self.agent.without_own_words(item)]
        # Some APIs attach a file to a tool's result without a word in its text.
        if unnamed := [name for name in contents if not any(name in item.text for item in request.heard)]:
            kept.append(InputPart(kind="text", id=ATTACHMENTS, text="\n".join(unnamed)))
        return [
            structs.replace(item, text=self.redact_pieces(replace_all(self.portable(item.text), contents)))
            for item in kept
        ]

    def content(self, data: bytes) -> str:
        """What a file holds, in a form that is the same whenever and wherever it was saved."""
        from skillprobe_schema.contents import comparable_text

        return self.redact_pieces(self.portable(comparable_text(data)))

    def portable(self, text: str) -> str:
        text = self.redact(text)
        for name, place in sorted(self.places.items(), key=lambda pair: -len(pair[1])):
            if place in text:
                # A short path, such as /tmp, is also the end of unrelated ones. A long one may follow `-I` or `\n`.
                start = r"(?<![\w.}])" if place.count("/") == 1 else ""
                text = re.sub(rf"{start}{re.escape(place)}(?!\w|[.-]\w)", f"{{{{@{name}}}}}", text)
        return text

    def local(self, text: str) -> str:
        text = _PLACEHOLDER.sub(lambda found: self.places.get(found[1], found[0]), text)
        return re.sub(r"\[redacted:(\w+)\]", lambda found: self.secrets.get(found[1], found[0]), text)

    def shown(self, text: str) -> str:
        """A portable text for people to read: with paths in place of its placeholders, and still with no secret."""

        def spelling(name: str) -> str:
            place = self.places.get(name, f"${name.upper()}")
            return _SHOWN.get(name) or replace_all(place, {self.places.get("home", ""): "~"})

        return _PLACEHOLDER.sub(lambda found: spelling(found[1]), text)

    def _attachment(self, data: bytes) -> str:
        text = self.content(data)
        rest = text[_MAX_ATTACHMENT_TEXT:]
        return f"[attached]\n{text[:_MAX_ATTACHMENT_TEXT]}" + (f"\n[the rest, digest {digest(rest)}]" if rest else "")
