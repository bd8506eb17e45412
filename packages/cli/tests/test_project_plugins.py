"""The config's `plugins`: Python files in the project."""

import json
import re

import pytest

from skillprobe_runner.project.registry import Registry
from skillprobe_schema import InputError
from support.project import REPOSITORY

DOCUMENTED = re.search(r"```python\n(.*?)```", (REPOSITORY / "docs/plugins.md").read_text("utf-8"), re.DOTALL)[1]
WITH_HOOKS = """
from typing import Annotated
import click
from skillprobe_schema import Options, Sink, option
from house_words import WORD

print("loading")

class Mine(Options, frozen=True):
    house: Annotated[str, option("Whose style.", "NAME", scope="output")] = "none"

class Note(Sink):
    def __init__(self, house):
        self.house = house
    def run_finished(self, report):
        open("house.txt", "w").write(self.house)

def skillprobe_options():
    return [Mine]

def skillprobe_sinks(settings):
    return [Note(Mine.of(settings).house)]

def skillprobe_commands():
    return [click.Command("greet", callback=lambda: print(WORD), help="Say hello.")]
"""


def test_checks_options_and_commands_work_from_any_folder(project):
    project.skill()
    project.write("skillprobe.config.json", json.dumps({"plugins": ["checks.py", "ci/checks.py"], "house": "ours"}))
    project.write("checks.py", DOCUMENTED)
    project.write("ci/checks.py", WITH_HOOKS)
    project.write("ci/house_words.py", "WORD = 'hello'")
    each = "each: [{name: short, script: [a]}, {name: long, script: ['a\n\nb']}]"
    project.write("scenarios/a.yaml", f"skill: skills/notes\nprompt: hi\nassert: {{max_lines: 1}}\n{each}")
    ran = project.cli("run", "--agent=api", "--mode=scripted", "--json", "--house=theirs")
    assert {row["name"]: row["status"] for row in json.loads(ran.out)["scenarios"]} == {"short": "pass", "long": "fail"}
    assert (project.root / "house.txt").read_text() == "theirs"
    assert "max_lines" in Registry(start=project.root / "skills/notes").checks
    assert '"max_lines"' in project.cli("schema").out
    assert project.cli("greet").out == "hello\n"
    assert "Say hello." in project.cli("--help").out
    assert list(project.root.rglob("__pycache__")) == []


def test_a_file_in_a_package_imports_relatively(project):
    project.write("skillprobe.config.json", '{"plugins": "house_rules/plugin.py"}')
    project.write("house_rules/__init__.py", "")
    project.write("house_rules/lines.py", DOCUMENTED)
    project.write("house_rules/plugin.py", "from .lines import MaxLines\ndef skillprobe_checks(): return [MaxLines]")
    assert Registry(start=project.root).plugin_of_check["max_lines"] == "house_rules/plugin.py"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (None, r"config.json:2: error: `plugins`: `json.py` is not a .py file"),
        ("\ndef broken(:", r"^json.py:2: .*SyntaxError"),
        ("\n\nimport not_there", r"^json.py:3: .*No module named 'not_there'"),
        ("raise SystemExit(0)", r"^json.py:1: .*SystemExit"),
        ("def skillprobe_check(): pass", r"`json.py` cannot be loaded: unknown hook 'skillprobe_check'"),
        (DOCUMENTED.replace("max_lines", "file_exists"), r"`json.py` both define|`json.py` and"),
    ],
)
def test_a_faulty_file_is_named(project, code, said):
    project.write("skillprobe.config.json", '{"plugins":\n["json.py"]}')
    if code:
        project.write("json.py", code)
    with pytest.raises(InputError, match=said):
        Registry(start=project.root)
