"""Learn the prices that the price table lacks from an agent, which knows its newest models first."""

import contextlib
import threading
from collections.abc import Callable, Sequence

from msgspec import structs

from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.exchange import Tokens
from skillprobe_gateway.prices import Ledger, unknown_price
from skillprobe_runner.project import Registry
from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Stopped
from skillprobe_runner.trial.credentials import Credentials, api_of
from skillprobe_runner.trial.judge_model import JudgeModel
from skillprobe_runner.trial.launcher import Launcher
from skillprobe_runner.trial.probing import bare_scenario, probe
from skillprobe_schema import Trial
from skillprobe_schema.evidence import Usage
from skillprobe_schema.problems import InputError
from skillprobe_schema.settings import Price

_SAMPLES = (
    Tokens(input=1000),
    Tokens(output=1000),
    Tokens(1000, cache_read=1000),
    Tokens(1000, cache_write=1000),
    Tokens(1000, cache_write=1000, cache_write_long=1000),
)
"""In the order of the fields of `Price`."""


class PriceFinder:
    def __init__(self, registry: Registry, launcher: Launcher, credentials: Credentials, ledger: Ledger) -> None:
        self._registry, self._launcher, self._credentials, self._ledger = registry, launcher, credentials, ledger
        self._asked_about: set[str] = set()
        self._lock = threading.Lock()

    def require(self, trials: Sequence[Trial], beside: Sequence[tuple[Trial, JudgeModel]] = ()) -> None:
        """A budget can be kept only if the price of each model is known before the first call."""
        payers = [trial for trial in trials if trial.spends]
        beside = [*beside, *((trial, model) for trial in trials for model in self._credentials.side_models(trial))]
        payers += filter(None, (self._judge_as_trial(trial, model) for trial, model in beside))
        for (_, _, api), trial in {(t.agent, t.model, api_of(t, self._registry)): t for t in payers}.items():
            if trial.model and self._ledger.knows(api.provider, trial.model):
                continue
            credential = self._credentials.find(api, accepts_login=self._registry.agent(trial.agent).accepts_login)
            kind = credential.variable if credential else None
            request = probe(self._launcher, _bare(trial), kind=kind)[1].session.first_request
            model = request.model if request else trial.model or "the agent's own model"
            if not self._ledger.knows(api.provider, model):
                self._learn(trial, kind, model)

    def learn_for_judge(self, trial: Trial, api: Api, model: str, checkpoint: Callable[[], None]) -> None:
        """Ask the trial's agent, once, for the price of the judge's model."""
        if self._registry.agent(trial.agent).answers_for == api.name:
            self._learn_once(trial, api, model, checkpoint)

    def with_cost(self, attempt: Attempt, usage: Usage, checkpoint: Callable[[], None]) -> Usage:
        """An agent that we ended, as when a trigger query fires, gave no bill. It can still tell its prices."""
        session = attempt.session
        if usage.cost_usd is not None or not (session.charges and attempt.agent.reports_list_cost):
            return usage
        with contextlib.suppress(Stopped):
            for model in dict(session.charges):
                self._learn_once(attempt.trial, session.api, model, checkpoint)
        return session.usage()

    def _learn_once(self, trial: Trial, api: Api, model: str, checkpoint: Callable[[], None]) -> None:
        with self._lock, contextlib.suppress(InputError):
            if model not in self._asked_about and not self._ledger.knows(api.provider, model):
                self._asked_about.add(model)
                self._learn(structs.replace(trial, model=model), None, model, checkpoint)

    def _judge_as_trial(self, trial: Trial, judge: JudgeModel) -> Trial | None:
        """A trial whose agent can tell the judge's price, unless that is known."""
        agent = self._registry.agent(trial.agent)
        if judge.model is None:
            return trial
        if self._ledger.knows(judge.api.provider, judge.model):
            return None
        if not judge.agent and agent.answers_for != judge.api.name:
            raise InputError(unknown_price(judge.model))
        return structs.replace(trial, agent=(judge.agent or agent).name, model=judge.model)

    def _learn(self, trial: Trial, kind: str | None, model: str, checkpoint: Callable[[], None] = lambda: None) -> None:
        """Read the price off the agent's bills for a few small scripted replies."""
        rates = []
        for tokens in _SAMPLES:
            checkpoint()
            cost = probe(self._launcher, _bare(trial), tokens, kind)[1].reported_usage.cost_usd
            if not cost:
                raise InputError(unknown_price(model))
            rates.append(round(cost * 1000, 6))
        self._ledger.prices[model] = Price(*rates)


def _bare(trial: Trial) -> Trial:
    return structs.replace(trial, scenario=bare_scenario(trial.scenario.source.parent))
