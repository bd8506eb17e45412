"""The examples, command lines and links of the README and docs/ hold for today's product."""

import ast
import json
import os
import re
import shlex
from itertools import takewhile

import click
import pytest
import yaml

from skillprobe_cli.main import cli
from support.pages import FENCE
from support.project import REPOSITORY, SKILL

MANUAL = sorted(REPOSITORY.glob("docs/*.md"))
PAGES = [REPOSITORY / name for name in ("README.md", "CONTRIBUTING.md", "packages/sandbox/README.md")] + MANUAL
# What an example that shows only some of a scenario's keys is completed with.
OTHER_KEYS = {"skill": "skills/notes", "prompt": "/notes go", "assert": "[{output_contains: final}]"}


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def blocks(*languages):
    for page in PAGES:
        for number, (language, text) in enumerate(FENCE.findall(page.read_text("utf-8")), 1):
            if language in languages:
                yield f"{page.stem.lower()}-{number}", text


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def reader(project):
    """A project with all that the examples refer to, the example plugin included."""
    assert project.cli("init").code == 0
    for starter in project.root.glob("scenarios/*"):
        starter.unlink()
    for name in ("changelog", "decision-record", "test-driven-development", "totals", "triage"):
        project.skill(SKILL.replace("notes", name), name=name)
    project.skill(files={"scripts/check.py": "open('report.md', 'w').write('Fine')\n"})
    for name in (
        "sample-app/app.py",
        "data.csv",
        "data/a.csv",
        "hidden/test_app.py",
        "src/cli/main.py",
        "templates/a.j2",
    ):
        project.write(name, "1\n")
    project.write("site/example-1.dist-info/METADATA", "Name: example\nVersion: 1\n")
    project.write("site/example-1.dist-info/entry_points.txt", "[skillprobe]\nexample = skillprobe_example\n")
    project.env["PYTHONPATH"] = os.pathsep.join([str(project.root / "site"), str(REPOSITORY / "plugins/example/src")])
    return project


def test_every_scenario_loads_and_those_with_a_script_pass(reader):
    expected = {}
    for name, text in blocks("yaml"):
        # The tutorial's files have a test of their own, in which its scenario first fails.
        if isinstance(given := yaml.safe_load(text), dict) and not name.startswith("tutorial"):
            keys = {*given, *(["prompt"] if "turns" in given else [])}
            rest = "".join(f"{key}: {value}\n" for key, value in OTHER_KEYS.items() if key not in keys)
            reader.write(f"scenarios/{name}.yaml", text + rest)
            for item in given.get("each", [given]):
                expected[item.get("name", name)] = "pass" if "script" in given else "skip"
    outcome = reader.scripted("--concurrency=2")
    assert (outcome.code, outcome.statuses) == (0, expected), outcome.text
    assert [call for trial in outcome.trials for call in trial["tool_calls"] if call["failed"]] == []


@pytest.mark.parametrize("text", [pytest.param(text, id=name) for name, text in blocks("json")])
def test_every_json_example_is_a_sound_config_or_test_file(project, text):
    project.scenario()
    project.write("skills/notes/tests/kind.yml", "prompt: Go\nexpectations: [Is kind]\n")
    if isinstance(json.loads(text), list):
        outcome = project.cli("validate", "--json", project.write("skills/notes/evals/example.json", text))
    else:
        project.write("skillprobe.config.json", text)
        outcome = project.cli("validate", "--json")
    assert (outcome.code, outcome.report["problems"]) == (0, [])


def test_every_workflow_step_gives_the_action_inputs_that_it_has():
    inputs = yaml.safe_load((REPOSITORY / "ci/action/action.yml").read_text("utf-8"))["inputs"]
    steps = [step for _, text in blocks("yaml") if isinstance(found := yaml.safe_load(text), list) for step in found]
    given = {key for step in steps if "skillprobe" in step["uses"] for key in step["with"]}
    assert given
    assert given <= set(inputs)


def test_every_command_line_is_accepted():
    lines = [line for _, text in blocks("sh", "console") for line in text.splitlines()]
    typed = [found[1] for line in lines if (found := re.match(r"(?:\$ |\w+=\S+ )*skillprobe (.*)", line))]
    quoted = [found for page in PAGES for found in re.findall(r"`skillprobe\s([^`]+)`", prose(page))]
    assert typed
    assert quoted
    root = click.Context(cli, **cli.context_settings)
    for line in typed + quoted:
        without_plugin = re.sub(r"--trial-log \S+", "", line)  # The example plugin's own tests cover its flag.
        words = list(takewhile(lambda word: word not in (">", "|"), shlex.split(without_plugin, comments=True)))
        command = cli if words[0].startswith("-") else cli.get_command(root, words.pop(0))
        assert command, line
        flags = {flag for option in command.get_params(root) for flag in (*option.opts, *option.secondary_opts)}
        assert {word.split("=")[0] for word in words if word.startswith("-")} <= flags, line
        if line in typed:  # In a sentence, a value may be a placeholder.
            command.make_context(command.name, words, root)


def test_every_nox_session_exists():
    named = {name for page in PAGES for name in re.findall(r"nox -s (\w+)", page.read_text("utf-8"))}
    defined = re.findall(r"@nox\.session.*\ndef (\w+)", (REPOSITORY / "noxfile.py").read_text("utf-8"))
    assert {"probe", "tests"} <= named <= set(defined)


def test_every_relative_link_and_anchor_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
            file, _, anchor = link.partition("#")
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page():
    table = prose(PAGES[0]).split("## Documentation")[1]
    assert [page.name for page in MANUAL if f"](docs/{page.name})" not in table] == []


def test_every_message_in_troubleshooting_is_one_that_the_source_has():
    def texts(source):
        for node in ast.walk(ast.parse(source.read_text("utf-8"))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value.replace("`", "")

    said = "\n".join(text for source in REPOSITORY.glob("p*/*/src/**/*.py") for text in texts(source))
    messages = re.findall(r"^\*\*`(.+?)`\.\*\*", prose(REPOSITORY / "docs/troubleshooting.md"), re.MULTILINE)
    assert messages
    fixed_parts = [part.strip() for message in messages for part in re.split(r"\b(?!HTTP|PATH)[A-Z]+\b", message)]
    assert [part for part in fixed_parts if part not in said] == []
