"""What all the trials of a run share. Whatever is missing is found here, before any of them starts."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.cassettes import format as cassettes
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.server import Gateway
from skillprobe_gateway.session import Source
from skillprobe_runner.project import CASSETTE_FOLDER, Project, Registry
from skillprobe_runner.trial.credentials import (
    find_credential,
    known_secrets,
    no_credential,
    no_judge_credential,
    secrets_among,
)
from skillprobe_runner.trial.graders import Grader, asks_live_judge, named_grader
from skillprobe_runner.trial.temp_disk import TempDisk
from skillprobe_sandbox import confinement_problem
from skillprobe_schema import Settings, Trial, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import Fault, InputError

_WITHOUT_GATEWAY = (
    "--no-gateway gives the real credential to the agent and to every command that it runs. Also lost: "
    "record and replay, --max-cost, `network: false`, a quick stop on a bad credential, and counts of our own."
)


class Resources:
    def __init__(self, project: Project, registry: Registry, settings: Settings) -> None:
        _refuse_contradictions(settings)
        self.project, self.registry, self.settings = project, registry, settings
        self.make_workspace = registry.make_workspace
        self.notices: list[str] = [] if settings.gateway else [_WITHOUT_GATEWAY]
        self.confined = self._decide_confinement()
        self.secrets = known_secrets(os.environ)
        self.ledger = Ledger(settings.prices, settings.max_cost)
        self.temp_disk = TempDisk()
        self.programs: dict[str, list[Path]] = {}
        self.refused_judges: dict[str, str] = {}
        """By API, what its endpoint said of the judge's credential."""
        self.price_probes: set[str] = set()
        """Models whose price an agent has been asked for."""
        self.price_lock = threading.Lock()
        self._credentials: dict[tuple[str, bool], Credential | None] = {}
        self._upstreams: dict[Credential, Source] = {}
        self.gateway = Gateway()

    def close(self) -> None:
        self.gateway.close()
        for upstream in self._upstreams.values():
            upstream.close()

    def prepare(self, trials: Sequence[Trial]) -> None:
        """Raises `InputError` if an agent or a credential that these trials need is missing."""
        for trial in trials:
            self._prepare_agent(self.registry.agent(trial.agent))
            if trial.settings.spends:
                self._prepare_access(trial)
            if trial.settings.mode in ("record", "refresh"):
                path = self.project.root / CASSETTE_FOLDER / f"{trial.id}{cassettes.SUFFIX}"
                cassettes.refuse_unwritable(path, self.project.shown(path))
            if asks_live_judge(trial):
                self._prepare_judge(trial)

    def api(self, trial: Trial) -> Api:
        return APIS[self.registry.agent(trial.agent).api(trial)]

    def credential(self, api: Api, *, accepts_login: bool) -> Credential | None:
        key = (api.name, accepts_login)
        if key not in self._credentials:
            self._credentials[key] = find_credential(api, os.environ, accepts_login=accepts_login)
        return self._credentials[key]

    def upstream(self, api: Api, *, accepts_login: bool) -> tuple[Source, Credential]:
        credential = self.credential(api, accepts_login=accepts_login)
        if credential is None:
            raise Unmeasured("auth", no_credential(api, accepts_login=accepts_login))
        if credential not in self._upstreams:
            from skillprobe_gateway.live import Upstream

            self._upstreams[credential] = Upstream(api, credential, os.environ)
        return self._upstreams[credential], credential

    def grader(self, trial: Trial) -> Grader:
        """A subscription token is for its agent alone, so with no other credential the question goes through that."""
        grader = named_grader(trial.settings.grader_model, APIS[self.api(trial).provider])
        agent = next((item for item in self.registry.agents.values() if item.answers_for == grader.api.name), None)
        if agent is None:
            return grader
        has_key = self.credential(grader.api, accepts_login=False)
        has_only_login = not has_key and self.credential(grader.api, accepts_login=True)
        return structs.replace(grader, agent=agent) if has_only_login or grader.model in agent.model_aliases else grader

    def judge_upstream(self, grader: Grader) -> tuple[Source, Credential]:
        if self.credential(grader.api, accepts_login=True) is None:
            raise Unmeasured("auth", no_judge_credential(grader.api))
        return self.upstream(grader.api, accepts_login=bool(grader.agent))

    def judge_refusal(self, trial: Trial) -> Fault | None:
        """Why this trial is not worth starting: its judge's credential is known to be bad."""
        said = self.refused_judges and asks_live_judge(trial) and self.refused_judges.get(self.grader(trial).api.name)
        return Fault("auth", f"not started, since an earlier trial's judge showed that {said}") if said else None

    def direct_env(self, trial: Trial) -> dict[str, str]:
        """What the agent is handed with --no-gateway."""
        agent, api = self.registry.agent(trial.agent), self.api(trial)
        if cloud := agent.direct_env(os.environ):
            return cloud
        credential = self.credential(api, accepts_login=agent.accepts_login)
        if credential is None:
            raise Unmeasured("auth", no_credential(api, accepts_login=agent.accepts_login))
        url = {api.url_variable: os.environ[api.url_variable]} if os.environ.get(api.url_variable) else {}
        return {credential.variable: credential.secret, **url}

    def _prepare_agent(self, agent: Agent) -> None:
        if agent.name not in self.programs:
            self.programs[agent.name] = agent.programs()
            self.secrets |= secrets_among(agent.direct_env(os.environ))

    def _prepare_judge(self, trial: Trial) -> None:
        grader = self.grader(trial)
        if grader.agent:
            self._prepare_agent(grader.agent)
        try:
            self.judge_upstream(grader)
        except Unmeasured as error:
            if trial.settings.mode != "refresh":
                raise InputError(str(error)) from None

    def _prepare_access(self, trial: Trial) -> None:
        agent = self.registry.agent(trial.agent)
        try:
            if self.settings.gateway:
                self.upstream(self.api(trial), accepts_login=agent.accepts_login)
            else:
                self.direct_env(trial)
        except Unmeasured as error:
            # `refresh` may find that every recording holds, and then it needs no credential.
            if self.settings.mode != "refresh":
                cloud = " To use the cloud provider that you have set up, add --no-gateway."
                raise InputError(f"{error}{cloud if agent.direct_env(os.environ) else ''}") from None

    def _decide_confinement(self) -> bool:
        if self.settings.confine == "off":
            return False
        problem = confinement_problem()
        if problem and self.settings.confine == "on":
            raise InputError(f"--confine on cannot be honoured: {problem}")
        if problem:
            self.notices.append(f"the agent is not confined, and can reach all that you can: {problem}")
        return problem is None


def _refuse_contradictions(settings: Settings) -> None:
    if not settings.gateway and settings.mode != "live":
        raise InputError(f"--mode {settings.mode} needs the gateway: drop --no-gateway")
    if not settings.gateway and settings.max_cost is not None:
        raise InputError("--max-cost is kept by the gateway: drop --no-gateway")
    if settings.prune and settings.mode != "refresh":
        raise InputError("--prune goes with --mode refresh")
