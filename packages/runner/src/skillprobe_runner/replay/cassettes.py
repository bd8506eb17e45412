"""A project's cassettes: which one belongs to a trial, and whether it holds."""

import functools
import os
import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.cassettes.format import Cassette
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_gateway.cassettes.own_words import own_words
from skillprobe_gateway.cassettes.recording import is_whole, recorded_calls
from skillprobe_gateway.session import Session
from skillprobe_runner.inputs import InputChange, changed_inputs, label, read_label, shown_to_model, skill_lines
from skillprobe_runner.project import Project, recording_path
from skillprobe_runner.replay.machine import machine_places
from skillprobe_sandbox import Redactor
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent, Endpoint, Workspace
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.storage import slug


def cassette_path(project: Project, trial: Trial) -> Path:
    return recording_path(project, trial, cassettes.SUFFIX)


def open_cassette(project: Project, trial: Trial, agent: Agent) -> tuple[Cassette, list[InputChange]]:
    """The cassette, and what is known to have changed before the agent even starts."""
    path = cassette_path(project, trial)
    if not path.exists():
        _refuse_other_model(project, trial, path)
    cassette = cassettes.load(path, project.shown(path))
    now = shown_to_model(trial, loaded_skills(cassette)) | agent.shown_to_model(trial)
    return cassette, list(changed_inputs(cassette.inputs, now))


def loaded_skills(cassette: Cassette) -> list[str]:
    return [names[0] for kind, names in map(read_label, cassette.inputs) if kind == "loaded"]


def _refuse_other_model(project: Project, trial: Trial, path: Path) -> None:
    variant = "" if trial.variant == "default" else rf"\.{slug(f'as-{trial.variant}')}"
    same_but_for_model = rf"{slug(trial.agent)}(\.(?!as-)[\w-]+)?{variant}\.{trial.repeat}{cassettes.SUFFIX}"
    for sibling in sorted(path.parent.glob(f"*{cassettes.SUFFIX}")):
        if re.fullmatch(same_but_for_model, sibling.name):
            then = cassettes.load(sibling, project.shown(sibling)).inputs.get(label("model"))
            raise Unmeasured(
                "cassette_stale", stale_message([f"the model changed from {then} to {trial.model or 'none'}"])
            )


def stale_message(changes: Sequence[str]) -> str:
    more = f"\n... and {len(changes) - 5} more changes" if len(changes) > 5 else ""
    listed = "\n".join(changes[:5])
    return f"the recording no longer holds (--mode refresh records it again): {listed}{more}"


def make_normalizer(
    project: Project,
    trial: Trial,
    agent: Agent,
    workspace: Workspace,
    endpoint: Endpoint,
    secrets: Mapping[str, str],
    loaded: Collection[str],
) -> Normalizer:
    workdir, scenario = workspace.inside(workspace.workdir), trial.scenario
    places = {
        **machine_places(project.root, agent),
        "workdir": workdir,
        "workdir_slug": re.sub(r"[^A-Za-z0-9]", "-", workdir),
        "home": workspace.inside(workspace.home),
        "tmp": workspace.inside(workspace.tmp),
        "trial": workspace.inside(workspace.home.parent),
        "gateway": endpoint.url,
        "dummy_credential": endpoint.token,
        **agent.places(workspace),
    }
    return Normalizer(
        agent=agent,
        places=places,
        # Only what the scenario was given: a cassette must not be able to ask for the real credential.
        secrets={name: secrets[name] for name in scenario.pass_env},
        redact=Redactor(secrets).text,
        ignore=scenario.replay_ignore,
        skill_lines=functools.cache(lambda: skill_lines(scenario)),
        skill_md_lines=functools.cache(lambda: skill_lines(scenario, loaded)),
    )


def make_cassette(
    project: Project, trial: Trial, evidence: Evidence, session: Session, view: Normalizer, shown: dict[str, str]
) -> Cassette | None:
    """`shown` holds the inputs as they were at the start, for every skill. None if the calls cannot be replayed."""
    calls = recorded_calls(session.exchanges, view)
    if not is_whole(calls):
        return None
    api = session.api
    unloaded = {
        label("loaded", skill.name) for skill in trial.scenario.skills if skill.name not in evidence.skills_used
    }
    return Cassette(
        cassette_version=cassettes.VERSION,
        scenario=trial.scenario.name,
        source=project.shown(trial.scenario.source),
        agent=trial.agent,
        agent_version=evidence.agent_version,
        model=evidence.model,
        endpoint="vendor" if os.environ.get(api.url_variable, "") in ("", api.default_url) else "custom",
        credential_kind=session.credential_kind,
        recorded_at=datetime.now().astimezone().isoformat(timespec="seconds"),
        usage=evidence.usage,
        inputs={name: mark for name, mark in shown.items() if name not in unloaded},
        skill_files=view.skill_digest(),
        own_words=own_words(calls, view.secrets),
        passed_empty=[name for name, value in view.secrets.items() if not value],
        started_by={task: call for task, call in session.tasks.started_by.items() if call},
        token_counts=session.token_counts,
        calls=calls,
    )
