import pytest

from skillprobe_agents.gemini.adapter import GeminiCli
from skillprobe_agents.gemini.calls import common_call, native_name
from skillprobe_agents.opencode.adapter import OpenCode
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.skills import Skill


@pytest.mark.parametrize("agent", [GeminiCli(), OpenCode()], ids=lambda agent: agent.name)
@pytest.mark.parametrize(
    ("call", "picked"),
    [
        (ToolCall("Skill", {"skill": "jotter"}), "notes"),
        (ToolCall("Skill", {"skill": "notes"}), None),
        (ToolCall("Skill", {"skill": "built-in"}), "built-in"),
        (ToolCall("Read", {"file_path": "/h/.agents/skills/notes/SKILL.md"}), "notes"),
        (ToolCall("Read", {"file_path": "../.agents/skills/notes/SKILL.md"}), "notes"),
        (ToolCall("Read", {"file_path": "skills/notes/SKILL.md"}), None),
    ],
)
def test_a_skill_is_picked_only_by_a_call_that_would_load_it(tmp_path, agent, call, picked):
    (tmp_path / "SKILL.md").write_text("---\nname: jotter\ndescription: Jots.\n---\nJot.\n")
    assert agent.skill_picked_by(call, {Skill(tmp_path, "notes"): "/h/.agents/skills/notes"}) == picked


def test_rules_and_checks_reach_geminis_subagents_and_todos():
    assert native_name("Task") == native_name("Agent") == "invoke_agent"
    assert common_call("write_todos", {"todos": []}).name == "TodoWrite"
