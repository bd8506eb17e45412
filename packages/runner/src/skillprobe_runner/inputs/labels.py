"""The keys of a cassette's `inputs`. They are phrases, stored as they are, so their wording must never change."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

Kind = Literal[
    "model",
    "prompt",
    "turn",
    "description",
    "loaded",
    "answer",
    "user",
    "fixture_file",
    "plugin_file",
    "stub",
    "stub_answer",
]

_PHRASES: dict[Kind, str] = {
    "model": "the model",
    "prompt": "the prompt",
    "turn": "the prompt of turn {}",
    "description": "the description of {}",
    "fixture_file": "the fixture file {}",
    "plugin_file": "the plugin file {}",
    "loaded": "the SKILL.md of {}",
    "answer": "the answer no. {}",
    "user": "the user's {}",
    "stub": "the stub {} `{}`",
    "stub_answer": "answer {} of the stub `{}`",
}
MANY_FILES: dict[Kind, str] = {
    "fixture_file": "one of the many fixture files",
    "plugin_file": "one of the many plugin files",
}


class InputChange(Struct, frozen=True):
    kind: Kind | None
    key: str
    message: str


def label(kind: Kind, *names: object) -> str:
    return _PHRASES[kind].format(*names)


def read_label(key: str) -> tuple[Kind | None, tuple[str, ...]]:
    """The kind of input that a stored key stands for, and the names in it."""
    for kind, phrase in (*_PHRASES.items(), *MANY_FILES.items()):
        if found := re.fullmatch("(.+)".join(map(re.escape, phrase.split("{}"))), key, re.DOTALL):
            return kind, found.groups()
    return None, ()


def changed_inputs(then: Mapping[str, str], now: Mapping[str, str]) -> Iterator[InputChange]:
    for key in (key for key in dict.fromkeys([*then, *now]) if then.get(key) != now.get(key)):
        kind = read_label(key)[0]
        if kind == "model":
            yield InputChange(kind, key, f"the model changed from {then.get(key)} to {now[key]}")
        elif key in then or kind != "stub_answer":  # A recording names only those answers of stubs that it used.
            how = "was added" if key not in then else "was removed" if key not in now else "changed"
            yield InputChange(kind, key, f"{key} {how}")
