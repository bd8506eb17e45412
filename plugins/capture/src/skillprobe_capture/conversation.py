"""What was typed, replied and called in a saved conversation."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from skillprobe_capture.records import Block, Log, Record, read_log
from skillprobe_schema import InputError

_SKILL_OPENING = re.compile(r"Base directory for this skill: ([^\0\n]+)")
_NOT_TYPED = re.compile(r"\s*(<(task-notification|local-command-\w+|bash-std\w+)>|\[Request interrupted)")
_ADDED = re.compile(r"<(system-reminder|ide_\w+)>.*?</\1>", re.DOTALL)
_PASTED = re.compile(r'<pasted_content( id="\w+")>\n?(.*?)\n?</pasted_content\1>', re.DOTALL)
_REFUSAL = re.compile(r"The user doesn't want to|Permission (to use|for this)|Claude requested permissions")


class MadeCall(Struct):
    tool: str
    input: dict[str, Any]
    output: str
    details: dict[str, Any]
    """What Claude Code saved beside the output, such as a file's earlier content."""
    failed: bool = False
    refused: bool = False
    began: float = 0
    ended: float = 0
    cwd: str = ""
    subagent: "list[list[str | MadeCall]]" = []

    def detail(self, name: str) -> dict[str, Any]:
        """One of `details` that should be an object. Empty if it is not."""
        return found if isinstance(found := self.details.get(name), dict) else {}

    @property
    def command(self) -> str:
        return str(self.input.get("command", "")) if self.tool == "Bash" and not self.refused else ""


Parts = list[str | MadeCall]
"""One reply of the model's."""


class TypedTurn(Struct):
    prompt: str
    replies: list[Parts] = []
    attached: Parts = []
    """The files that the prompt names with `@`, as if the model had read them."""


class UsedSkill(Struct, frozen=True):
    called: str
    folder: str


class SavedConversation(Struct):
    cwd: str
    branch: str | None
    began: float
    turns: list[TypedTurn] = []
    skills: list[UsedSkill] = []
    gaps: list[str] = []
    """What a scenario cannot repeat."""

    @property
    def calls(self) -> list[MadeCall]:
        """In order, with those of subagents."""
        return list(_calls_in(reply for turn in self.turns for reply in (turn.attached, *turn.replies)))


def read_conversation(path: Path) -> SavedConversation:
    log = read_log(path)
    first = log.thread[0]
    conversation = SavedConversation(first.cwd, first.git_branch, first.timestamp.timestamp())
    if log.lacks_start:
        conversation.gaps.append("The start of the conversation is not in this file.")
    turns = _Reader(log, path.with_suffix("") / "subagents", conversation).turns()
    # The agent answers its own commands, such as /model, without the model.
    conversation.turns = [turn for turn in turns if turn.replies]
    if any(not turn.replies and turn.prompt and not turn.prompt.startswith("/") for turn in turns):
        conversation.gaps.append("A prompt that got no reply is left out.")
    if not conversation.turns:
        raise InputError(f"{path} is cut off before the model's first whole reply, so there is nothing to capture.")
    if any(isinstance(part, MadeCall) for part in conversation.turns[-1].replies[-1]):
        conversation.gaps.append("The conversation is cut off before the agent's last answer. The script ends there.")
    return conversation


class _Reader:
    def __init__(self, log: Log, subagents: Path | None, conversation: SavedConversation, called: str = "") -> None:
        self._log, self._subagents, self._conversation = log, subagents, conversation
        self._last_called = called
        # Calls made together branch the chain, so a reply's lines and their results are found by id.
        self._lines: dict[str, list[Record]] = {}
        self._results: dict[str, tuple[Record, Block]] = {}
        for record in log.records:
            self._lines.setdefault(record.message.id or record.uuid, []).append(record)
            self._results |= {block.tool_use_id: (record, block) for block in record.blocks if block.tool_use_id}

    def turns(self) -> list[TypedTurn]:
        turns: list[TypedTurn] = []
        for record in self._log.thread:
            if record.type == "assistant":
                lines = self._lines.pop(record.message.id or record.uuid, [])
                if turns and record.message.model != "<synthetic>" and (parts := self._parts(lines)):
                    turns[-1].replies.append(parts)
            elif record.is_meta and (opening := _SKILL_OPENING.match(record.text)):
                if self._last_called == "skillprobe" and self._conversation.skills:
                    return turns[:-1] or turns  # From here on it is about the capture itself.
                self._note_skill(opening[1].strip())
                turns = turns or [TypedTurn("")]  # A forked skill's text is its subagent's prompt.
            elif prompt := self._typed(record):
                turns.append(TypedTurn(prompt, self._forked_by(prompt, record)))
            for attachment in self._log.attachments.get(record.uuid, ()) if turns else ():
                self._attach(attachment, turns[-1])
        return turns

    def _attach(self, attachment: dict[str, Any], turn: TypedTurn) -> None:
        kind, content = attachment.get("type"), attachment.get("content")
        # After a compaction, files that were read are attached again.
        if kind == "file" and isinstance(content, dict) and not turn.replies and "@" in turn.prompt:
            turn.attached.append(MadeCall("Read", {"file_path": str(attachment.get("filename"))}, "", content))
        elif kind == "queued_command" and attachment.get("commandMode") == "prompt" and self._subagents:
            typed = _as_typed(_text_of(attachment.get("prompt")))
            if typed and not _NOT_TYPED.match(typed):
                turn.prompt += f"\n\n{typed}"
                self._conversation.gaps.append("What you typed while the agent worked is added to that turn's prompt.")

    def _forked_by(self, prompt: str, record: Record) -> list[Parts]:
        """The `/name` of a skill with `context: fork` is answered only in a subagent's file."""
        if not (self._subagents and record.prompt_id and prompt.startswith("/")):
            return []
        called = prompt.split()[0][1:]
        for file in sorted(self._subagents.glob("agent-*.jsonl")):
            log = read_log(file, of_subagent=True)
            opening = _SKILL_OPENING.match(log.thread[0].text) if log.thread[0].prompt_id == record.prompt_id else None
            if opening and Path(opening[1].strip()).name == called.rpartition(":")[2]:
                return self._replies_in(log, called)
        return []

    def _note_skill(self, folder: str) -> None:
        if all(skill.folder != folder for skill in self._conversation.skills):
            self._conversation.skills.append(UsedSkill(self._last_called or Path(folder).name, folder))

    def _typed(self, record: Record) -> str:
        text = _as_typed(record.text)
        is_result = any(block.tool_use_id for block in record.blocks)
        if record.is_meta or record.is_compact_summary or is_result or _NOT_TYPED.match(text):
            return ""
        if text.startswith("<bash-input>"):
            self._conversation.gaps.append("A shell command that you ran yourself, with `!`, is left out.")
            return ""
        if any(block.type in ("image", "document") for block in record.blocks):
            self._conversation.gaps.append("A picture or document that was pasted into a prompt is left out.")
        if text.startswith("<command-") and (name := re.search(r"<command-name>/?(.*?)</command-name>", text)):
            arguments = re.search(r"<command-args>(.*)</command-args>", text, re.DOTALL)
            self._last_called = name[1]
            return f"/{name[1]} {arguments[1] if arguments else ''}".strip()
        return text

    def _parts(self, lines: list[Record]) -> Parts:
        parts: Parts = []
        for line, block in ((item, block) for item in lines for block in item.blocks):
            if block.type == "text" and block.text.strip():
                parts.append(block.text)
            elif block.type == "tool_use" and block.id in self._results:
                parts.append(self._call(line, block))
            elif block.type == "tool_use":
                self._conversation.gaps.append(f"A {block.name} call was cut off before its result, and is left out.")
        return parts

    def _call(self, line: Record, block: Block) -> MadeCall:
        record, result = self._results[block.id]
        details = record.tool_use_result if isinstance(record.tool_use_result, dict) else {}
        call = MadeCall(block.name, block.input, _text_of(result.content), details, failed=bool(result.is_error))
        call.refused = call.failed and bool(record.tool_denial_kind or _REFUSAL.match(call.output))
        call.began, call.ended = line.timestamp.timestamp(), record.timestamp.timestamp()
        call.cwd = line.cwd
        if block.name == "Skill":
            self._last_called = str(block.input.get("skill", "")).removeprefix("/")
        if (block.name == "Agent" or (block.name == "Skill" and "agentId" in details)) and not call.failed:
            call.subagent = self._replies_of(str(details.get("agentId")))
        return call

    def _replies_of(self, agent: str) -> list[Parts]:
        file = self._subagents / f"agent-{agent}.jsonl" if self._subagents and agent.isalnum() else None
        if file is None or not file.is_file():
            self._conversation.gaps.append("A subagent's own conversation was not found, so its calls are left out.")
            return [["Done."]]
        return self._replies_in(read_log(file, of_subagent=True), self._last_called)

    def _replies_in(self, log: Log, called: str) -> list[Parts]:
        # A forked `/name` is saved only once its work is done.
        self._conversation.began = min(self._conversation.began, log.records[0].timestamp.timestamp())
        turns = _Reader(log, None, self._conversation, called).turns()
        return [reply for turn in turns for reply in turn.replies]


def _as_typed(text: str) -> str:
    return _PASTED.sub(r"\2", _ADDED.sub("", text)).strip()


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(item.get("text", "")) for item in content if isinstance(item, dict))
    return str(content or "")


def _calls_in(replies: Iterable[Parts]) -> Iterator[MadeCall]:
    for part in (part for reply in replies for part in reply):
        if isinstance(part, MadeCall):
            yield part
            yield from _calls_in(part.subagent)
