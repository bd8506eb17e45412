"""What the model is given: the part of a trial's inputs that a cassette holds."""

import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from msgspec import structs

from skillprobe_runner.collect import PLUGIN_MANIFEST
from skillprobe_runner.inputs.folders import copied_files, files_under, spelled_files
from skillprobe_runner.inputs.frontmatter_1 import version_1_fields
from skillprobe_runner.inputs.labels import MANY_FILES, Kind, label
from skillprobe_runner.stubs import listing
from skillprobe_schema import Trial
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Plugin, Skill
from skillprobe_schema.storage import digest
from skillprobe_schema.stubs import StubCall, Stubs

_LISTED_FIELDS = ("name", "description", "when_to_use", "disable-model-invocation", "user-invocable", "paths")
_LISTING_POLICY = "agents/openai.yaml"
_PLUGIN_PARTS = (".claude-plugin", ".mcp.json", "hooks/hooks.json", "commands", "agents", "settings.json")
_LATER_PLUGIN_PARTS = (".lsp.json", "monitors/monitors.json")
MARKETPLACE = ".claude-plugin/marketplace.json"
_MANIFEST_KEYS = ("commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")
_MAX_NAMED_FILES = 40


def shown_to_model(trial: Trial, loaded_skills: Collection[str], version: int = 1) -> dict[str, str]:
    """All that shapes the model's view from the start, and the skills that it then loaded.

    `version` is the cassette's. The keys and digests of a version never change.
    """
    scenario = trial.scenario
    inputs = stated_inputs(trial, version) | _grouped("fixture_file", fixture_marks(scenario, version))
    inputs |= stub_inputs(scenario.stubs)
    if scenario.user:
        inputs[label("user", "model")] = trial.settings.user_model or "the trial's own"

    def add(marks: dict[str, str]) -> None:
        # Two plugins may each have a file, or a skill, of one name.
        inputs.update({k: digest([inputs[k], v]) if version > 1 and k in inputs else v for k, v in marks.items()})

    for skill in scenario.skills:
        add({label("description", skill.name): digest(_listed(skill, version))})
        # A trigger query ends before the model can see the body of the skill under test.
        if skill.name in loaded_skills and (scenario.should_trigger is None or skill != scenario.skill):
            add({label("loaded", skill.name): digest((skill.path / "SKILL.md").read_text("utf-8-sig", "replace"))})
    for plugin in scenario.plugins:
        add(_grouped("plugin_file", _plugin_marks(plugin, scenario, version)))
    return inputs


def stated_inputs(trial: Trial, version: int) -> dict[str, str]:
    """The part that is neither files nor stubs."""
    scenario, fixture = trial.scenario, trial.scenario.fixture
    optional = {
        "the fixture's `git`": fixture.git,
        "the fixture's `setup`": fixture.setup,
        "the fixture's `services`": [(service.run, service.port) for service in fixture.services],
        "`env`": sorted(scenario.env.items()),
        "`pass_env`": sorted(scenario.pass_env),
        "`tools.allow`": scenario.allow_tools is not None and [scenario.allow_tools],
        "`tools.deny`": scenario.deny_tools,
        "the system prompt": scenario.system_prompt,
        "being a trigger query": scenario.should_trigger is not None,
    }
    if version > 1:
        optional |= {"`network: false`": not scenario.network, "giving the prompt a second time": scenario.reruns}
    inputs = {label("model"): trial.model or "the agent's own", label("prompt"): digest(scenario.prompt)}
    inputs |= {label("turn", number): digest(text) for number, text in enumerate(scenario.follow_ups, 2)}
    inputs |= {label("answer", number): digest(answer) for number, answer in enumerate(scenario.answers, 1)}
    if user := scenario.user:
        inputs[label("user", "goal")] = digest(user.goal)
        inputs[label("user", "list of facts")] = digest(user.knows)
    return inputs | {name: digest(value) for name, value in optional.items() if value}


def stub_inputs(stubs: Stubs) -> dict[str, str]:
    return _offered_stubs(stubs) | _stub_answers(stubs)


def fixture_marks(scenario: Scenario, version: int) -> dict[str, str]:
    copied = {
        name: file.digest if version == 1 else file.text_digest + "+x" * file.executable
        for name, file in copied_files(scenario).items()
    }
    return copied | spelled_files(scenario)


def _listed(skill: Skill, version: int) -> list[object]:
    """What decides how the skill is offered to the model."""
    text = skill.text
    fields = text.fields if version > 1 else version_1_fields(skill.source)
    listed = [fields.get(name) for name in _LISTED_FIELDS]
    if version > 1:
        if not text.description:  # Claude Code then describes it by its opening.
            listed.append(text.body.strip().partition("\n\n")[0])
        listed += [file.text_digest for file in files_under(skill.path / _LISTING_POLICY).values()]
    return listed


def _plugin_marks(plugin: Plugin, scenario: Scenario, version: int) -> dict[str, str]:
    """Of the files that the agent reads by itself: in the usual places, and wherever the manifest points."""
    manifest = plugin.manifest if version > 1 else _own_manifest(plugin)
    parts = [*_PLUGIN_PARTS, "output-styles", *(path for key in _MANIFEST_KEYS for path in _paths(manifest.get(key)))]
    parts += _LATER_PLUGIN_PARTS * (version > 1)
    skill_folders, known = list(_paths(manifest.get("skills"))), {skill.path / "SKILL.md" for skill in scenario.skills}

    def is_read(name: PurePosixPath) -> bool:
        is_other_skill = name.name == "SKILL.md" and plugin.path / name not in known
        return any(map(name.is_relative_to, [*parts, *skill_folders] if is_other_skill else parts))

    files = {n: file for n, file in files_under(plugin.path, scenario.withheld).items() if is_read(PurePosixPath(n))}
    if version == 1:
        return {name: file.digest for name, file in files.items()}
    marks = {name: file.text_digest for name, file in files.items() if name != MARKETPLACE}
    if manifest:
        marks[PLUGIN_MANIFEST] = digest(sorted(item for item in manifest.items() if item[0] != "version"))
    return marks


def _own_manifest(plugin: Plugin) -> dict[str, Any]:
    try:
        return dict(json.loads((plugin.path / PLUGIN_MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _paths(entry: object) -> Iterator[str]:
    """A manifest gives one path, a list of them, or a table of commands that each have a `source`."""
    if isinstance(entry, str):
        yield entry.removeprefix("${CLAUDE_PLUGIN_ROOT}/")
    elif isinstance(entry, list):
        yield from (path for item in entry for path in _paths(item))
    elif isinstance(entry, dict):
        yield from _paths([item.get("source") for item in entry.values() if isinstance(item, dict)])


def _grouped(kind: Kind, files: dict[str, str]) -> dict[str, str]:
    if len(files) <= _MAX_NAMED_FILES:
        return {label(kind, name): mark for name, mark in sorted(files.items())}
    return {MANY_FILES[kind]: digest(sorted(files.items()))}


def _offered_stubs(stubs: Stubs) -> dict[str, str]:
    """What is there whether it is called or not."""
    commands = {label("stub", "command", name): "on PATH" for name in stubs.commands}
    return commands | {label("stub", "tool", tool.full_name): digest(listing(tool)) for tool in stubs.tools}


def _stub_answers(stubs: Stubs) -> dict[str, str]:
    """Each with the patterns before it, since one of those could take its calls."""
    marks: dict[str, str] = {}
    for name, given in stubs.commands.items():
        patterns = [structs.replace(answer, stdout="", stderr="", exit_code=0) for answer in given]
        marks |= {
            label("stub_answer", index + 1, name): digest([patterns[:index], answer])
            for index, answer in enumerate(given)
        }
    for tool in stubs.tools:
        for index, answer in enumerate(tool.answers):
            before = [other.input_matches for other in tool.answers[:index]]
            marks[label("stub_answer", index + 1, tool.full_name)] = digest([before, answer, tool.files, tool.expect])
    return marks


def unused_answers(stubs: Stubs, calls: Iterable[StubCall]) -> set[str]:
    """A call that got no answer depends on all of its stub's answers."""
    used = {(call.name, call.answer) for call in calls}
    counts = {name: len(given) for name, given in stubs.commands.items()}
    counts |= {tool.full_name: len(tool.answers) for tool in stubs.tools}
    return {
        label("stub_answer", number, name)
        for name, count in counts.items()
        for number in range(1, count + 1)
        if used.isdisjoint({(name, number), (name, None)})
    }
