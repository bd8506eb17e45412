"""Passed values that the model said without having been told them. Today's value must not take their place."""

import hashlib
from collections.abc import Mapping, Sequence

import msgspec

from skillprobe_gateway.cassettes.format import RecordedCall


def unprompted_values(calls: Sequence[RecordedCall], passed: Mapping[str, str]) -> dict[str, str]:
    """A slow digest of each such value, by its variable."""
    return {name: _slow_digest(name, value) for name, value in passed.items() if _said_first(name, calls)}


def changed_unprompted_values(recorded: Mapping[str, str], passed: Mapping[str, str]) -> list[str]:
    return [
        f"the value of {name} changed, and the model had used the old one as a word of its own"
        for name, mark in recorded.items()
        if name in passed and _slow_digest(name, passed[name]) != mark
    ]


def _said_first(name: str, calls: Sequence[RecordedCall]) -> bool:
    label = f"[redacted:{name}]"
    for call in calls:
        if any(label in heard.text for heard in call.heard):
            return False
        if label.encode() in msgspec.json.encode(call.reply):
            return True
    return False


def _slow_digest(name: str, value: str) -> str:
    # Short as well as slow: enough to see a change, too little to confirm a guess among many.
    return hashlib.pbkdf2_hmac("sha256", value.encode("utf-8", "surrogateescape"), name.encode(), 100_000, 3).hex()
