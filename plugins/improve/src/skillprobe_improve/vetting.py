"""Take the new text from the rewriter's reply, and refuse it before any trial if it could not be a winner."""

import re
from collections.abc import Iterable, Iterator, Sequence

from skillprobe_improve.cases import Texts
from skillprobe_improve.skill_file import SkillFile, read

LONGEST_DESCRIPTION = 1024
"""The limit of the Agent Skills specification."""

_COPIED_WORDS = 6
_SHORTEST_PROMPT = 4
"""A whole prompt of fewer words is a phrase that anyone might write."""
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|[^\\W{_UNSPACED}]+")
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_FRONTMATTER = re.compile(r"\s*---\s*\n[\w-]+:")
_SHELL_LINE = re.compile(r"!`[^`]+`|^[ \t]*```!.*?```", re.MULTILINE | re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_CONTROL = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class RefusedError(Exception):
    def __init__(self, why: str, *, is_secret: bool = False) -> None:
        """`is_secret` if the reason would tell the rewriter something of a case that it may not see."""
        super().__init__(why)
        self.is_secret = is_secret


class Material:
    """The wording of some tests."""

    def __init__(self, prompts: Iterable[str], others: Iterable[str], original: str) -> None:
        """What the skill said before is no copy: the tests may well have taken it from there."""
        asked = [_words(prompt) for prompt in prompts]
        runs = {run for words in (*asked, *map(_words, others)) for run in _runs(words)}
        self._runs = runs - set(_runs(_words(original)))
        whole = (_spaced(words) for words in asked if len(words) >= _window(words, _SHORTEST_PROMPT))
        known = _spaced(_words(original))
        self._prompts = [prompt for prompt in whole if prompt not in known]

    def is_copied_in(self, text: str) -> bool:
        words = _words(text)
        spaced = _spaced(words)
        return not self._runs.isdisjoint(_runs(words)) or any(prompt in spaced for prompt in self._prompts)


class Vetting:
    def __init__(self, file: SkillFile, searched: Material, unseen: Material) -> None:
        self._file, self._searched, self._unseen = file, searched, unseen

    def __call__(self, parent: Texts, part: str, reply: str) -> Texts:
        text, original = _new_text(reply, part), self._file.parts[part]
        if not text:
            raise RefusedError("it is empty")
        if len(text) > (limit := longest(part, original)):
            raise RefusedError(f"it has {len(text):,} characters, and the limit is {limit:,}")
        if set(_CONTROL.findall(text)) - set(original):
            raise RefusedError("it holds control characters")
        if part == "body" and set(_SHELL_LINE.findall(text)) - set(_SHELL_LINE.findall(original)):
            raise RefusedError("it adds a command that would run whenever the skill is loaded")
        if part == "description" and set(_TAG.findall(text)) - set(_TAG.findall(original)):
            raise RefusedError("it holds a tag in angle brackets, which a description may not")
        if (is_known := self._searched.is_copied_in(text)) or self._unseen.is_copied_in(text):
            raise RefusedError("it copies words from the tests", is_secret=not is_known)
        texts = parent | {part: text}
        self._require_loading(texts)
        return texts

    def _require_loading(self, texts: Texts) -> None:
        now, wanted = read(self._file.with_parts(texts)), self._file.parts | texts
        others_stand = now.fields | {"description": ""} == self._file.parsed.fields | {"description": ""}
        if not others_stand or (now.description, now.body.strip()) != (wanted["description"], wanted["body"]):
            raise RefusedError("the agent would not read the frontmatter as meant. A `---` ends it, wherever it stands")


def longest(part: str, original: str) -> int:
    """The most characters that a rewrite may have."""
    if part == "description":
        return max(LONGEST_DESCRIPTION, len(original))
    return len(original) + max(len(original) // 4, 1000)


def _new_text(reply: str, part: str) -> str:
    text = _fenced(reply.replace("\r\n", "\n"), is_nested=part == "body").strip()
    if _FRONTMATTER.match(text):  # The whole file, though only a part was asked for.
        whole = read(text)
        if whole.flaw:
            raise RefusedError(f"the agent would not load it: {whole.flaw}")
        text = whole.description if part == "description" else whole.body.strip()
    elif part == "description" and text.startswith("description:"):
        text = read(f"---\n{text}\n---\n").description
    return " ".join(text.split()) if part == "description" else text


def _fenced(reply: str, *, is_nested: bool) -> str:
    """The last block. A body or a whole file may hold blocks, so it runs from the first long fence to the last."""
    fences = list(_FENCE.finditer(reply))
    is_wrapped = fences and fences[0][1] == fences[-1][1] and not reply[fences[-1].end() :].strip()
    width = len(fences[0][1]) if is_wrapped else max((len(fence[1]) for fence in fences), default=0)
    outer = [fence for fence in fences if len(fence[1]) == width]
    if outer and not (is_nested or _FRONTMATTER.match(reply, outer[0].end())):
        outer = outer[-2:]
    # Fences pair up from the outside in, and one that closes has no label.
    if not outer or len(outer) % 2 or any(fence[2].strip() for fence in (outer[-1], *outer[2:-1:2])):
        raise RefusedError("the reply is not one whole fenced block")
    return reply[outer[0].end() : outer[-1].start()]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _window(words: Sequence[str], size: int) -> int:
    """In a script without spaces each sign counts as half a word."""
    return size * 2 if words and not words[0].isascii() and len(words[0]) == 1 else size


def _runs(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for start in range(len(words)):
        size = _window(words[start : start + 1], _COPIED_WORDS)
        if start + size <= len(words):
            yield tuple(words[start : start + size])
