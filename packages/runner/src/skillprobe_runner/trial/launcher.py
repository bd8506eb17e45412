"""Give each attempt of a run its sandbox and its session at the gateway."""

import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Session, Source
from skillprobe_runner.project import STATE_FOLDER, Project, Registry
from skillprobe_runner.requirements import Provided, Provider
from skillprobe_runner.stubs import stub_programs
from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control
from skillprobe_runner.trial.credentials import Credentials, api_of
from skillprobe_runner.trial.judge_model import JudgeModel
from skillprobe_runner.trial.temp_disk import TempDisk
from skillprobe_runner.trial.unpacking import Unpacker
from skillprobe_sandbox import confinement_problem
from skillprobe_sandbox.processes import BARE_PYTHON
from skillprobe_schema import Settings, Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import Fault, InputError
from skillprobe_schema.workspaces import SandboxRequest, Workspace

_WITHOUT_GATEWAY = (
    "--no-gateway gives the real credential to the agent and to every command that it runs. Also lost: "
    "record and replay, --max-cost, `network: false`, a quick stop on a bad credential, and counts of our own."
)


class Launcher:
    def __init__(
        self,
        project: Project,
        registry: Registry,
        settings: Settings,
        credentials: Credentials,
        ledger: Ledger,
        trials: Sequence[Trial] = (),
    ) -> None:
        problem = None if settings.confine == "off" else confinement_problem()
        self._refusal = problem and settings.confine == "on" and f"--confine on cannot be honoured: {problem}"
        self.confined = settings.confine != "off" and not problem
        """Whether a trial that has no image is."""
        self.has_only_images = all(trial.image for trial in trials) if trials else bool(settings.image)
        if self.has_only_images:
            problem = None
        elif self._refusal:
            raise InputError(self._refusal)
        self.notices = [] if settings.gateway else [_WITHOUT_GATEWAY]
        """What the user should know before the first trial starts."""
        self.notices += [f"the agent is not confined, and can reach all that you can: {problem}"] if problem else []
        self._registry, self._credentials, self._ledger = registry, credentials, ledger
        self._make_workspace = registry.make_workspace
        self._programs: dict[str, list[Path]] = {}
        self._temp_disk = TempDisk()
        self._hidden = (project.root, Path.home() / STATE_FOLDER)
        self._provider = Provider(project.root, self._hidden, confined=self.confined, untrusted=settings.untrusted)
        self._unpacker = Unpacker(self._hidden, confined=self.confined)
        self.gateway = Gateway()

    def close(self) -> None:
        self.gateway.close()

    def admit(self, trial: Trial) -> None:
        """Raises `InputError` if its agent, its confinement, or its image or the engine for that, cannot be had."""
        self.programs(self._registry.agent(trial.agent))
        if image := trial.image:
            self._registry.image_runner.describe()
            # A benchmark has an image for each task, and one that fails must not end the others.
            if not (image.as_built or (trial.settings.keep_going and not trial.settings.image)):
                self._registry.image_runner.prepare(image)
        elif self._refusal:
            raise InputError(self._refusal)

    def programs(self, agent: Agent) -> list[Path]:
        """Raises `InputError` if the agent is not installed."""
        if agent.name not in self._programs:
            self._programs[agent.name] = agent.programs()
        return self._programs[agent.name]

    def attempt(self, trial: Trial, control: Control, source: Source | None, credential_kind: str | None) -> Attempt:
        """With no `source` the gateway is bypassed. `credential_kind` is the variable of the agent's dummy key."""
        scenario, agent, api = trial.scenario, self._registry.agent(trial.agent), api_of(trial, self._registry)
        system = self._registry.system_of(trial.image) if trial.image else None
        provided = self._provider.provide(scenario, control, system) if agent.has_tools else Provided()
        if unpacked := self._unpacker.folder(agent, self.programs(agent), control):
            provided.add_unpacked(unpacked)
        direct_env = None if source else self._credentials.direct_env(agent, api)
        session = Session(
            api,
            source or Source(),
            self._ledger,
            control.stop,
            credential_kind=credential_kind if credential_kind in api.key_variables else api.key_variables[0],
            max_turns=trial.max_turns and trial.max_turns * (2 if scenario.reruns else 1),
            toolless=not agent.has_tools,
            agent=agent,
        )
        key_files = [Path(value) for value in (direct_env or {}).values() if os.path.isfile(value)]
        own_python = [*stub_programs(scenario.stubs), *([Path(BARE_PYTHON[0])] if scenario.fixture.setup else [])]
        request = SandboxRequest(
            env=scenario.env | {name: os.environ[name] for name in scenario.pass_env} | provided.env,
            confine=self.confined or bool(system),
            hidden=(*self._hidden, scenario.source.parent, *scenario.folders),
            programs=(*(() if system else (*self.programs(agent), *own_python)), *key_files, *provided.readable),
            only_ports=None if scenario.network else (self.gateway.port,),
            ports=(self.gateway.port, *_loopback_ports(direct_env or {})),
        )
        if trial.image:
            install = functools.partial(self._provider.fetch, control)
            workspace: Workspace = self._registry.image_runner.workspace(trial.image, request, agent, install)
        else:
            workspace = self._make_workspace(request)
        secrets = self._credentials.secrets_of(scenario)
        return Attempt(
            trial, agent, workspace, self.gateway, session, control, self._temp_disk, secrets, direct_env, provided
        )

    def judge_session(self, judge: JudgeModel, source: Source, on_stop: Callable[[Fault], None], kind: str) -> Session:
        return Session(judge.api, source, self._ledger, on_stop, credential_kind=kind, toolless=True, agent=judge.agent)

    def workspace(self, agent: Agent) -> Workspace:
        """For an agent that only answers a judge's question. It runs on this machine, since it is given no tools."""
        request = SandboxRequest(
            env={},
            confine=self.confined,
            hidden=self._hidden,
            programs=tuple(self.programs(agent)),
            only_ports=None,
            ports=(self.gateway.port,),
        )
        return self._make_workspace(request)


def _loopback_ports(env: dict[str, str]) -> list[int]:
    return [int(port) for value in env.values() for port in re.findall(r"://(?:localhost|127\.0\.0\.1):(\d+)", value)]
