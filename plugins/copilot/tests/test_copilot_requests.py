import json

import pytest

from skillprobe_copilot.adapter import Copilot
from skillprobe_gateway import APIS
from skillprobe_gateway.exchange import HttpRequest
from skillprobe_schema import InputPart, Skill

MADE_UP = "2e0f3a3d-9b72-403d-9663-bb82369d3c40"
READING = {"name": "read_bash", "arguments": '{"shellId":"0"}'}
BODIES = {
    "openai": {
        "messages": [
            {"role": "assistant", "tool_calls": [{"id": "call_1", "function": READING}]},
            {"role": "tool", "tool_call_id": "call_1", "content": "real"},
            {"role": "assistant", "tool_calls": [{"id": MADE_UP, "function": READING}]},
            {"role": "tool", "tool_call_id": MADE_UP, "content": "late", "__copilotMessageSource": {}},
        ]
    },
    "openai-responses": {
        "input": [
            {"type": "function_call", "call_id": "call_1", **READING},
            {"type": "function_call_output", "call_id": "call_1", "output": "real"},
            {"type": "function_call", "call_id": MADE_UP, **READING},
            {"type": "function_call_output", "call_id": MADE_UP, "output": "late"},
        ]
    },
}


@pytest.mark.parametrize("api", BODIES)
def test_a_call_that_copilot_made_up_is_a_notice(api):
    read = Copilot().read_request({}, json.dumps({"model": "m", **BODIES[api]}).encode())
    heard = APIS[api].parse(HttpRequest("/", *read)).heard
    assert [kept for part in heard for kept in Copilot().without_own_words(part)] == [
        InputPart(kind="result", id="call_1", text="real"),
        InputPart(kind="notice", id="shell-0", text="late"),
    ]


@pytest.mark.parametrize(
    ("kind", "one", "other", "are_alike"),
    [
        ("text", "<current_datetime>2026-01-01</current_datetime>\n\nHi", "Hi", True),
        ("result", "/w/b.py:2\n/w/b.py:1\n/w/a.py:3", "/w/a.py:3\n/w/b.py:2\n/w/b.py:1", True),
        ("result", "b\na", "a\nb", False),
        ("result", "<shellId: 0 completed with exit code 0>", "<shellId: 1 completed with exit code 0>", True),
        ("result", "<shellId: 0 completed with exit code 0>", "<shellId: 0 completed with exit code 1>", False),
    ],
)
def test_what_differs_by_chance_is_left_out_of_a_recording(kind, one, other, are_alike):
    first, second = (Copilot().without_own_words(InputPart(kind=kind, text=text)) for text in (one, other))
    assert (first == second) is are_alike


@pytest.mark.parametrize(("name", "shown"), [("My Notes", "whole"), ("pdf", "dropped"), ("pd", "unlisted")])
def test_the_listing_says_how_much_was_shown(tmp_path, name, shown):
    (tmp_path / "SKILL.md").write_text(f"---\nname: {name}\ndescription: Does things.\n---\nText.\n")
    request = (
        "<available_skills>\n<skill>\n  <name>My-Notes</name>\n  <description>Does things.</description>\n</skill>\n"
        "Additional skills available (invoke by name): docx, pdf\n</available_skills>"
    )
    assert Copilot().listing(Skill(tmp_path, "folder"), request) == shown
