import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from skillprobe_agents.codex.conversation import Conversation
from skillprobe_schema.scenario import Scenario

PATCH = "*** Begin Patch\n*** Update File: a b.txt\n@@\n-x\n+y\n*** Add File: c\n+z\n*** End Patch"
FAILURE = "apply_patch verification failed: Failed to read file to update"


def calls_after(method, *notes):
    child, job = Mock(), Mock()
    child.events.return_value = [{"method": method, "params": note} for note in notes]
    job.trial.scenario = Scenario(name="", source=Path(), skill=None, prompt="", checks=())
    transcript = Conversation(child, job).converse()
    assert transcript.fault.message.startswith("Codex ended"), "every event must be readable"
    return transcript.tool_calls


def test_what_is_typed_into_a_running_command_is_a_command():
    [call] = calls_after("item/commandExecution/terminalInteraction", {"stdin": ""}, {"stdin": "rm a\n"})
    assert (call.name, call.input, call.native_name) == ("Bash", {"command": "rm a\n"}, "write_stdin")


@pytest.mark.parametrize(
    ("call", "failure"),
    [
        ({"input": PATCH}, FAILURE),
        ({"input": f"await tools.apply_patch({json.dumps(PATCH)})"}, [{"text": "Script failed"}, {"text": FAILURE}]),
        ({"arguments": json.dumps({"cmd": f"apply_patch <<'END'\n{PATCH}\nEND"})}, FAILURE),
    ],
)
def test_a_patch_that_does_not_apply_is_still_a_call(call, failure):
    items = [{"type": "message"}, call | {"call_id": "1"}, {"call_id": "1", "output": "Success."}]
    items += [call | {"call_id": "2"}, {"call_id": "2", "output": failure}]
    calls = calls_after("rawResponseItem/completed", *({"item": item} for item in items))
    assert [(made.name, made.input["file_path"]) for made in calls] == [("Edit", "a b.txt"), ("Write", "c")]
    assert all(made.failed and made.result == FAILURE for made in calls)
