"""The pytest plugin, in a user's project."""

import re
import subprocess
import sys

from support.project import REPOSITORY


def pytest_in(project, *arguments):
    argv = [sys.executable, "-m", "pytest", "-rA", *arguments]
    return subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True, check=False)


def test_it_is_inactive_until_asked_for(project):
    project.scenario(script=["ok"])
    project.write("test_it.py", "import sys\ndef test_it(): assert 'skillprobe_schema' not in sys.modules")
    assert " 1 passed in " in pytest_in(project).stdout


def test_files_and_the_documented_fixture_run_under_xdist_with_errors_apart(project):
    project.scenario(name="good", script=["ok"])
    project.scenario(name="wrong", script=["no"])
    project.scenario(name="unloaded", prompt="/absent", script=["ok"])
    project.scenario(name="unscripted")
    example = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs" / "pytest.md").read_text(), re.DOTALL)[1]
    unmeasured = "def test_lost(skillprobe): skillprobe.run(skill='skills/notes', prompt='/absent', script=['ok'])"
    project.write("test_notes.py", f"{example}\n{unmeasured}\n")
    ran = pytest_in(project, "--skillprobe", "--skillprobe-args=--mode scripted", "-n", "2")
    assert re.search(r"1 failed, 2 passed, 1 skipped, 2 errors in", ran.stdout), ran.stdout
    assert "expected: the response contains `ok`" in ran.stdout
    assert "ERROR scenarios/unloaded.yaml::unloaded" in ran.stdout


def test_bad_input_is_a_collection_or_usage_error(project):
    project.scenario(promt="x")
    assert "unknown key `promt`" in pytest_in(project, "--skillprobe").stdout
    misused = pytest_in(project, "--skillprobe", "--skillprobe-args=--mode scriptd")
    assert "Did you mean `scripted`?" in misused.stdout + misused.stderr


def test_it_takes_a_plugins_flag_that_shapes_a_trial_but_not_one_that_gates(project):
    project.scenario(script=["ok"])
    taken = pytest_in(project, "--skillprobe", "--skillprobe-args=--mode scripted --show-descriptions")
    assert " 1 passed in " in taken.stdout
    assert "No such option" in pytest_in(project, "--skillprobe", "--skillprobe-args=--baseline none").stdout


def test_the_projects_own_checks_and_defaults_apply_and_such_a_run_can_be_regraded(project):
    project.skill()
    example = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs" / "plugins.md").read_text(), re.DOTALL)[1]
    project.write("checks.py", example)
    project.write("skillprobe.config.json", '{"plugins": ["checks.py"], "defaults": {"skill": "skills/notes"}}')
    project.write("scenarios/defaults.yaml", "assert: {max_lines: 1}\nscript: [ok]")
    project.write("scenarios/a.yaml", "each: [{prompt: one}, {prompt: two}]")
    project.write("test_it.py", "def test_it(skillprobe): skillprobe.run(prompt='hi', script=['ok'])")
    assert " 3 passed in " in pytest_in(project, "--skillprobe", "--skillprobe-args=--mode scripted --agent api").stdout
    assert "2 passed, 0 failed, 1 not measured" in project.cli("report", "--regrade").out
    project.write("scenarios/defaults.yaml", "timout: 1")
    assert "defaults.yaml:1" in pytest_in(project, "--skillprobe", "scenarios/a.yaml").stdout
