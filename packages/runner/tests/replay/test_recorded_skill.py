"""What counts as an edit of a recorded skill, and what a control is given."""

from types import SimpleNamespace

import pytest

from skillprobe_runner.inputs import skill_files
from skillprobe_runner.replay import RecordedSkill, SkillStore, marks_of
from skillprobe_sandbox import Redactor
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Plugin


@pytest.fixture
def recorded(project):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit", "version": "1.0.0"}')
    project.write("kit/run.sh", "#!/bin/sh\necho one\n")
    plugins = (Plugin(project.root / "kit", "kit"),)
    scenario = Scenario(
        name="case", skill=None, source=project.root / "a.yaml", prompt="Go.", checks=(), plugins=plugins
    )
    files = skill_files(scenario)
    kept, ignored = SkillStore(project).save(files, marks_of(files), set(), Redactor({}))
    cassette = SimpleNamespace(cassette_version=2, skill=kept, skill_ignored=ignored)
    return lambda: RecordedSkill(project, scenario, cassette, project.root / "cassette.yaml")


def test_a_plugins_new_version_number_is_no_edit(project, recorded):
    project.write("kit/.claude-plugin/plugin.json", '{"name": "kit", "version": "1.0.1"}')
    assert not recorded().is_edited
    project.write("kit/run.sh", "#!/bin/sh\necho two\n")
    assert recorded().is_edited


def test_a_control_has_the_recorded_files_and_todays_empty_folders(project, recorded):
    project.write("kit/run.sh", "#!/bin/sh\necho two\n")
    (project.root / "kit/out").mkdir()
    with recorded().control() as control:
        folder = control.plugins[0].path
        assert ((folder / "run.sh").read_text(), (folder / "out").is_dir()) == ("#!/bin/sh\necho one\n", True)
