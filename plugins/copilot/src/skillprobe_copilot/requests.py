"""Whose each of Copilot's model requests is, and what in it the model never said. It speaks both of OpenAI's APIs."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

KIND_HEADER = "x-interaction-type"
THREAD_HEADER = "x-skillprobe-thread"
COMPACTION = "conversation-compaction"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
NOTICE = re.compile(r'<skillprobe-notice task="([^"]*)">(.*)', re.DOTALL)

_READERS = ("read_bash", "read_agent")

_Item = dict[str, Any]


def thread_of(opening: str) -> str:
    """No header tells one subagent from another. Its first message does, which holds the time to the millisecond."""
    return f"agent_{hashlib.sha256(json.dumps(opening).encode()).hexdigest()[:16]}"


def task_named_in(arguments: dict[str, Any]) -> str:
    return str(arguments.get("agent_id") or f"shell-{arguments.get('shellId')}")


def read_request(headers: dict[str, str], body: bytes) -> tuple[dict[str, str], bytes]:
    request, kind = json.loads(body), headers.get(KIND_HEADER)
    key = "messages" if "messages" in request else "input"
    if kind == COMPACTION:
        # It is asked for while the conversation goes on, so it has no fixed place among that thread's calls.
        headers = headers | {THREAD_HEADER: "compaction"}
    elif kind == "conversation-subagent":
        openings = (_text(item["content"]) for item in request[key] if item.get("role") == "user")
        headers = headers | {THREAD_HEADER: thread_of(next(openings, ""))}
    if tasks := dict(_made_up_calls(request[key])):
        body = json.dumps(request | {key: list(_with_notices(request[key], tasks))}).encode()
    return headers, body


def _made_up_calls(items: list[_Item]) -> Iterator[tuple[str, str]]:
    """When background work ends, Copilot makes up a call that reads its output. Yield its id, and the task."""
    marked = {item.get("tool_call_id") for item in items if "__copilotMessageSource" in item}
    for item in items:
        for call in item.get("tool_calls") or ():
            if call["id"] in marked and call["function"]["name"] in _READERS:
                yield call["id"], task_named_in(json.loads(call["function"]["arguments"]))
        # Over Responses it has no mark, but OpenAI's own ids are no UUIDs.
        if item.get("name") in _READERS and re.fullmatch(UUID, item.get("call_id", "")):
            yield item["call_id"], task_named_in(json.loads(item["arguments"]))


def _with_notices(items: list[_Item], tasks: dict[str, str]) -> Iterator[_Item]:
    """Left in, such a call would pass for the model's latest reply, and hide the results that came before it."""
    for item in items:
        call_id = item.get("tool_call_id") or item.get("call_id") or (item.get("tool_calls") or [{}])[0].get("id")
        if call_id not in tasks:
            yield item
        elif item.get("role") == "tool" or "output" in item:
            text = _text(item.get("content") or item.get("output") or "")
            yield {"role": "user", "content": f'<skillprobe-notice task="{tasks[call_id]}">{text}'}


def _text(content: str | list[_Item]) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
