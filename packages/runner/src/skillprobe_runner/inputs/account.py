"""Digests of all that a trial can see or that decides its verdict, in parts that can be compared one by one."""

import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from skillprobe_gateway.apis import APIS
from skillprobe_runner.collect import fixture_exclusions
from skillprobe_runner.grade import arguments_of
from skillprobe_runner.inputs.fields import Bearing, fields_of, paths_in
from skillprobe_runner.inputs.folders import copied_files, empty_folders, fixture_name, spelled_files
from skillprobe_runner.inputs.labels import MANY_FILES, label
from skillprobe_runner.inputs.programs import (
    code_of,
    files_behind,
    files_run_by,
    fixture_commands,
    program_digest,
    programs_named,
)
from skillprobe_runner.inputs.shown import stated_inputs, stub_inputs
from skillprobe_runner.inputs.skill import installed_roots, skill_files
from skillprobe_runner.project import Project, Registry, mode_of
from skillprobe_sandbox.environment import TOOLCHAIN_ROOTS
from skillprobe_schema import Check, Trial
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Requirements, Scenario
from skillprobe_schema.storage import digest

Account = dict[str, dict[str, str]]
"""By part, and then by a phrase that is fit for a message. Both are stored, so their wording must never change."""

UNSET = "unset"
_MAX_NAMED_FILES = 500
_INHERITED = ("TZ", "PYENV_VERSION", *TOOLCHAIN_ROOTS)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HASHING_ROUNDS = 50_000


def account_of(trial: Trial, registry: Registry, salt: str) -> Account:
    """All that is known before the trial starts. `salt` goes into the digests of secrets."""
    return {
        "task": task_inputs(trial),
        "skill": skill_inputs(trial.scenario),
        "options": option_inputs(trial),
        "grading": grading_inputs(trial.scenario),
        "machine": _machine_inputs(trial, registry, salt),
    }


def called_programs(scenario: Scenario, calls: Iterable[ToolCall]) -> Account:
    """The part that is known only afterwards: the programs on PATH that the agent's commands named."""
    commands = (str(call.input.get("command", "")) for call in calls if call.name == "Bash")
    found = programs_named(commands, scenario).items()
    return {"programs": {f"the program `{name}`": program_digest(path) for name, path in found}}


def task_inputs(trial: Trial) -> dict[str, str]:
    """What the agent is asked, and the world that it acts in."""
    scenario = trial.scenario
    files = {name: file.mark for name, file in copied_files(scenario).items()} | spelled_files(scenario)
    for source, to in scenario.fixture.copies:
        empty = empty_folders(source, fixture_exclusions(source, scenario))
        files |= {fixture_name(to, name): "folder" for name in empty}
    inputs = stated_inputs(trial, version=2) | stub_inputs(scenario.stubs)
    inputs |= _named({label("fixture_file", name): mark for name, mark in files.items()}, MANY_FILES["fixture_file"])
    if scenario.skill:
        inputs["the skill under test"] = digest([scenario.skill.name, scenario.skill.renamed])
    if mode_of(trial.settings).is_scripted:
        inputs |= _field_inputs(scenario, "script")
    return inputs | _field_inputs(scenario, "task")


def skill_inputs(scenario: Scenario) -> dict[str, str]:
    marks = {name: file.mark for name, file in skill_files(scenario).items()}
    for root, path in installed_roots(scenario).items():
        marks |= {f"{root}/{name}": "folder" for name in empty_folders(path, scenario.withheld)}
    declared = {f"the marketplace's entry for {p.name}": digest([p.entry, p.only_listed]) for p in scenario.plugins}
    declared |= {"`requires`": digest(scenario.requires)} if scenario.requires != Requirements() else {}
    declared |= {"`image`": scenario.image.digest()} if scenario.image else {}
    return _named(marks, "one of the skill's many files") | declared


def option_inputs(trial: Trial) -> dict[str, str]:
    """By the option's name. A default is left out, so that a new option changes no stored digest."""
    return {name: digest(value) for name, value in trial.settings.trial_options(changed_only=True).items()}


def set_by_flags(trial: Trial, project: Project) -> list[str]:
    """The options whose values the project's files do not give, so that no later change to those can bear on them."""
    from_files, used = project.settings({}, trial.scenario).values(), trial.settings.values()
    return sorted(name for name, value in used.items() if from_files.get(name) != value)


def grading_inputs(scenario: Scenario) -> dict[str, str]:
    inputs = {"`checks`": digest([[check_key(check) for check in scenario.checks], scenario.should_trigger])}
    inputs |= {check_key(check): _files_digest(files_behind(check, scenario)) for check in scenario.checks}
    return _field_inputs(scenario, "grading") | inputs


def check_key(check: Check) -> str:
    """Under which `grading_inputs` has the digest of its code, and of what its command runs."""
    return f"what the check `{check.type}` ({digest(arguments_of(check))}) runs"


def value_key(variable: str) -> str:
    return f"the value of {variable}"


def _machine_inputs(trial: Trial, registry: Registry, salt: str) -> dict[str, str]:
    scenario, agent = trial.scenario, registry.agent(trial.agent)
    try:
        programs = agent.programs()
    except InputError:  # A dry run needs no agent.
        programs = []
    inputs = {
        "the agent": _files_digest([*programs, *code_of(type(agent))]),
        "the sandbox": _files_digest(code_of(registry.make_workspace)),
        "what the fixture's `setup` runs": _files_digest(files_run_by(fixture_commands(scenario), scenario)),
        **agent.shown_to_model(trial),
    }
    inputs |= {"the image": registry.system_of(trial.image).id} if trial.image else {}
    inputs |= {value_key(name): digest(os.environ[name]) for name in _INHERITED if name in os.environ}
    for name in scenario.pass_env:
        inputs[value_key(name)] = _secret_digest(os.environ[name], salt) if os.environ.get(name) else UNSET
    is_judged = trial.settings.judges and any(check.asks_model for check in scenario.checks)
    if trial.spends or (is_judged and not mode_of(trial.settings).only_replays):
        names_a_model = (is_judged and trial.settings.grader_model) or (scenario.user and trial.settings.user_model)
        apis = APIS.values() if names_a_model else [APIS[agent.api(trial)]]
        given = {api.url_variable: os.environ.get(api.url_variable) for api in apis}
        inputs |= {value_key(name): _secret_digest(_endpoint(url), salt) for name, url in given.items() if url}
    return inputs


def _endpoint(url: str) -> str:
    """A server on this machine may get another port each time that it starts."""
    try:
        return "loopback" if urlsplit(url).hostname in _LOOPBACK else url.rstrip("/")
    except ValueError:
        return url


@functools.lru_cache(maxsize=256)
def _secret_digest(value: str, salt: str) -> str:
    """Salted and slow, so that a stored run is of little help in guessing the value."""
    return hashlib.pbkdf2_hmac("sha256", os.fsencode(value), salt.encode(), _HASHING_ROUNDS).hex()[:16]


def _field_inputs(scenario: Scenario, bearing: Bearing) -> dict[str, str]:
    fields = fields_of(scenario, bearing).items()
    return {f"`{name}`": digest([value, _files_digest(paths_in(value))]) for name, value in fields}


def _files_digest(paths: Iterable[Path]) -> str:
    return digest([program_digest(path) for path in paths])


def _named(marks: dict[str, str], if_many: str) -> dict[str, str]:
    return marks if len(marks) <= _MAX_NAMED_FILES else {if_many: digest(sorted(marks.items()))}
