"""The lines of a saved conversation. Claude Code calls the format internal, so only what is needed is read."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from skillprobe_schema import InputError

_SPEAKERS = ("user", "assistant")


class Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    content: Any = ""
    is_error: bool | None = None


class Body(Struct):
    content: str | list[Block]
    id: str = ""
    model: str = ""


class Record(Struct, rename="camel"):
    """A line of the user's or the model's."""

    type: str
    uuid: str
    message: Body
    timestamp: datetime
    cwd: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    prompt_id: str | None = None
    git_branch: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    tool_use_result: Any = None
    tool_denial_kind: Any = None

    def __post_init__(self) -> None:
        if not 1970 <= self.timestamp.year < 3000:
            raise ValueError("its `timestamp` is out of range")

    @property
    def blocks(self) -> list[Block]:
        content = self.message.content
        return [Block("text", content)] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.type == "text")


class Log(Struct):
    records: list[Record]
    """All of them, with those of abandoned branches, oldest first."""
    thread: list[Record]
    """Those that lead to the latest."""
    lacks_start: bool
    attachments: dict[str, list[dict[str, Any]]] = {}
    """What Claude Code added to the thread, by the uuid of the record before it."""


def read_log(path: Path, *, of_subagent: bool = False) -> Log:
    parents: dict[str, str] = {}
    records: dict[str, Record] = {}
    added: dict[str, dict[str, Any]] = {}
    for number, line in _lines(path):
        if isinstance(uuid := line.get("uuid"), str):
            # A line of any type can be a link in the chain. Compaction breaks it, and says where it went on.
            parents[uuid] = str(line.get("parentUuid") or line.get("logicalParentUuid") or "")
            added |= {uuid: line["attachment"]} if isinstance(line.get("attachment"), dict) else {}
        if line.get("type") in _SPEAKERS and (of_subagent or not line.get("isSidechain")):
            try:
                record = msgspec.convert(line, Record)
            except msgspec.ValidationError as error:
                raise InputError(f"{path}:{number} is not a message as Claude Code saves them: {error}") from None
            records[record.uuid] = record
    if not records:
        raise InputError(f"{path} holds no messages. Name a .jsonl file from Claude Code's `projects` folder.")
    at = _latest_end(records, parents)
    thread, attachments = [], {}
    pending: list[dict[str, Any]] = []
    while at in parents:
        if at in records:
            thread.append(records[at])
            attachments[at], pending = pending, []
        elif at in added:
            pending.insert(0, added[at])
        at = parents.pop(at)
    thread.reverse()
    position = {record.uuid: number for number, record in enumerate(thread)}
    ordered = sorted(records.values(), key=lambda r: (r.timestamp.timestamp(), position.get(r.uuid, len(thread))))
    return Log(ordered, thread, lacks_start=bool(at), attachments=attachments)


def _latest_end(records: dict[str, Record], parents: dict[str, str]) -> str:
    """Times only choose between branches: along one, they may run backwards."""
    followed = set[str]()
    for at in records:
        while (at := parents.get(at, "")) and at not in followed:
            followed.add(at)
    return max(records, key=lambda uuid: (uuid not in followed, records[uuid].timestamp.timestamp()))


def _lines(path: Path) -> list[tuple[int, dict[str, Any]]]:
    texts = path.read_bytes().decode("utf-8-sig", "replace").rstrip().split("\n")
    lines = []
    for number, text in enumerate(texts, 1):
        try:
            line = json.loads(text) if text.strip() else None
        except (ValueError, RecursionError):
            if number == len(texts) and text.startswith("{"):
                advice = "If Claude Code is still writing it, try again. Or else capture a copy without that line."
                raise InputError(f"{path} is cut off in the middle of line {number}, its last. {advice}") from None
            raise InputError(f"{path}:{number} is not JSON: this is no saved conversation, or a damaged one.") from None
        if isinstance(line, dict):
            lines.append((number, line))
    return lines
