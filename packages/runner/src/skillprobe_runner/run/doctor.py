"""What `doctor` finds. Each skill is shown to the real agent, with a scripted model, so nothing is spent."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.prices import Ledger
from skillprobe_runner.collect import NONE_FOUND, Collection, collect, enclosing_plugin, is_skill, with_tests_withheld
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.requirements import requirement_problems
from skillprobe_runner.run.skill_listing import Sighting, SkillViewer, estimated_tokens
from skillprobe_runner.trial import Credentials, Launcher, bare_scenario, no_credential, probe
from skillprobe_sandbox import confinement_problem
from skillprobe_schema import Image, Settings, Skill, Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Scenario

Level = Literal["ok", "note", "problem"]

_LISTINGS: dict[str | None, tuple[Level, str]] = {
    "whole": ("ok", "listed to the model whole"),
    "cut": ("problem", "listed, but its description is cut short. Shorten it."),
    "dropped": ("problem", "listed by name only: the agent dropped its description"),
    "unlisted": ("note", "not listed to the model, so it cannot be picked at the start. Its frontmatter may ask that."),
    None: ("note", "this agent does not show how it lists skills"),
}


class Diagnosis(Struct):
    level: Level
    subject: str
    message: str


class SkillRow(Struct):
    label: str
    sighting: Sighting
    loaded_tokens: int
    tests: int

    @property
    def level(self) -> Level:
        return "problem" if self.sighting.fault else _LISTINGS[self.sighting.listing][0]


class SkillTable(Struct):
    agent: str
    rows: list[SkillRow]


class _Patient(Struct):
    label: str
    tests: int
    skill: Skill
    scenario: Scenario
    """It installs the skill."""


def diagnose(
    paths: Sequence[str], flags: dict[str, Any], project: Project, registry: Registry
) -> Iterator[Diagnosis | SkillTable]:
    settings = project.settings(flags)
    flaw = confinement_problem()
    yield (
        Diagnosis("note", "confinement", f"unavailable: {flaw}")
        if flaw
        else Diagnosis("ok", "confinement", "bubblewrap")
    )
    yield (containers := _containers(settings, registry))
    if containers.level == "problem":
        return
    collection = collect(paths, project, registry)
    patients = _patients(collection, project, registry)
    for problem in collection.errors:
        if not problem.file and not (problem.message.startswith(NONE_FOUND) and (patients or not paths)):
            yield Diagnosis("problem", "scenarios", problem.message)
    if any(problem.file for problem in collection.errors):
        are_asked_for = not all(is_skill(Path(path)) for path in paths) if paths else not collection.is_project_wide
        level: Level = "problem" if are_asked_for else "note"
        yield Diagnosis(level, "scenarios", "some cannot be loaded: run `skillprobe validate`")
    on_this_machine = (item for item in collection.scenarios if not (item.skip or item.image or settings.image))
    for lack, is_sure in requirement_problems(on_this_machine).items():
        yield Diagnosis("problem" if is_sure else "note", "requires", lack)
    credentials = Credentials(registry, uses_gateway=True)
    launcher = Launcher(
        project, registry, Settings(confine=settings.confine, image=settings.image), credentials, Ledger({})
    )
    with contextlib.closing(launcher):
        for name in settings.agent:
            model = next(iter(settings.model), None)
            trial = Trial(
                scenario=bare_scenario(project.root), agent=registry.agent(name).name, model=model, settings=settings
            )
            try:
                yield from _examine(trial, registry.agent(name), launcher, credentials, patients)
            except InputError as error:
                yield Diagnosis("problem", name, error.problems[0].message)
    for agent in registry.agents.values():
        if agent.name not in settings.agent:
            yield from _look_for(agent)


def _containers(settings: Settings, registry: Registry) -> Diagnosis:
    """The engine is started only for an image that every trial needs."""
    try:
        engine = registry.image_runner.describe()
        if not settings.image:
            return Diagnosis("note", "containers", f"{engine} was found. `doctor --image REF` tries it.")
        system = registry.image_runner.prepare(Image(reference=settings.image))
    except InputError as error:
        return Diagnosis("problem" if settings.image else "note", "containers", error.problems[0].message)
    python = f"Python {system.python}" if system.python else "no python3"
    return Diagnosis("ok", "containers", f"{engine} runs {settings.image} ({system.cpu}, {system.libc}, {python})")


def _look_for(agent: Agent) -> Iterator[Diagnosis]:
    """An agent that was not asked for is not started, and need not be there."""
    try:
        for program in agent.programs()[:1]:
            yield Diagnosis("note", agent.name, f"found at {program}. `doctor --agent {agent.name}` tries it.")
    except InputError as error:
        yield Diagnosis("note", agent.name, error.problems[0].message)


def _examine(
    trial: Trial, agent: Agent, launcher: Launcher, credentials: Credentials, patients: list[_Patient]
) -> Iterator[Diagnosis | SkillTable]:
    if not agent.calls_model:
        launcher.programs(agent)
        yield Diagnosis("ok", agent.name, "it calls no model, and needs no credential")
        return
    api = APIS[agent.api(trial)]
    credential = credentials.find(api, accepts_login=agent.accepts_login)
    if credential:
        endpoint = f"the endpoint in {api.url_variable}" if os.environ.get(api.url_variable) else api.default_url
        yield Diagnosis("ok", "credential", f"from {credential.source}, for {endpoint} (not tried)")
    else:
        yield Diagnosis("note", "credential", no_credential(api, accepts_login=agent.accepts_login))
    kind = credential.variable if credential else None
    evidence, program = probe(launcher, trial, kind=kind)[0], launcher.programs(agent)
    where = f" at {program[0]}" if program else ""
    if evidence.fault:
        yield Diagnosis("problem", agent.name, f"found{where}, but it does not work: {evidence.fault.message}")
        return
    version = f"version {evidence.agent_version}{where}, " if program else ""
    yield Diagnosis("ok", agent.name, f"{version}model {evidence.model}")
    if agent.hides_descriptions:
        hidden = "it lists skills by name alone. What follows holds with --show-descriptions."
        yield Diagnosis("note", agent.name, hidden)
        trial = structs.replace(trial, settings=structs.replace(trial.settings, show_descriptions=True))
    sightings = SkillViewer(trial, agent, launcher, kind).view([patient.scenario for patient in patients])
    rows = [
        SkillRow(patient.label, sighting, estimated_tokens(patient.skill.text.body), patient.tests)
        for patient, sighting in zip(patients, sightings, strict=True)
    ]
    if rows:
        yield SkillTable(agent.name, rows)
    for row in rows:
        if row.level == "problem":
            yield Diagnosis("problem", f"skill {row.label}", row.sighting.fault or _LISTINGS[row.sighting.listing][1])
    for listing in dict.fromkeys(row.sighting.listing for row in rows if row.level == "note"):
        labels = [row.label for row in rows if row.level == "note" and row.sighting.listing == listing]
        yield Diagnosis(
            "note", f"skill {labels[0]}" if len(labels) == 1 else f"{len(labels)} skills", _LISTINGS[listing][1]
        )


def _patients(collection: Collection, project: Project, registry: Registry) -> list[_Patient]:
    """A tested skill is installed as its tests have it, and any other as its users get it."""
    inventory, bare = collection.inventory, bare_scenario(project.root)
    if inventory is None:
        return []
    found: dict[Path, Scenario] = {}
    for item in collection.scenarios:
        for skill in [item.skill] if item.skill else item.skills:
            installing = {name: getattr(item, name) for name in ("plugins", "withhold", "withheld")}
            found.setdefault(
                skill.path.resolve(), structs.replace(bare, skill=skill, plugin_role="implied", **installing)
            )
    for skill in inventory.skills:
        if skill.path not in found:
            found[skill.path] = _as_its_users_get_it(skill, bare, project)
    patients = [
        _Patient(inventory.label(item.skill), inventory.tests_of(item.skill), item.skill, item)
        for item in with_tests_withheld(list(found.values()), project, registry)
        if item.skill
    ]
    return sorted(patients, key=lambda patient: patient.label)


def _as_its_users_get_it(skill: Skill, bare: Scenario, project: Project) -> Scenario:
    try:
        plugin = enclosing_plugin(skill, project.root)
    except InputError:
        plugin = None
    scenario = structs.replace(bare, plugins=(plugin,) if plugin else (), plugin_role="implied")
    return structs.replace(scenario, skill=scenario.as_brought(skill))
