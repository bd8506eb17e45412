"""Ask the real agent a question at no cost, by giving it one scripted reply."""

import contextlib
from collections.abc import Callable, Sequence

from msgspec import structs

from skillprobe_gateway.apis.base import Api
from skillprobe_gateway.exchange import Tokens
from skillprobe_gateway.prices import unknown_price
from skillprobe_gateway.scripted import Script
from skillprobe_runner.project import Project
from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control
from skillprobe_runner.trial.graders import asks_live_judge
from skillprobe_runner.trial.resources import Resources
from skillprobe_schema import Settings, Trial
from skillprobe_schema.problems import InputError
from skillprobe_schema.scenario import Fixture, Scenario, ScriptedReply
from skillprobe_schema.settings import Price

_SAMPLES = (Tokens(input=1000), Tokens(output=1000), Tokens(1000, cache_read=1000), Tokens(1000, cache_write=1000))


def bare_scenario(project: Project) -> Scenario:
    return Scenario(name="probe", source=project.root / "probe", skill=None, prompt="", checks=())


def probe(
    resources: Resources,
    trial: Trial,
    tokens: Tokens | None = None,
    kind: str | None = None,
    script: Sequence[ScriptedReply] = ("OK",),
) -> Attempt:
    """Run the trial's agent, model and skills, with no fixture, on a prompt that asks for nothing."""
    scenario = structs.replace(
        trial.scenario, prompt="Say OK.", fixture=Fixture(), pass_env=(), network=True, reruns=False
    )
    given = trial.settings
    settings = Settings(mode="scripted", timeout=60, provider=given.provider, show_descriptions=given.show_descriptions)
    trial = structs.replace(trial, scenario=scenario, settings=settings)
    resources.prepare([trial])
    kind = kind or resources.api(trial).key_variables[0]
    source = Script(script, tokens, resources.registry.agent(trial.agent))
    with Attempt(trial, resources, Control(), source, kind) as attempt:
        attempt.run("scripted", trial.model)
    return attempt


def require_prices(resources: Resources, trials: Sequence[Trial]) -> None:
    """A budget can be kept only if the price of each model is known before the first call."""
    payers = [trial for trial in trials if trial.settings.spends]
    payers += filter(None, (_judge_as_trial(resources, trial) for trial in trials if asks_live_judge(trial)))
    for trial in {(trial.agent, trial.model, resources.api(trial)): trial for trial in payers}.values():
        api, ledger = resources.api(trial), resources.ledger
        if trial.model and ledger.knows(api.provider, trial.model):
            continue
        credential = resources.credential(api, accepts_login=resources.registry.agent(trial.agent).accepts_login)
        kind = credential.variable if credential else None
        bare_trial = structs.replace(trial, scenario=bare_scenario(resources.project))
        request = probe(resources, bare_trial, kind=kind).session.first_request
        model = request.model if request else trial.model or "the agent's own model"
        if not ledger.knows(api.provider, model):
            ledger.prices[model] = _agents_price(resources, bare_trial, kind, model)


def learn_price(resources: Resources, trial: Trial, api: Api, model: str, checkpoint: Callable[[], None]) -> None:
    """Ask the trial's agent, once, for the price of a judge's model that the price table lacks."""
    if resources.registry.agent(trial.agent).answers_for != api.name:
        return
    with resources.price_lock, contextlib.suppress(InputError):
        if model not in resources.price_probes and not resources.ledger.knows(api.provider, model):
            resources.price_probes.add(model)
            bare_trial = structs.replace(trial, scenario=bare_scenario(resources.project), model=model)
            resources.ledger.prices[model] = _agents_price(resources, bare_trial, None, model, checkpoint)


def _judge_as_trial(resources: Resources, trial: Trial) -> Trial | None:
    """A trial whose agent can tell the judge's price, unless that is known."""
    grader, agent = resources.grader(trial), resources.registry.agent(trial.agent)
    if grader.model is None:
        return trial
    if resources.ledger.knows(grader.api.provider, grader.model):
        return None
    if not grader.agent and agent.answers_for != grader.api.name:
        raise InputError(unknown_price(grader.model))
    return structs.replace(trial, agent=(grader.agent or agent).name, model=grader.model)


def _agents_price(
    resources: Resources, trial: Trial, kind: str | None, model: str, checkpoint: Callable[[], None] = lambda: None
) -> Price:
    """An agent knows its newest model's list price before the price table does. Read it off four small bills."""
    rates = []
    for tokens in _SAMPLES:
        checkpoint()
        cost = probe(resources, trial, tokens, kind).reported_usage.cost_usd
        if not cost:
            raise InputError(unknown_price(model))
        rates.append(round(cost * 1000, 6))
    return Price(*rates)
