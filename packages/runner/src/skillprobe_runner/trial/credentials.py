"""The user's credentials: which one a run uses, and everything that must be redacted."""

import contextlib
import os
import re
import urllib.parse
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from msgspec import structs

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.exchange import Credential
from skillprobe_gateway.session import Source
from skillprobe_runner.plan import asks_live_judge, user_calls
from skillprobe_runner.project import Registry, mode_of
from skillprobe_runner.trial.judge_model import JUDGE, USER, JudgeModel, Role, named_judge
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.credentials import load_token
from skillprobe_sandbox.environment import PROXY_VARIABLES
from skillprobe_schema import Trial, Unmeasured
from skillprobe_schema.agents import Agent
from skillprobe_schema.problems import Fault, InputError
from skillprobe_schema.scenario import Scenario

if TYPE_CHECKING:
    from skillprobe_gateway.live import Upstream

STORED_LOGIN = "the stored login"

_LOGIN_PREFIX = "sk-ant-oat"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|HEADERS")


class Credentials:
    """Finds each credential once, and keeps one connection to the model's endpoint for it."""

    def __init__(self, registry: Registry, *, uses_gateway: bool) -> None:
        cloud = {
            name: value for agent in registry.agents.values() for name, value in agent.direct_env(os.environ).items()
        }
        self.secrets = known_secrets(os.environ, registry.secret_variables)
        self.secrets |= {name: cloud[name] for name in cloud if _SECRET_NAME.search(name)}
        self._registry, self._uses_gateway = registry, uses_gateway
        self._found: dict[tuple[str, bool], Credential | None] = {}
        self._upstreams: dict[Credential, Upstream] = {}
        self._refused: dict[tuple[str, bool], str] = {}

    def close(self) -> None:
        for upstream in self._upstreams.values():
            upstream.close()

    def secrets_of(self, scenario: Scenario) -> dict[str, str]:
        return self.secrets | {name: os.environ.get(name, "") for name in scenario.pass_env}

    def find(self, api: Api, *, accepts_login: bool) -> Credential | None:
        key = (api.name, accepts_login)
        if key not in self._found:
            self._found[key] = find_credential(api, os.environ, accepts_login=accepts_login)
        return self._found[key]

    def upstream(self, api: Api, *, accepts_login: bool) -> tuple[Source, Credential]:
        credential = self._required(api, accepts_login=accepts_login)
        if credential not in self._upstreams:
            from skillprobe_gateway.live import Upstream

            self._upstreams[credential] = Upstream(api, credential, os.environ)
        return self._upstreams[credential], credential

    def direct_env(self, agent: Agent, api: Api) -> dict[str, str]:
        """The variables that the agent is handed with --no-gateway."""
        if cloud := agent.direct_env(os.environ):
            return cloud
        credential = self._required(api, accepts_login=agent.accepts_login)
        url = {api.url_variable: os.environ[api.url_variable]} if os.environ.get(api.url_variable) else {}
        return {credential.variable: credential.secret, **url}

    def judge(self, trial: Trial, role: Role = JUDGE) -> JudgeModel:
        """A subscription token is for its agent alone, so with no other credential the question goes through that."""
        typed = trial.settings.user_model if role is USER else trial.settings.grader_model
        judge = named_judge(typed, APIS[api_of(trial, self._registry).provider], role)
        agent = next((item for item in self._registry.agents.values() if item.answers_for == judge.api.name), None)
        if agent is None:
            return judge
        has_only_login = not self.find(judge.api, accepts_login=False) and self.find(judge.api, accepts_login=True)
        return structs.replace(judge, agent=agent) if has_only_login or judge.model in agent.model_aliases else judge

    def side_models(self, trial: Trial) -> list[JudgeModel]:
        """The real models that the trial may call besides its agent's."""
        is_asked = {JUDGE: asks_live_judge(trial), USER: user_calls(trial)}
        return [self.judge(trial, role) for role in is_asked if is_asked[role]]

    def judge_upstream(self, judge: JudgeModel) -> tuple[Source, Credential]:
        if self.find(judge.api, accepts_login=True) is None:
            raise Unmeasured("auth", _no_judge_credential(judge.api, judge.role))
        return self.upstream(judge.api, accepts_login=bool(judge.agent))

    def require(self, trial: Trial) -> None:
        """Raises `InputError` if a credential that the trial is sure to need is missing."""
        agent, api = self._registry.agent(trial.agent), api_of(trial, self._registry)
        cloud = agent.direct_env(os.environ)
        hint = " To use the cloud provider that you have set up, add --no-gateway." if cloud else ""
        try:
            if trial.spends and self._uses_gateway:
                self.upstream(api, accepts_login=agent.accepts_login)
            elif trial.spends:
                self.direct_env(agent, api)
            hint = ""
            for model in self.side_models(trial):
                self.judge_upstream(model)
        except Unmeasured as error:
            # `refresh` may find that every recording holds, and then it needs no credential.
            if not mode_of(trial.settings).refreshes:
                raise InputError(f"{error}{hint}") from None

    def note_refusal(self, api: Api, message: str, *, of_judge: bool = False) -> None:
        self._refused.setdefault((api.name, of_judge), message)

    def refusal(self, trial: Trial) -> Fault | None:
        """Why this trial is not worth starting: an endpoint has refused its credential, or its judge's."""
        if not self._refused:
            return None
        if trial.calls_model and (said := self._refused.get((api_of(trial, self._registry).name, False))):
            return Fault("auth", f"not started, since an earlier trial showed that {said}")
        for model in self.side_models(trial):
            if said := self._refused.get((model.api.name, True)):
                who = "an earlier trial's judge" if model.role is JUDGE else "an earlier trial"
                return Fault("auth", f"not started, since {who} showed that {said}")
        return None

    def require_quota(self, source: Source) -> None:
        """Raises `Unmeasured` if an earlier trial used up the account that this source calls."""
        for upstream in list(self._upstreams.values()):
            if upstream is source and upstream.used_up:
                raise Unmeasured("rate_limit", f"not started, since {upstream.used_up}")

    def _required(self, api: Api, *, accepts_login: bool) -> Credential:
        credential = self.find(api, accepts_login=accepts_login)
        if credential is None:
            raise Unmeasured("auth", no_credential(api, accepts_login=accepts_login))
        return credential


def api_of(trial: Trial, registry: Registry) -> Api:
    return APIS[registry.agent(trial.agent).api(trial)]


def find_credential(api: Api, environ: Mapping[str, str], *, accepts_login: bool) -> Credential | None:
    for variable in api.key_variables:
        secret = environ.get(variable, "").strip()
        is_login = variable == api.login_variable or secret.startswith(_LOGIN_PREFIX)
        if secret and (accepts_login or not is_login):
            # A subscription token is refused unless it is sent as one, whichever variable holds it.
            kind = api.login_variable if is_login and api.login_variable else variable
            return _checked(Credential(kind, secret, variable))
    if not api.needs_key(environ):
        return Credential(api.key_variables[0], "", "nowhere (no key is sent)")
    if not (accepts_login and api.login_variable):
        return None
    try:
        token = load_token()
    except SandboxError as error:
        raise InputError(str(error)) from None
    return _checked(Credential(api.login_variable, token, STORED_LOGIN)) if token else None


def no_credential(api: Api, *, accepts_login: bool) -> str:
    login = "run `skillprobe login`, or " if accepts_login and api.login_variable else ""
    free = "`--mode scripted` and `--mode replay` need none"
    no_login = " (a subscription login is for Claude Code alone)" if api.login_variable and not accepts_login else ""
    misplaced = [name for name in api.key_variables if os.environ.get(name, "").strip().startswith(_LOGIN_PREFIX)]
    if no_login and misplaced:
        return (
            f"{misplaced[0]} holds a subscription token, which is for Claude Code alone: "
            f"use `--agent claude`, or set {api.key_variables[0]} to an API key. {free}."
        )
    return f"no credential for a live model: {login}set {api.key_variables[0]}{no_login}. {free}."


def _no_judge_credential(api: Api, role: Role) -> str:
    login = "run `skillprobe login`, or " if api.login_variable else ""
    instead = f"Or choose another with {role.flag}{role.way_out}"
    return f"no credential for {role.name}: {login}set {api.key_variables[0]}. {instead}."


def known_secrets(environ: Mapping[str, str], declared: Iterable[str] = ()) -> dict[str, str]:
    """Used or not: an agent that is not confined may come across any of them. Plugins `declared` theirs."""
    secrets = {name: environ.get(name, "") for api in APIS.values() for name in api.key_variables}
    secrets |= {name: environ.get(name, "") for name in declared}
    for number, header in enumerate(environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines(), 1):
        secrets[f"ANTHROPIC_CUSTOM_HEADERS_{number}"] = header.partition(":")[2]
    for name in (*PROXY_VARIABLES, *(api.url_variable for api in APIS.values())):
        with contextlib.suppress(ValueError):
            secrets[name] = urllib.parse.urlsplit(environ.get(name, "")).password or ""
    with contextlib.suppress(SandboxError):
        secrets["stored_login"] = load_token() or ""
    return {name: secret.strip() for name, secret in secrets.items() if secret.strip()}


def _checked(credential: Credential) -> Credential:
    if not re.fullmatch(r"[ -~]+", credential.secret):
        raise InputError(f"the credential in {credential.source} holds a line break or a character that is not ASCII")
    return credential
