"""What makes up "the skill", and what a cassette of each version takes the model to be given."""

import json

import pytest

from skillprobe_runner.inputs.labels import changed_inputs
from skillprobe_runner.inputs.shown import shown_to_model
from skillprobe_runner.inputs.skill import skill_files, skill_roots
from skillprobe_runner.plan.suite import load_suite
from skillprobe_runner.project.config import Project
from skillprobe_runner.project.registry import Registry
from skillprobe_schema import InputError
from skillprobe_schema.storage import digest

SKILL = "---\nname: {}\ndescription: Does things.\n---\nDo it.\n"


def trial_of(project, **keys):
    project.scenario(**keys)
    [trial] = load_suite([], {}, Project(project.root), Registry()).trials
    return trial


def write_plugin(project, **manifest):
    project.write("kit/.claude-plugin/plugin.json", json.dumps({"name": "tools", "version": "1.0.0"} | manifest))
    project.write("kit/skills/inner/SKILL.md", SKILL.format("inner"))


def test_the_skill_is_its_folder_its_rivals_its_plugin_and_what_it_depends_on(project):
    write_plugin(project)
    project.write("skills/rival/SKILL.md", SKILL.format("rival"))
    for name in ("lib/real.sh", "src/cli/a.py", "src/cli/deep/b.py", "src/cli/notes.txt", "app/[id]/page.tsx"):
        project.write(name, name)
    (project.root / "lib/real.sh").chmod(0o755)
    project.write("skills/notes/SKILL.md", SKILL.format("notes"))
    (project.root / "skills/notes/run.sh").symlink_to("../../lib/real.sh")
    depends_on = ["src/cli/**/*.{py,sh}", "lib/real.sh", "app/[id]"]
    scenario = trial_of(project, rivals=["skills/rival"], plugin="kit", depends_on=depends_on).scenario

    assert {name: path.relative_to(project.root).as_posix() for name, path in skill_roots(scenario).items()} == {
        "skill/notes": "skills/notes",
        "skill/rival": "skills/rival",
        "plugin/tools": "kit",
        "depends_on/src/cli": "src/cli",
        "depends_on/lib/real.sh": "lib/real.sh",
        "linked/lib": "lib",  # A linked script may need the files beside it.
        "depends_on/app/[id]": "app/[id]",
    }
    files = skill_files(scenario)
    assert set(files) == {
        *("skill/notes/SKILL.md", "skill/notes/run.sh", "skill/rival/SKILL.md"),
        *("plugin/tools/.claude-plugin/plugin.json", "plugin/tools/skills/inner/SKILL.md"),
        *("depends_on/src/cli/a.py", "depends_on/src/cli/deep/b.py"),
        *("depends_on/lib/real.sh", "linked/lib/real.sh", "depends_on/app/[id]/page.tsx"),
    }
    linked = files["skill/notes/run.sh"]
    assert (linked.path, linked.digest) == ((project.root / "lib/real.sh").resolve(), digest(b"lib/real.sh"))
    assert (linked.executable, linked.root) == (True, "skill/notes")


@pytest.mark.parametrize("typed", ["src/nowhere", "src/*.nothing"])
def test_depending_on_what_is_not_there_is_an_error(project, typed):
    project.write("src/a.py", "")
    with pytest.raises(InputError, match="names no file or folder"):
        trial_of(project, depends_on=[typed])


@pytest.mark.parametrize(("version", "changes"), [(1, 3), (2, 0)])
def test_a_release_number_and_line_endings_are_no_input_from_version_2(project, version, changes):
    write_plugin(project)
    project.write("data/a.txt", "one\ntwo\n")
    trial = trial_of(project, plugin="kit", fixture={"copy": ["data"]})
    then = shown_to_model(trial, ["notes"], version)
    write_plugin(project, version="1.0.1")
    project.write("kit/.claude-plugin/marketplace.json", "{}")
    (project.root / "data/a.txt").write_bytes(b"one\r\ntwo\r\n")
    assert len(list(changed_inputs(then, shown_to_model(trial, ["notes"], version)))) == changes


def test_a_change_is_told_by_its_kind(project):
    write_plugin(project)
    project.write("data/a.sh", "true")
    keys = {"plugin": "kit", "fixture": {"copy": ["data"]}}
    then = shown_to_model(trial_of(project, turns=["More."], **keys), [], 2)
    write_plugin(project, description="New.")
    (project.root / "data/a.sh").chmod(0o755)
    project.write("skills/notes/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    now = shown_to_model(trial_of(project, prompt="Other.", turns=["Less."], network=False, **keys), [], 2)
    kinds = [change.kind for change in changed_inputs(then, now)]
    assert kinds == ["prompt", "turn", "fixture_file", "description", "plugin_file", None]
