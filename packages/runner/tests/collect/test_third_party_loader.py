"""A loader claims its own file names, and the runner needs to know none of them."""

import tomllib
from types import SimpleNamespace

from skillprobe_runner.collect.collection import collect
from skillprobe_runner.collect.scenario_loader import ScenarioLoader
from skillprobe_runner.project.config import Project
from skillprobe_schema import Document, InputError, Loader, Node, Scenario, Settings, Skill


class TomlLoader(Loader):
    format = "toml"
    file_patterns = ("*.toml",)
    ignored_files = ("result.toml",)
    suite_folders = ("specs",)
    case_files = ("main.toml", "extra.toml")

    def read(self, path):
        try:
            return Document(path, Node({k: Node(v, 1) for k, v in tomllib.loads(path.read_text()).items()}, 1), [])
        except tomllib.TOMLDecodeError:
            raise InputError(f"{path.name} is not TOML") from None

    def resembles(self, path, text):
        return text.startswith("ask")

    def recognises(self, document):
        return bool(document.root.get("ask"))

    def load(self, document, context):
        ask, skill = document.root.get("ask").value, Skill(context.root / "skills/notes", "notes")
        return [Scenario(name=ask, source=document.path, format=self.format, skill=skill, prompt=ask, checks=())]


def test_its_files_are_found_read_reported_and_withheld(project, monkeypatch):
    project.skill()
    monkeypatch.chdir(project.root)
    for name in ("alone", "result", "case/main", "case/extra"):
        project.write(f"skills/notes/specs/{name}.toml", f'ask = "{name}"')
    project.write("skills/notes/specs/broken.toml", "ask = ")
    project.write("skills/notes/other.toml", "no test")
    registry = SimpleNamespace(checks={}, options={}, loaders=[TomlLoader(), ScenarioLoader()])

    found = collect(["skills"], Project.find(project.root), registry, Settings())

    assert [scenario.name for scenario in found.scenarios] == ["alone", "case/main"]
    assert [problem.message for problem in found.problems] == ["broken.toml is not TOML"]
    assert (project.root / "skills/notes/specs").resolve() in found.scenarios[0].withheld
