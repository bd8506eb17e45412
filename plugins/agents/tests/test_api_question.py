import pytest

from skillprobe_agents.api import _question
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Skill


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [("/notes", "Follow your instructions."), ("/jot one\ntwo\n", "one\ntwo"), ("see /notes", "see /notes")],
)
def test_a_command_gives_its_arguments_and_the_scenarios_system_prompt_comes_last(tmp_path, prompt, sent):
    (tmp_path / "SKILL.md").write_bytes(b"\xef\xbb\xbf---\r\nname: jot\r\ndescription: d\r\n---\r\nBody.\r\n")
    skill = Skill(tmp_path, "notes")
    scenario = Scenario(name="a", source=tmp_path, skill=skill, prompt=prompt, checks=(), system_prompt="Be kind.")
    question = _question(scenario, {})
    assert (question.system, question.user) == ("Body.\n\nBe kind.", sent)
