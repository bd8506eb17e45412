"""What counts as an edit of a recorded skill, and what a control is given."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from skillprobe_runner.inputs import skill_files
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.replay import RecordedSkill, SkillStore, marks_of, unrecorded_names
from skillprobe_runner.trial.staging import install_copy
from skillprobe_sandbox import Redactor
from skillprobe_schema.storage import digest

MANIFEST = "kit/.claude-plugin/plugin.json"


def record(project, **keys):
    """The cassette, and a function that gives the recorded skill as it compares with the project by then."""
    project.scenario(**keys)
    [trial] = load_suite([], {}, Project(project.root), Registry()).trials
    files = skill_files(trial.scenario)
    kept, ignored = SkillStore(project).save(
        files, marks_of(files), unrecorded_names(trial.scenario, files), Redactor({})
    )
    cassette = SimpleNamespace(
        cassette_version=2, skill=kept, skill_ignored=ignored, requires=trial.scenario.requires, image=""
    )
    return cassette, lambda: RecordedSkill(project, trial.scenario, cassette, project.root / "cassette.yaml")


def test_a_plugins_new_version_number_is_no_edit(project):
    project.write(MANIFEST, '{"name": "kit", "version": "1.0.0"}')
    _, recorded = record(project, plugin="kit")
    project.write(MANIFEST, '{"name": "kit", "version": "1.0.1"}')
    assert not recorded().is_edited
    project.write("kit/run.sh", "#!/bin/sh\n")
    assert recorded().is_edited


@pytest.mark.parametrize("name", ["node_modules/left/pad.js", ".env"])
@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_dependency_or_setting_is_part_of_the_skill_only_if_git_tracks_it(project, name, is_tracked):
    project.skill()
    project.write(f"skills/notes/{name}", "as recorded")
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    subprocess.run(["git", "add", "." if is_tracked else "skills/notes/SKILL.md"], cwd=project.root, check=True)
    _, recorded = record(project)
    assert not recorded().is_edited
    assert not any(b"as recorded" in path.read_bytes() for path in (project.root / "cassettes/skill.files").iterdir())
    project.write(f"skills/notes/{name}", "edited")
    assert recorded().is_edited == is_tracked


def test_a_control_has_the_recorded_link_targets_and_todays_empty_folders(project):
    project.skill()
    script = '#!/bin/sh\necho {}\ncat "$(dirname "$(readlink -f "$0")")/beside.txt"\n'
    project.write("tools/run.sh", script.format("one"))
    project.write("tools/beside.txt", "old")
    (project.root / "skills/notes/run.sh").symlink_to("../../tools/run.sh")
    _, recorded = record(project)
    project.write("tools/run.sh", script.format("two"))
    project.write("tools/beside.txt", "new")
    (project.root / "skills/notes/out").mkdir()
    assert recorded().why_no_control is None
    with recorded().control() as control:
        install_copy(control.skill.path, installed := project.home / "notes", control)
    assert subprocess.check_output([installed / "run.sh"]) == b"one\nold"
    assert (installed / "out").is_dir()


@pytest.mark.parametrize("name", ["../../x", "a\0b", "SKILL.md/x"])
def test_a_list_of_files_that_cannot_be_written_gives_no_control(project, name):
    cassette, recorded = record(project)
    marks = json.loads((project.root / "cassettes/skill.files" / cassette.skill).read_text())
    data = json.dumps(marks | {f"skill/notes/{name}": marks["skill/notes/SKILL.md"]}).encode()
    cassette.skill = project.write(f"cassettes/skill.files/{digest(data)}", data).name
    assert "damaged" in recorded().why_no_control
