"""Small helpers for what is stored: JSON from outside, digests, and writes that never leave half a file."""

import hashlib
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def parse_json(data: bytes) -> Any:
    """Parse JSON that a JavaScript program wrote: it may hold half of a surrogate pair, which UTF-8 cannot."""
    try:
        parsed = json.loads(data.decode("utf-8", "replace"))
        if _SURROGATE_ESCAPE.search(data):
            return json.loads(json.dumps(parsed, ensure_ascii=False).encode("utf-8", "replace"))
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    return parsed


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every text inside plain data, keys included."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {change(key): map_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_text(item, change) for item in value]
    return value


def digest(value: Any) -> str:
    """A short fingerprint of bytes, or of anything that can be written as JSON."""
    data = value if isinstance(value, bytes) else json.dumps(msgspec.to_builtins(value, enc_hook=str)).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def slug(name: str) -> str:
    """A file name for `name` that is valid everywhere and stays distinct on a case-blind file system."""
    safe = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:60]
    is_device = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", safe)
    return safe if safe and safe == name and not is_device else f"{safe}-{digest(name)[:8]}".lstrip("-")


def write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(6).hex()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
