"""What `doctor` finds. Each skill is shown to the real agent, with a scripted model, so nothing is spent."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.prices import Ledger
from skillprobe_runner.collect import collect, is_skill, skill_at
from skillprobe_runner.project import Project, Registry
from skillprobe_runner.trial import Credentials, Launcher, as_agent_installs, bare_scenario, no_credential, probe
from skillprobe_sandbox import confinement_problem
from skillprobe_schema import Settings, Trial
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


def diagnose(paths: Sequence[str], flags: dict[str, Any], project: Project, registry: Registry) -> Iterator[Diagnosis]:
    settings = project.settings(flags)
    flaw = confinement_problem()
    yield (
        Diagnosis("note", "confinement", f"unavailable: {flaw}")
        if flaw
        else Diagnosis("ok", "confinement", "bubblewrap")
    )
    scenarios, has_errors = _one_scenario_a_skill(paths, project, registry)
    if has_errors:
        yield Diagnosis("problem", "scenarios", "some cannot be loaded: run `skillprobe validate`")
    credentials = Credentials(registry, uses_gateway=True)
    launcher = Launcher(project, registry, Settings(confine=settings.confine), credentials, Ledger({}))
    with contextlib.closing(launcher):
        for name in settings.agent:
            model = next(iter(settings.model), None)
            trial = Trial(
                scenario=bare_scenario(project.root), agent=registry.agent(name).name, model=model, settings=settings
            )
            try:
                yield from _examine(trial, registry.agent(name), launcher, credentials, scenarios)
            except InputError as error:
                yield Diagnosis("problem", name, error.problems[0].message)
    for agent in registry.agents.values():
        if agent.name not in settings.agent:
            yield from _look_for(agent)


def _look_for(agent: Agent) -> Iterator[Diagnosis]:
    """An agent that was not asked for is not started, and need not be there."""
    try:
        for program in agent.programs()[:1]:
            yield Diagnosis("note", agent.name, f"found at {program}. `doctor --agent {agent.name}` tries it.")
    except InputError as error:
        yield Diagnosis("note", agent.name, error.problems[0].message)


def _examine(
    trial: Trial, agent: Agent, launcher: Launcher, credentials: Credentials, scenarios: list[Scenario]
) -> Iterator[Diagnosis]:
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
    for scenario in scenarios:
        installed = as_agent_installs(structs.replace(trial, scenario=scenario), agent)[0]
        evidence = probe(launcher, installed, kind=kind)[0]
        subject, (level, message) = f"skill {scenario.subject}", _LISTINGS[evidence.listing]
        yield (
            Diagnosis("problem", subject, evidence.fault.message)
            if evidence.fault
            else Diagnosis(level, subject, message)
        )


def _one_scenario_a_skill(paths: Sequence[str], project: Project, registry: Registry) -> tuple[list[Scenario], bool]:
    folders = [Path(path).resolve() for path in paths if is_skill(Path(path))]
    scenarios = [
        structs.replace(bare_scenario(project.root), skill=skill_at(folder, project.root)) for folder in folders
    ]
    others, has_errors = [path for path in paths if not is_skill(Path(path))], False
    if others or not paths:
        collection = collect(others, project, registry)
        has_errors = any(problem.file or others for problem in collection.errors)
        for scenario in collection.scenarios:
            tested = [scenario.skill] if scenario.skill else scenario.skills
            scenarios += [
                structs.replace(scenario, skill=skill, label=scenario.label if scenario.skill else None)
                for skill in tested
            ]
    return list({scenario.skill: scenario for scenario in scenarios}.values()), has_errors
