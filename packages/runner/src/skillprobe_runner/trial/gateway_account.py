"""What the gateway saw of a run, which outranks what the agent says of it."""

from msgspec import Struct, structs

from skillprobe_gateway.exchange import MAIN
from skillprobe_gateway.session import Session
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Listing, Transcript

_DESCRIPTION_WARNINGS = {
    "cut": "the agent cut the description of `{}` short in its list of skills",
    "dropped": "the agent dropped the description of `{}` from its list of skills, and showed only the name",
}
_NAMES_ONLY = "this agent shows the model the names of skills, but no descriptions, unless given --show-descriptions"


class SkillListing(Struct, frozen=True):
    """How the skill under test was offered to the model."""

    shown: Listing | None = None
    warnings: tuple[str, ...] = ()


def corrected(transcript: Transcript, session: Session) -> Transcript:
    """The transcript with the gateway's counts, and with the whole of a reply that came in parts."""
    return structs.replace(
        transcript,
        turns=session.turns,
        model_calls=session.model_calls,
        output=transcript.output and _cut_off_opening(session) + transcript.output,
        model=transcript.model or (session.first_request.model if session.first_request else None),
    )


def skill_listing(session: Session, trial: Trial, agent: Agent) -> SkillListing:
    skill, request = trial.scenario.skill, session.first_request
    if not (skill and request):
        return SkillListing()
    shown = agent.listing(skill, "\n".join([*(part.text for part in request.heard), request.system]))
    if shown == "dropped" and agent.hides_descriptions and not trial.settings.show_descriptions:
        # A skill that is called by name needs no description.
        return SkillListing(shown, () if trial.scenario.prompt.startswith("/") else (_NAMES_ONLY,))
    warning = _DESCRIPTION_WARNINGS.get(shown or "")
    return SkillListing(shown, (warning.format(skill.name),) if warning else ())


def _cut_off_opening(session: Session) -> str:
    """An agent asks for the rest of a reply that ran out of tokens, and then reports only that rest."""
    earlier = [exchange.reply for exchange in session.exchanges if exchange.request.thread == MAIN][:-1]
    opening = ""
    while earlier and earlier[-1].stop == "cut_off" and not any(block.tool for block in earlier[-1].blocks):
        opening = earlier.pop().text + opening
    return opening
