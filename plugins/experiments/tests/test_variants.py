import pytest

from skillprobe_experiments.variants import WithoutSkill
from skillprobe_runner.checks.calls import ToolNotUsed
from skillprobe_schema import Settings, Trial
from skillprobe_schema.scenario import Fixture, Scenario
from skillprobe_schema.skills import Plugin, Skill


def without(folder, **keys):
    (folder / "SKILL.md").write_text("---\ndescription: Keeps notes.\n---\n")
    keys = {"skill": Skill(folder, "notes"), "prompt": "Hello", **keys}
    scenario = Scenario(name="case", source=folder / "case.yaml", checks=(ToolNotUsed(name="Write"),), **keys)
    [arm] = WithoutSkill().beside(Trial(scenario=scenario, agent="claude", model=None, settings=Settings()))
    return arm.scenario


@pytest.mark.parametrize(
    ("file_format", "kept"), [("skillprobe", ["ws:in.txt"]), ("evals-json", ["ws:in.txt", "ws:references/a.md"])]
)
def test_inputs_stay_when_the_skill_goes(tmp_path, file_format, kept):
    copies = tuple((tmp_path / name, f"ws:{name}") for name in ("", "SKILL.md", "in.txt", "references/a.md"))
    arm = without(tmp_path, format=file_format, fixture=Fixture(copies))
    assert [to for _, to in arm.fixture.copies] == kept


def test_a_plugins_command_is_put_in_words(tmp_path):
    arm = without(tmp_path, skill=None, plugins=(Plugin(tmp_path, "kit"),), prompt="/kit:tidy-up docs")
    assert (arm.prompt, arm.plugins) == ("tidy up: docs", ())
