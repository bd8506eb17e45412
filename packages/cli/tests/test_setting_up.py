"""`init` and `install-skill`, as far as they go without an agent."""

import json
import re

import pytest

from skillprobe_cli.bundled import bundled_files
from skillprobe_runner.project.registry import Registry
from skillprobe_schema.storage import digest


@pytest.fixture
def project(project):
    del project.env["SKILLPROBE_CLAUDE_BIN"]
    return project


def test_init_overwrites_nothing(project):
    mine = project.write("scenarios/example.yaml", "mine")
    (project.root / "scenarios/example-trap.yaml").symlink_to(project.tmp / "absent")
    outcome = project.cli("init")
    assert (outcome.code, mine.read_text(), list(project.tmp.iterdir())) == (0, "mine", [])
    assert "kept  scenarios/example.yaml" in outcome.out
    assert "made  skillprobe.config.json" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "scenarios is in the way"), (["--skill", "skills"], "inside it: notes"), (["--skill", "no"], "Tried")],
)
def test_init_refuses_before_it_writes(project, arguments, said):
    project.skill()
    project.write("scenarios", "a file")
    outcome = project.cli("init", *arguments)
    assert (outcome.code, said in outcome.err) == (2, True)
    assert not (project.root / "skillprobe.config.json").exists()


def test_install_skill_goes_where_claude_code_looks(project):
    project.cli("install-skill")
    project.cli("install-skill", env={"CLAUDE_CONFIG_DIR": str(project.tmp)})
    project.cli("install-skill", "--project")
    for config in (project.home / ".claude", project.tmp, project.root / ".claude"):
        for name, text in bundled_files("skillprobe").items():
            assert (config / "skills/skillprobe" / name).read_text() == text


def test_install_skill_replaces_an_older_copy_but_not_an_edited_one(project):
    receipt = json.dumps({"version": 1, "files": {"SKILL.md": digest("older\n")}})
    project.write(".claude/skills/skillprobe/.installed.json", receipt)
    file = project.write(".claude/skills/skillprobe/SKILL.md", "older\r\n")
    assert project.cli("install-skill", "--project").code == 0
    current = file.read_text()
    file.write_text(f"{current}My rule.")
    refused = project.cli("install-skill", "--project")
    assert (refused.code, "--force" in refused.err, file.read_text()) == (2, True, f"{current}My rule.")
    assert project.cli("install-skill", "--project", "--force").code == 0
    assert file.read_text() == current == bundled_files("skillprobe")["SKILL.md"]


def test_the_skills_reference_has_every_check_and_a_valid_example(project):
    reference, registry = bundled_files("skillprobe")["reference.md"], Registry()
    own = [name for name, plugin in registry.plugin_of_check.items() if plugin == "builtins"]
    assert own
    assert [name for name in own if f"`{name}`" not in reference] == []
    project.skill(name="totals")
    project.write("scenarios/case.yaml", re.search(r"```yaml\n(.*?)```", reference, re.DOTALL)[1])
    assert project.cli("validate").out == "1 scenario loaded, 0 errors, 0 warnings\n"
