"""Tell Claude Code's own wording in a model request from what the user's files and tools put there."""

import re

from msgspec import structs

from skillprobe_agents.claude.stream import listed_name
from skillprobe_runner.replay import EDITED_FILE, INSTRUCTIONS, MCP_INSTRUCTIONS, MCP_TOOLS
from skillprobe_schema import InputPart, Listing, Skill

_REMINDER = r"<system-reminder>(?:(?!<system-reminder>).)*?</system-reminder>"
_LEADING_REMINDER = re.compile(rf"\s*{_REMINDER}\s*", re.DOTALL)
_NOTICE = re.compile(r"<task-notification>.*?</task-notification>", re.DOTALL)
_NOTICE_PARTS = re.compile(r"<(task-id|output-file|status|result|event)>(.*?)(?:</\1>|\Z)", re.DOTALL)
# Inside its own remarks it passes on what hooks, files and MCP servers say. Each group is the user's part.
_OPENINGS = (
    r"^(?:(?P<said>[\w:.-]+ hook (?:additional context|success|blocking error|stopped continuation|feedback)\b"
    r"|Result of calling the \w+ tool)"
    r"|Contents of (?P<file>(?:/|[A-Z]:\\)[^\n]*?)(?: \([^\n()]*\))?:\n\n"
    r"|(?P<servers># MCP Server Instructions)\n\n[^\n]*\n\n"
    r"|Note: (?P<edited>[^\n]+?) (?:changed on disk|was modified)\b[^\n]*)"
)
_NEXT_FILE = r"\n\nContents of (?:/|[A-Z]:\\)[^\n]*:\n\n"
_NEXT_REMARK = (
    r"\n\n(?:[\w:.-]+ hook |# Environment\n|# MCP Server Instructions\n|<total_tokens>|Today's date"
    r"|Available agent types|The following (?:skills|deferred tools|MCP servers|agent)"
    r"|Note: [^\n]+ (?:changed on disk|was modified))"
)
# A reminder holds one remark, so nothing that a user's file says can end it early.
_IN_REMINDER, _IN_CONTEXT = (
    re.compile(rf"{_OPENINGS}(?P<body>.*?)(?={ending}|\n?</system-reminder>|\Z)", re.DOTALL | re.MULTILINE)
    for ending in (_NEXT_FILE, f"{_NEXT_FILE}|{_NEXT_REMARK}")
)
_NUMBERED_LINE = re.compile(r"^ *\d+[\t→].*", re.MULTILINE)
_MCP_TOOL = re.compile(r"^mcp__\S+(?: [0-9a-f]+)?$", re.MULTILINE)
# In some runs it puts a folder of its own at the front of PATH.
_RM_GUARD = re.compile(r"(?<![\w./-])/[\w./-]*/\.claude/rm-guard/[0-9a-f]{32}:")
_SUBAGENT_LAUNCH = re.compile(r"\AAsync agent launched(?>.*?(agentId: \w+)).*?(output_file: \S+).*", re.DOTALL)
_SUBAGENT_FRAME = re.compile(
    r"^[ \t]*<tools-used-before-summary>.*\s*|^\[Subagent hand-back\].*\n"
    r"|(?<=^agentId: \w{17}) \(.*|<usage>(?s:(?!<usage>).)*?</usage>\Z",
    re.MULTILINE,
)
_LISTING_HEAD = "The following skills are available"


def asks_for_summary(heard: InputPart) -> bool:
    """Compaction offers the same tools as any other call, and no header marks it."""
    return heard.kind != "result" and "Respond with TEXT ONLY" in heard.text[:100] and "<summary>" in heard.text


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "context":
        return _parts_in_remark(heard.text)
    text, remarks = _split_reminders(heard.text)
    if heard.kind == "text" and _NOTICE.fullmatch(text.strip()):
        text, remarks = "", [text, *remarks]
    if heard.kind == "result" and "agentId: " in text:
        text = _SUBAGENT_FRAME.sub("", _SUBAGENT_LAUNCH.sub(r"\1\n\2", text))
    text = _RM_GUARD.sub("", text)
    kept = [structs.replace(heard, text=text.rstrip())] if text.strip() or heard.kind == "result" else []
    return kept + [item for remark in remarks for item in _parts_in_remark(remark)]


def _split_reminders(text: str) -> tuple[str, list[str]]:
    """Reminders come before or after the text. One in the middle belongs to a file that was read."""
    remarks = []
    while leading := _LEADING_REMINDER.match(text):
        remarks.append(leading[0])
        text = text[leading.end() :]
    trailing: list[str] = []
    while text.rstrip().endswith("</system-reminder>") and "\n\n<system-reminder>" in text:
        text, tag, rest = text.rpartition("\n\n<system-reminder>")
        trailing.insert(0, tag + rest)
    return text, remarks + trailing


def _parts_in_remark(remark: str) -> list[InputPart]:
    # Past the last closing tag, each opening one would cost a search to the end.
    head, closing, tail = remark.rpartition("</task-notification>")
    others = _NOTICE.sub("", head + closing) + tail
    pattern = _IN_REMINDER if others.lstrip().startswith("<system-reminder>") else _IN_CONTEXT
    found = [_users_part(section) for section in pattern.finditer(others)]
    if tools := _MCP_TOOL.findall(pattern.sub("", others)):
        found.append(InputPart(kind="text", id=MCP_TOOLS, text="\n".join(sorted(tools))))
    for notice in _NOTICE.findall(head + closing):
        parts = dict(_NOTICE_PARTS.findall(notice))
        text = "\n".join(f"{name}: {value}" for name, value in parts.items())
        found.append(
            InputPart(kind="notice", id=parts.get("task-id", ""), failed=parts.get("status") == "failed", text=text)
        )
    return found


def _users_part(section: re.Match[str]) -> InputPart:
    body = section["body"].rstrip()
    if section["file"]:
        return InputPart(kind="text", id=INSTRUCTIONS, text=f"{section['file']}\n{body}")
    if section["edited"]:
        return InputPart(
            kind="text", id=EDITED_FILE, text="\n".join([section["edited"], *_NUMBERED_LINE.findall(body)])
        )
    if section["servers"]:
        return InputPart(kind="text", id=MCP_INSTRUCTIONS, text=body)
    return InputPart(kind="text", text=section["said"] + body)


def listing(skill: Skill, request_text: str) -> Listing:
    entries = request_text.partition(_LISTING_HEAD)[2]
    names = "|".join(re.escape(name) for name in (listed_name(skill), *(n for n in skill.names if ":" in n)))
    entry = re.search(rf"^- (?:{names})(?: \([^)\n]*\))?(?:: (.*))?$", entries, re.MULTILINE)
    if entry is None:
        return "unlisted"
    if not entry[1]:
        return "dropped"
    shown = " ".join(entries[entry.start(1) :].split())
    declared = " - ".join(filter(None, [skill.text.description, str(skill.text.fields.get("when_to_use") or "")]))
    return "cut" if entry[1].endswith("…") and not shown.startswith(" ".join(declared.split())) else "whole"
