"""What Copilot's model requests show, and which words in them are its own."""

import hashlib
import html
import json
import re
from typing import Any

from msgspec import structs

from skillprobe_schema import InputPart, Listing, Skill

KIND_HEADER = "x-interaction-type"
THREAD_HEADER = "x-skillprobe-thread"
COMPACTION = "conversation-compaction"

_MADE_UP = "__copilotMessageSource"
_NOTICE = re.compile(r'<skillprobe-notice task="([^"]*)">(.*)', re.DOTALL)
_DATE = re.compile(r"\A<current_datetime>[^<]*</current_datetime>\s*")
_INVOCATION = re.compile(r'\AThe user explicitly invoked the "(/[^"]+)" skill\..*')
_RELATED_FILES = re.compile(r"(?<=\nRelated files \(use view tool to read\):\n)(?:  - .*\n)+")
# Commands are numbered as they start, which for parallel calls is in any order.
_EXIT = re.compile(r"<shellId: \S+ completed with exit code (-?\d+)>\Z")
_ELAPSED = re.compile(r"\b(elapsed|duration): \d+s")


def listed_name(skill: Skill) -> str:
    return str(skill.text.fields.get("name") or skill.name)


def listing(skill: Skill, request_text: str) -> Listing:
    """Past its budget for descriptions, Copilot gives the remaining skills by name alone."""
    name = listed_name(skill)
    shown = "".join(re.findall(r"<available_skills>\n.*?</available_skills>", request_text, re.DOTALL))
    if name in map(html.unescape, re.findall(r"<skill>\s*<name>([^<]*)</name>", shown)):
        return "whole"
    others = re.search(r"^Additional skills available \(invoke by name\): (.*)", shown, re.MULTILINE)
    return "dropped" if others and name in html.unescape(others[1]).split(", ") else "unlisted"


def thread_of(opening: str) -> str:
    """No header tells one subagent from another. Its first message does, which holds the time to the millisecond."""
    return f"agent_{hashlib.sha256(json.dumps(opening).encode()).hexdigest()[:16]}"


def read_request(headers: dict[str, str], body: bytes) -> tuple[dict[str, str], bytes]:
    kind = headers.get(KIND_HEADER)
    if kind == COMPACTION:
        # It is asked for while the conversation goes on, so it has no fixed place among that thread's calls.
        headers = headers | {THREAD_HEADER: "compaction"}
    elif kind == "conversation-subagent":
        openings = (message["content"] for message in json.loads(body)["messages"] if message["role"] == "user")
        headers = headers | {THREAD_HEADER: thread_of(next(openings, ""))}
    if _MADE_UP.encode() in body:
        request = json.loads(body)
        body = json.dumps(request | {"messages": _with_notices(request["messages"])}).encode()
    return headers, body


def _with_notices(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """When background work ends, Copilot makes up a call that reads its output. That would hide the real results."""
    made_up = {message["tool_call_id"] for message in messages if message["role"] == "tool" and _MADE_UP in message}
    kept: list[dict[str, Any]] = []
    tasks: dict[str | None, str] = {}
    for message in messages:
        calls = message.get("tool_calls") or ()
        if calls and all(call["id"] in made_up for call in calls):
            tasks |= {call["id"]: task_named_in(json.loads(call["function"]["arguments"])) for call in calls}
        elif (task := tasks.get(message.get("tool_call_id"))) is not None:
            kept.append({"role": "user", "content": f'<skillprobe-notice task="{task}">{message["content"]}'})
        else:
            kept.append(message)
    return kept


def task_named_in(arguments: dict[str, Any]) -> str:
    return str(arguments.get("agent_id") or f"shell-{arguments.get('shellId')}")


def without_own_words(heard: InputPart) -> list[InputPart]:
    if heard.kind == "context":
        return []
    if notice := _NOTICE.fullmatch(heard.text):
        heard = InputPart(kind="notice", id=notice[1], text=_ELAPSED.sub(r"\1", notice[2]))
    if heard.kind == "text":
        text = _INVOCATION.sub(r"\1", _DATE.sub("", heard.text))
        text = _RELATED_FILES.sub(lambda files: "".join(sorted(files[0].splitlines(keepends=True))), text)
        return [structs.replace(heard, text=text)]
    if ending := _EXIT.search(heard.text):
        text = f"{heard.text[: ending.start()]}<exit code {ending[1]}>"
        return [structs.replace(heard, text=text, failed=ending[1] != "0")]
    return [structs.replace(heard, text=_ELAPSED.sub(r"\1", heard.text)) if heard.text.startswith("Agent ") else heard]
