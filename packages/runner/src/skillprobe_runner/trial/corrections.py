"""Correct what an agent says of its own run by what the gateway saw."""

from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.session import Exchange, Session
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Evidence

_DESCRIPTION_WARNINGS = {
    "cut": "the agent cut the description of `{}` short in its list of skills",
    "dropped": "the agent dropped the description of `{}` from its list of skills, and showed only the name",
}
_NAMES_ONLY = "this agent shows the model the names of skills, but no descriptions, unless given --show-descriptions"


def correct_by_gateway(evidence: Evidence, session: Session, trial: Trial, agent: Agent) -> None:
    skill, settings = trial.scenario.skill, trial.settings
    session.settle()
    evidence.turns, evidence.model_calls = session.turns, session.model_calls
    evidence.usage = session.usage(evidence.usage)
    evidence.output = cut_off_opening(session.exchanges) + evidence.output if evidence.output else ""
    if session.first_request:
        evidence.model = evidence.model or session.first_request.model
        text = "\n".join([*(heard.text for heard in session.first_request.heard), session.first_request.system])
        evidence.listing = agent.listing(skill, text) if skill else None
    if evidence.listing == "dropped" and agent.hides_descriptions and not settings.show_descriptions:
        # A skill that is called by name needs no description.
        evidence.warnings += [] if trial.scenario.prompt.startswith("/") else [_NAMES_ONLY]
    elif skill and evidence.listing in _DESCRIPTION_WARNINGS:
        evidence.warnings.append(_DESCRIPTION_WARNINGS[evidence.listing].format(skill.name))


def cut_off_opening(exchanges: list[Exchange]) -> str:
    """An agent asks for the rest of a reply that ran out of tokens, and then reports only that rest."""
    earlier = [exchange.reply for exchange in exchanges if exchange.request.thread == MAIN][:-1]
    opening = ""
    while earlier and earlier[-1].stop == "cut_off" and not any(block.tool for block in earlier[-1].blocks):
        opening = "".join(block.text or "" for block in earlier.pop().blocks) + opening
    return opening
