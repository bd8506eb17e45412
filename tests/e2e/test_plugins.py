"""The example plugin, built and installed as a user would, and plugins that misbehave."""

import json
import re
import subprocess
import sys
import zipfile

import jsonschema
import pytest

from support.project import REPOSITORY

EXAMPLE = REPOSITORY / "plugins/example"
GUIDE = (REPOSITORY / "docs/plugins.md").read_text(encoding="utf-8")
FAULTY = """
from skillprobe_schema import Check, Sink, hookimpl

class Raises(Check, frozen=True):
    type = "raises"
    def evaluate(self, context):
        return 1 / 0

class Vague(Check, frozen=True):
    type = "vague"
    def evaluate(self, context):
        return "yes"

class Broken(Sink):
    def trial_finished(self, trial, result):
        raise OSError("disk full")

@hookimpl
def skillprobe_checks():
    return [Raises, Vague]

@hookimpl
def skillprobe_sinks():
    return [Broken()]
"""


@pytest.fixture(scope="module")
def example_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    build = "import sys, hatchling.build; hatchling.build.build_wheel(sys.argv[1])"
    subprocess.run([sys.executable, "-c", build, folder], cwd=EXAMPLE, env={"HOME": str(folder)}, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return str(folder / "site")


def install_faulty(project, source):
    project.write("site/faulty.py", source)
    project.write("site/faulty-1.dist-info/METADATA", "Name: faulty\nVersion: 1\n")
    project.write("site/faulty-1.dist-info/entry_points.txt", "[skillprobe]\nfaulty = faulty\n")
    project.env["PYTHONPATH"] = str(project.root / "site")


def test_the_example_judges_trials_and_logs_them(project, example_site):
    project.scenario({"max_words": 3}, name="brief", script=["one two three"])
    project.scenario({"max_words": {"limit": 2}}, name="wordy", script=["one two three"])
    assert "unknown assertion `max_words`" in project.cli("validate").text

    outcome = project.scripted("--trial-log", "trials.jsonl", env={"PYTHONPATH": example_site})

    assert (outcome.code, outcome.statuses) == (1, {"brief": "pass", "wordy": "fail"})
    assert outcome.trials[1]["checks"][0]["message"] == "expected: at most 2 words; found: 3 words"
    rows = map(json.loads, (project.root / "trials.jsonl").read_text().splitlines())
    assert {row["scenario"]: row["status"] for row in rows} == outcome.statuses


def test_the_examples_option_is_a_config_key_whose_path_starts_at_the_config(project, example_site):
    project.scenario(script=["ok"])
    project.write("skillprobe.config.json", '{"trial_log": "configured.jsonl"}')
    assert "unknown key `trial_log`" in project.cli("validate").text
    project.env["PYTHONPATH"] = example_site
    assert project.scripted(cwd=project.root / "skills").code == 0
    assert json.loads((project.root / "configured.jsonl").read_text())["status"] == "pass"


def test_the_example_is_validated_and_described_like_a_built_in(project, example_site):
    project.env["PYTHONPATH"] = example_site
    schema = jsonschema.Draft202012Validator(project.cli("schema").report)
    assert schema.is_valid({"prompt": "hi", "assert": [{"max_words": 3}]})
    assert not schema.is_valid({"prompt": "hi", "assert": [{"max_words": "few"}]})
    project.scenario({"max_words": 0})
    assert "case.yaml:7: error: `max_words`: the limit must be at least 1" in project.cli("validate").text


def test_a_broken_check_is_an_error_and_a_broken_sink_changes_no_verdict(project):
    install_faulty(project, FAULTY)
    project.scenario("raises", "vague", name="broken", script=["ok"])
    project.scenario(name="sound", script=["ok"])

    outcome = project.scripted("--allow-errors", 1)

    assert (outcome.code, outcome.statuses) == (0, {"broken": "error", "sound": "pass"})
    assert outcome.trials[0]["reason"] == "check_crashed"
    raised, vague = (check["message"] for check in outcome.trials[0]["checks"])
    assert "the plugin `faulty` raised ZeroDivisionError" in raised
    assert "must return a Verdict" in vague
    assert any("the plugin `faulty`" in text and "disk full" in text for text in outcome.report["warnings"])


@pytest.mark.parametrize(
    "source",
    [
        "import not_installed",
        "raise SystemExit(0)",
        FAULTY.replace("skillprobe_checks", "skillprobe_cheks"),
        FAULTY.replace('"vague"', '"file_exists"'),
        FAULTY.replace("[Raises, Vague]", "[Raises()]"),
        FAULTY.replace('"vague"', '"vague"\n    limit: "Undefined" = 1'),
    ],
    ids=["import", "exit", "misspelt-hook", "taken-name", "not-a-class", "bad-field"],
)
def test_a_plugin_that_cannot_load_is_named(project, source):
    install_faulty(project, source)
    project.scenario()
    outcome = project.cli("validate")
    assert outcome.code == 2
    assert "`faulty`" in outcome.text


def test_the_guide_shows_the_example_as_it_is():
    shown = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))
    files = [EXAMPLE / "pyproject.toml", *EXAMPLE.glob("src/**/*.py")]
    assert shown == {file.relative_to(EXAMPLE).as_posix(): file.read_text() for file in files}
    imported = set(re.findall(r"(?:from|import) (skillprobe_(?!example)[\w.]+)", "".join(shown.values())))
    assert imported == {"skillprobe_schema"}
