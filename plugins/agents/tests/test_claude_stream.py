from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings

from skillprobe_agents.claude.stream import UNREADABLE, StreamReader
from skillprobe_gateway.tasks import Tasks
from skillprobe_schema.evidence import ToolCall, Transcript, Usage
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from support.fuzzing import damaged

SCENARIO = Scenario(name="s", source=Path("s.yaml"), skill=None, prompt="/notes go", checks=())
CALL = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "ls"}}
RESULT = {"type": "tool_result", "tool_use_id": "t1", "content": [{"type": "text", "text": "a.txt"}]}
BILL = {"inputTokens": 5, "outputTokens": 2, "cacheReadInputTokens": 10, "costUSD": 0.5, "costBasis": "list"}
EVENTS = [
    {"type": "system", "subtype": "init", "model": "m", "skills": [], "mcp_servers": [{"name": "x", "status": "ok"}]},
    {"type": "system", "subtype": "session_state_changed", "state": "running"},
    {"type": "user", "isReplay": True, "message": {"content": "<command-name>/notes</command-name>"}},
    {"type": "assistant", "parent_tool_use_id": None, "message": {"id": "1", "content": [CALL]}},
    {"type": "system", "subtype": "task_started", "task_id": "b1", "tool_use_id": "t1"},
    {"type": "system", "subtype": "background_tasks_changed", "tasks": [{"description": "ls"}]},
    {"type": "user", "message": {"content": [RESULT]}, "tool_result_meta": [{"id": "t1", "permission_decision": {}}]},
    {"type": "a kind from a later version"},
    {"type": "assistant", "message": {"id": "2", "content": [{"type": "text", "text": "done"}]}},
    {"type": "result", "subtype": "success", "result": "done", "modelUsage": {"m": BILL}, "permission_denials": []},
    {"type": "system", "subtype": "session_state_changed", "state": "idle"},
]


def transcript_of(events):
    reader = StreamReader(SCENARIO, Tasks())
    for event in (event for event in events if isinstance(event, dict)):
        try:
            reader.read(event)
        except UNREADABLE as error:
            reader.fail(Fault("crash", repr(error)))
    return reader.finish(lambda: "exit code 1")


def test_a_whole_stream_gives_the_transcript():
    transcript = transcript_of(EVENTS)
    assert (transcript.fault, transcript.output, transcript.turns) == (None, "done", 2)
    assert transcript.tool_calls == [ToolCall("Bash", {"command": "ls"}, result="a.txt")]
    assert (transcript.skills_used, transcript.usage) == (["notes"], Usage(15, 2, 10, 0, 0.5))


def test_a_stream_that_ends_early_is_a_crash_with_no_response():
    for end in range(len(EVENTS)):
        transcript = transcript_of(EVENTS[:end])
        assert (transcript.fault.reason, transcript.output) == ("crash", "")


@pytest.mark.parametrize(
    ("status", "reason"), [(401, "auth"), (429, "rate_limit"), (529, "provider"), ([], "provider")]
)
def test_an_error_envelope_is_never_the_response(status, reason):
    error = {**EVENTS[-2], "is_error": True, "terminal_reason": "api_error", "api_error_status": status}
    transcript = transcript_of([*EVENTS[:-2], error, *EVENTS[-2:]])
    assert (transcript.fault.reason, transcript.output) == (reason, "")


@settings(max_examples=300)
@given(damaged(EVENTS))
def test_a_damaged_stream_gives_a_transcript_that_can_be_stored(events):
    transcript = transcript_of(events)
    assert msgspec.json.decode(msgspec.json.encode(transcript), type=Transcript) == transcript
    assert not (transcript.fault and transcript.output)
