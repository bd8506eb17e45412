"""The protocol's client by itself, with no profile."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from skillprobe_copilot.acp.permissions import Permissions
from skillprobe_copilot.acp.session import AcpSession
from skillprobe_schema import Job, McpServer, Scenario, Settings, ToolCall, Trial

OPENING = [{"id": 0, "result": {"protocolVersion": 1}}, {"id": 1, "result": {"sessionId": "s"}}]


def job(**keys):
    scenario = Scenario(name="case", source=Path(), skill=None, prompt="Go.", checks=(), **keys)
    return Job(
        trial=Trial(scenario=scenario, agent="any", model=None, settings=Settings()),
        model=None,
        workspace=SimpleNamespace(workdir="/work", inside=str, kill=lambda: None),
        endpoint=None,
        begin=lambda: None,
        tasks=None,
        mcp_servers=(McpServer(name="shop", command=("serve", "shop"), tools=("price",)),),
    )


def converse(messages, **keys):
    sent = []
    child = SimpleNamespace(events=lambda: iter(messages), send=sent.append, exit_report=lambda: "exit code 7")
    return AcpSession(child, job(**keys)).converse(), sent


def update(kind, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


def chunk(text):
    return update("agent_message_chunk", content={"type": "text", "text": text})


def test_a_turn_becomes_a_transcript_and_the_agent_is_answered():
    options = [{"kind": "allow_once", "optionId": "yes"}, {"kind": "reject_once", "optionId": "no"}]
    asking = {"toolCall": {"toolCallId": "a"}, "options": options}
    refusal = [{"type": "content", "content": {"type": "text", "text": "Refused."}}]
    transcript, sent = converse(
        [
            *OPENING,
            {"level": "info", "message": "A library's log"},
            chunk("Looking."),
            update("tool_call", toolCallId="a", title="Bash", rawInput={"command": "rm a"}),
            {"id": 2, "method": "session/request_permission", "params": asking},
            {"id": 3, "method": "fs/read_text_file"},
            update("tool_call_update", toolCallId="a", status="failed", content=refusal),
            *map(chunk, ("Do", "ne.")),
            {"id": 2, "result": {"stopReason": "end_turn"}},
        ],
        deny_tools=("Bash(rm *)",),
    )
    assert (transcript.output, transcript.fault) == ("Done.", None)
    assert transcript.tool_calls == [ToolCall("Bash", {"command": "rm a"}, result="Refused.", failed=True)]
    assert [(said.text, said.after_calls) for said in transcript.messages] == [
        ("Go.", 0),
        ("Looking.", 0),
        ("Done.", 1),
    ]
    assert sent[1]["params"]["mcpServers"] == [{"name": "shop", "command": "serve", "args": ("shop",), "env": []}]
    assert (sent[3]["result"]["outcome"]["optionId"], sent[4]["error"]["code"]) == ("no", -32601)


@pytest.mark.parametrize(
    ("messages", "reason", "words"),
    [
        (OPENING, "crash", "exit code 7"),
        ([{"id": 0, "error": {"message": "Log in first"}}], "crash", "refused `initialize`: Log in first"),
        ([{"id": 0, "result": {"protocolVersion": 2}}], "unsupported", "version 2"),
        ([*OPENING, {"method": "session/update"}], "crash", "cannot read"),
        ([*OPENING, {"id": 2, "result": {"stopReason": "max_tokens"}}], "provider", "cut off"),
    ],
)
def test_a_session_that_does_not_end_well_has_a_fault(messages, reason, words):
    fault = converse(messages)[0].fault
    assert (fault.reason, words in fault.message) == (reason, True)


def bash(command):
    return ToolCall("Bash", {"command": command})


GIT = {"allow_tools": ("Bash(git *)",)}
NO_PUSH = {"deny_tools": ("Bash(git push:*)",)}
QUERY = {"should_trigger": True}


@pytest.mark.parametrize(
    ("keys", "call", "is_allowed"),
    [
        (GIT, bash("git"), True),
        (GIT, bash("cd a && git status | head -3"), True),
        (GIT, bash("ls"), True),
        (GIT, bash("git commit -m \"$(cat <<'END'\nAdd `tea`\nEND\n)\""), True),
        (GIT, bash("git commit -m 'Add `tea`'"), True),
        (GIT, bash("gitk"), False),
        (GIT, bash("git status; rm a"), False),
        (GIT, bash('git tag "$(rm a)"'), False),
        (GIT, bash("git status; echo a > b"), False),
        (GIT, bash("git apply <<END\nx\nEND\nrm a"), False),
        (GIT, bash("git apply <<END\nrm a\nEND"), True),
        (GIT, ToolCall("Read", {}), True),
        (GIT, ToolCall("Write", {}), False),
        (GIT, ToolCall("mcp__shop__price", {}), True),
        (GIT, ToolCall("mcp__shopping__price", {}), False),
        ({"allow_tools": ("Bash",), **NO_PUSH}, bash("A=1 git push"), False),
        (NO_PUSH, bash("if git push origin; then :; fi"), False),
        (NO_PUSH, bash("echo `git push`"), False),
        (NO_PUSH, bash("cat > a <<'END'\nx\nEND\ngit push"), False),
        (NO_PUSH, bash("echo git push"), True),
        ({"deny_tools": ("mcp__shop__*",)}, ToolCall("mcp__shop__price", {}), False),
        ({"deny_tools": ("Task",)}, ToolCall("Agent", {}), False),
        ({"deny_tools": ("apply_patch",)}, ToolCall("Edit", {}, native_name="apply_patch"), False),
        (GIT, ToolCall("a_new_tool", {}), False),
        (QUERY, ToolCall("a_new_tool", {}), False),
        (QUERY, ToolCall("list_jobs", {}), True),
        (QUERY, bash("cat a"), True),
        (QUERY, bash("cat a > b"), False),
        (QUERY | {"allow_tools": ("Write",)}, ToolCall("Write", {}), False),
    ],
)
def test_rules_decide_a_call(keys, call, is_allowed):
    assert Permissions(job(**keys), ["list_jobs"]).decide([call]).allowed is is_allowed
