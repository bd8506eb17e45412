"""Gemini CLI's chat logs. They hold what its stream leaves out: tools' real results, and all that subagents do.

They lie in `~/.gemini/tmp`, and a trial that deletes them is a `crash`.
"""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillprobe_runner.store import parse_json, read_file

Record = dict[str, Any]


class Chats(Struct, frozen=True):
    """The messages of one session, in order."""

    main: list[Record] = []
    subagents: list[Record] = []


def read_chats(home: Path, session: str) -> Chats:
    def messages(pattern: str) -> list[Record]:
        files = sorted(file for file in home.glob(f".gemini/tmp/*/chats/{pattern}") if file.is_file())
        return _messages(read_file(home, file.relative_to(home).as_posix()) for file in files)

    return Chats(messages(f"session-*-{session[:8]}.jsonl"), messages(f"{session}/*.jsonl"))


def _messages(logs: Iterable[bytes]) -> list[Record]:
    """A message is written again whenever it changes, and a killed process may leave half a line."""
    latest = {}
    for line in (line for log in logs for line in log.splitlines()):
        with contextlib.suppress(ValueError, KeyError, TypeError):
            record = parse_json(line)
            latest[record["id"]] = record
    return sorted(latest.values(), key=lambda record: str(record.get("timestamp")))


def replies(messages: list[Record]) -> list[Record]:
    return [message for message in messages if message.get("type") == "gemini"]


def tool_calls(messages: list[Record]) -> list[Record]:
    return [call for message in replies(messages) for call in message.get("toolCalls") or ()]


def user_texts(messages: list[Record]) -> list[str]:
    contents = (message["content"] for message in messages if message.get("type") == "user")
    return ["".join(part.get("text", "") for part in parts if isinstance(part, dict)) for parts in contents]


def response(call: Record) -> Record | None:
    """What the model was told of a call: its `output`, or its `error`."""
    parts = call.get("result") or ()
    return next((dict(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part), None)
