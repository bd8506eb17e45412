"""Digests of what goes into a trial: to tell whether a recording still holds, or a stored result still applies."""

import functools
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePosixPath

from msgspec import structs

from skillprobe_runner.collect import fixture_exclusions
from skillprobe_runner.grade import arguments_of
from skillprobe_runner.replay.labels import label
from skillprobe_runner.stubs import listing
from skillprobe_sandbox.copying import walk
from skillprobe_schema import Trial
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.skills import Plugin
from skillprobe_schema.storage import digest
from skillprobe_schema.stubs import StubCall, Stubs

_LISTED_FIELDS = ("name", "description", "when_to_use", "disable-model-invocation", "user-invocable", "paths")
_PLUGIN_PARTS = (".claude-plugin", ".mcp.json", "hooks/hooks.json", "commands", "agents", "settings.json")
_MANIFEST_KEYS = ("commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")
_IN_FIXED_LAYOUT = (
    *("mode", "max_turns", "timeout", "confine", "gateway", "min_score", "trigger_calls", "provider"),
    *("judge", "grader_model", "judge_votes"),
)
_MAX_NAMED_FILES = 40
_MAX_QUOTABLE_BYTES = 1_000_000


def shown_to_model(trial: Trial, loaded_skills: Collection[str]) -> dict[str, str]:
    """Everything that shapes the model's view from the start, and the skills that it then loaded."""
    scenario, fixture = trial.scenario, trial.scenario.fixture
    optional = {
        "the fixture's `git`": fixture.git,
        "the fixture's `setup`": fixture.setup,
        "`env`": sorted(scenario.env.items()),
        "`pass_env`": sorted(scenario.pass_env),
        "`tools.allow`": scenario.allow_tools is not None and [scenario.allow_tools],
        "`tools.deny`": scenario.deny_tools,
        "the system prompt": scenario.system_prompt,
        "being a trigger query": scenario.should_trigger is not None,
    }
    inputs = {label("model"): trial.model or "the agent's own", "the prompt": digest(scenario.prompt)}
    inputs |= {f"the prompt of turn {number}": digest(text) for number, text in enumerate(scenario.follow_ups, 2)}
    inputs |= {label("answer", number): digest(answer) for number, answer in enumerate(scenario.answers, 1)}
    inputs |= {name: digest(value) for name, value in optional.items() if value}
    inputs |= _grouped("the fixture file", _fixture_files(scenario))
    inputs |= _offered_stubs(scenario.stubs) | _stub_answers(scenario.stubs)
    for skill in scenario.skills:
        text = skill.text
        inputs[f"the description of {skill.name}"] = digest([text.fields.get(name) for name in _LISTED_FIELDS])
        # A trigger query ends before the model can see the body of the skill under test.
        if skill.name in loaded_skills and (scenario.should_trigger is None or skill != scenario.skill):
            inputs[label("loaded", skill.name)] = digest((skill.path / "SKILL.md").read_text("utf-8-sig", "replace"))
    for plugin in scenario.plugins:
        inputs |= _grouped("the plugin file", _plugin_files(plugin, scenario))
    return inputs


def fingerprint(trial: Trial) -> str:
    """Of everything that affects the result."""
    scenario, settings = trial.scenario, trial.settings
    extras = [folder for skill in scenario.skills for folder in skill.extras]
    # Stored runs hold this digest, so its layout is fixed. Any other option joins it only when not at its default.
    further = settings.trial_options(changed_only=True).items()
    return digest(
        [
            shown_to_model(trial, ()),
            [_folder(folder, scenario.withheld) for folder in (*scenario.folders, *extras)],
            [(check.type, arguments_of(check)) for check in scenario.checks],
            [scenario.script, scenario.network, scenario.background_wait, scenario.replay_ignore],
            [settings.mode, settings.max_turns, settings.timeout, settings.confine, settings.gateway],
            [scenario.scoring, scenario.reruns, settings.min_score, settings.trigger_calls, settings.provider],
            [settings.judges, settings.grader_model, settings.judge_votes],
            *(item for item in further if item[0] not in _IN_FIXED_LAYOUT),
        ]
    )


def task_digest(scenario: Scenario) -> str:
    said = [*scenario.prompts, *scenario.answers]
    return digest([*said, _fixture_files(scenario), scenario.fixture.git, scenario.fixture.setup])


def skill_lines(scenario: Scenario, only_loaded: Collection[str] | None = None) -> frozenset[str]:
    """The lines of all the skills' files, or of just the SKILL.md of those named."""
    if only_loaded is not None:
        files = [skill.path / "SKILL.md" for skill in scenario.skills if skill.name in only_loaded]
    else:
        files = [real for skill in scenario.skills for _, real in walk(skill.path, scenario.withheld)]
    readable = (file for file in files if file.is_file() and file.stat().st_size <= _MAX_QUOTABLE_BYTES)
    return frozenset(line.strip() for file in readable for line in file.read_text("utf-8-sig", "replace").split("\n"))


def _fixture_files(scenario: Scenario) -> dict[str, str]:
    files = {}
    for source, to in scenario.fixture.copies:
        for name, mark in _folder(source, fixture_exclusions(source, scenario)).items():
            files[f"{to}/{name}".replace(":/", ":", 1).removesuffix("/")] = mark
    return files | {name: digest(text.encode()) for name, text in scenario.fixture.files.items()}


def _plugin_files(plugin: Plugin, scenario: Scenario) -> dict[str, str]:
    """Those that the agent reads by itself: in the usual places, and wherever the manifest points."""
    try:
        manifest = dict(json.loads((plugin.path / ".claude-plugin" / "plugin.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        manifest = {}
    parts = [*_PLUGIN_PARTS, "output-styles", *(path for key in _MANIFEST_KEYS for path in _paths(manifest.get(key)))]
    skill_folders, known = list(_paths(manifest.get("skills"))), {skill.path / "SKILL.md" for skill in scenario.skills}

    def is_read(name: PurePosixPath) -> bool:
        is_other_skill = name.name == "SKILL.md" and plugin.path / name not in known
        return any(map(name.is_relative_to, [*parts, *skill_folders] if is_other_skill else parts))

    files = _folder(plugin.path, scenario.withheld)
    return {name: mark for name, mark in files.items() if is_read(PurePosixPath(name))}


def _paths(entry: object) -> Iterator[str]:
    """A manifest gives one path, a list of them, or a table of commands that each have a `source`."""
    if isinstance(entry, str):
        yield entry.removeprefix("${CLAUDE_PLUGIN_ROOT}/")
    elif isinstance(entry, list):
        yield from (path for item in entry for path in _paths(item))
    elif isinstance(entry, dict):
        yield from _paths([item.get("source") for item in entry.values() if isinstance(item, dict)])


def _grouped(label: str, files: dict[str, str]) -> dict[str, str]:
    if len(files) <= _MAX_NAMED_FILES:
        return {f"{label} {name}": mark for name, mark in sorted(files.items())}
    return {f"one of the many {label[4:]}s": digest(sorted(files.items()))}


def _folder(source: Path, exclude: frozenset[Path]) -> dict[str, str]:
    marks = {}
    for name, real in walk(source, exclude):
        if real.is_file():
            status = real.stat()
            marks[name] = _file_digest(real, status.st_mtime_ns, status.st_ctime_ns, status.st_size)
    return marks


@functools.lru_cache(maxsize=100_000)
def _file_digest(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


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
