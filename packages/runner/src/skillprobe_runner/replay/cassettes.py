"""A project's cassettes: which one belongs to a trial, and whether it holds."""

import functools
import re
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.format import Cassette
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_runner.inputs import InputChange, changed_inputs, label, read_label, shown_to_model, skill_lines
from skillprobe_runner.project import Project, recording_path
from skillprobe_runner.replay.first_release import as_installed_then
from skillprobe_runner.replay.machine import machine_places
from skillprobe_runner.replay.messages import stale
from skillprobe_runner.requirements import Provided
from skillprobe_sandbox import Redactor
from skillprobe_sandbox.redaction import OutputRedactor
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent, Endpoint
from skillprobe_schema.storage import slug
from skillprobe_schema.workspaces import Workspace


def cassette_path(project: Project, trial: Trial) -> Path:
    return recording_path(project, trial, cassettes.SUFFIX)


def open_cassette(project: Project, trial: Trial, agent: Agent) -> tuple[Trial, Cassette, list[InputChange]]:
    """The trial as it is to be replayed, its cassette, and what is known to have changed before the agent starts."""
    path = cassette_path(project, trial)
    if not path.exists():
        _refuse_other_model(project, trial, path)
    cassette = cassettes.load(path, project.shown(path))
    trial = as_installed_then(trial, cassette.inputs) if cassette.cassette_version == 1 else trial
    now = shown_to_model(trial, loaded_skills(cassette), cassette.cassette_version) | agent.shown_to_model(trial)
    return trial, cassette, list(changed_inputs(cassette.inputs, now))


def loaded_skills(cassette: Cassette) -> list[str]:
    return [names[0] for kind, names in map(read_label, cassette.inputs) if kind == "loaded"]


def _refuse_other_model(project: Project, trial: Trial, path: Path) -> None:
    variant = "" if trial.variant == "default" else rf"\.{slug(f'as-{trial.variant}')}"
    same_but_for_model = rf"{slug(trial.agent)}(\.(?!as-)[\w-]+)?{variant}\.{trial.repeat}{cassettes.SUFFIX}"
    for sibling in sorted(path.parent.glob(f"*{cassettes.SUFFIX}")):
        if re.fullmatch(same_but_for_model, sibling.name):
            then = cassettes.load(sibling, project.shown(sibling)).inputs.get(label("model"))
            fault = stale([f"the model changed from {then} to {trial.model or 'none'}"])
            raise Unmeasured("cassette_stale", fault.message)


class RunningTrial(Protocol):
    trial: Trial
    """With the stand-ins for passed variables that are not set."""
    agent: Agent
    workspace: Workspace
    endpoint: Endpoint
    secrets: dict[str, str]
    provided: Provided


def make_normalizer(
    project: Project, trial: Trial, running: RunningTrial, loaded: Collection[str], version: int = cassettes.VERSION
) -> Normalizer:
    agent, workspace, endpoint, env = running.agent, running.workspace, running.endpoint, running.trial.scenario.env
    workdir, scenario = workspace.inside(workspace.workdir), trial.scenario
    secrets = {name: env[name] for name in scenario.pass_env if name in env} | running.secrets
    # A plugin is installed under its folder's name, which may be that of the checkout.
    plugins = [agent.plugin_folder(plugin) for plugin in scenario.plugins if version > 1]
    places = {
        **machine_places(project.root, agent),
        **running.provided.places,
        "workdir": workdir,
        "workdir_slug": re.sub(r"[^A-Za-z0-9]", "-", workdir),
        "home": workspace.inside(workspace.home),
        "tmp": workspace.inside(workspace.tmp),
        "trial": workspace.inside(workspace.home.parent),
        "gateway": endpoint.url,
        "dummy_credential": endpoint.token,
        **{f"plugin{index or ''}": workspace.inside(workspace.path(folder)) for index, folder in enumerate(plugins)},
        **agent.places(workspace),
    }
    return Normalizer(
        agent=agent,
        places=places,
        # Only what the scenario was given: a cassette must not be able to ask for the real credential.
        secrets={name: secrets[name] for name in scenario.pass_env},
        redact=Redactor(secrets).text,
        redact_pieces=OutputRedactor(secrets).text,
        skill_md_lines=functools.cache(lambda: skill_lines(scenario, loaded)),
    )
