"""What the gateway saw of a run, which outranks what the agent says of it."""

from collections.abc import Sequence

from msgspec import Struct, structs

from skillprobe_gateway.exchange import MAIN, SIDE, Reply
from skillprobe_gateway.session import Exchange, Session
from skillprobe_runner.trial.call_account import with_witnessed_calls
from skillprobe_runner.trial.skill_use import SkillFinder, invocations, not_invoked, own_model
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Listing, Message, Transcript
from skillprobe_schema.problems import Fault

_DESCRIPTION_WARNINGS = {
    "cut": "the agent cut the description of `{}` short in its list of skills",
    "dropped": "the agent dropped the description of `{}` from its list of skills, and showed only the name",
}
_NAMES_ONLY = "this agent shows the model the names of skills, but no descriptions, unless given --show-descriptions"
_UNFINISHED = {
    "cut_off": "the model's reply was cut off by a limit on tokens",
    "refused": "the model or its provider refused to answer",
    "paused": "the model paused before the end of its reply",
    "unknown": "the model's reply ended for an unknown reason",
}


class SkillListing(Struct, frozen=True):
    """How the skill under test was offered to the model."""

    shown: Listing | None = None
    warnings: tuple[str, ...] = ()


class GatewayAccount:
    def __init__(self, trial: Trial, agent: Agent, session: Session, finder: SkillFinder) -> None:
        self._trial, self._agent, self._session, self._finder = trial, agent, session, finder

    def corrected(self, reported: Transcript) -> Transcript:
        """The agent's account so far, with all that the gateway saw put in place of its own."""
        session, exchanges = self._session, list(self._session.exchanges)
        told = structs.replace(reported, messages=_without_asides(reported.messages, exchanges))
        told = with_witnessed_calls(told, exchanges, self._agent)
        invoked = (skill.name for meant in invocations(self._trial.scenario, reported).values() for skill in meant)
        loads = self._finder.loads(exchanges, [*reported.skills_used, *invoked])
        installed = {skill.name for skill in self._trial.scenario.skills}
        # Only the agent can name a skill of its own.
        used = [name for name in reported.skills_used if name in loads or name not in installed or not exchanges]
        fault = reported.fault or (not_invoked(self._trial.scenario, reported, loads) if exchanges else None)
        return structs.replace(
            told,
            turns=session.turns,
            model_calls=session.model_calls,
            output="" if fault else self.response(reported.output),
            skills_used=list(dict.fromkeys([*used, *loads])),
            model=self._model(reported.model),
            skill_model=own_model(self._trial, loads, exchanges),
            fault=fault,
        )

    def response(self, reported: str) -> str:
        """The whole of the final reply. If that is a tool call, only the agent knows what it made of it."""
        replies = self._session.replies_to_prompt
        if not replies or replies[-1].calls_tool:
            return reported
        between = self._session.api.between_texts
        parts = [*_opening(replies), replies[-1]]
        return "".join(between.join(block.text for block in reply.blocks if block.text) for reply in parts)

    def ending(self, *, out_of_turns: bool = False) -> Fault | None:
        """Why the final reply cannot be graded. Half an answer would pass every negative check, and fail the others."""
        return self._main_ending(out_of_turns) or subagent_ending(list(self._session.exchanges))

    def _main_ending(self, out_of_turns: bool) -> Fault | None:
        session = self._session
        # An agent that offers no tools has no main thread.
        replies = session.replies_to_prompt if session.turns else [item.reply for item in session.exchanges[-1:]]
        if not replies or (out_of_turns and replies[-1].calls_tool):
            return None
        if why := _why_unfinished(replies):
            return Fault("provider", why)
        if replies[-1].is_blank and (out_of_turns or self._trial.scenario.should_trigger is not None):
            return Fault("provider", "the model's reply was empty")
        return None

    def listing(self) -> SkillListing:
        trial, agent = self._trial, self._agent
        skill, request = trial.scenario.skill, self._session.first_request
        if not (skill and request):
            return SkillListing()
        shown = agent.listing(skill, request.text)
        if shown == "dropped" and agent.hides_descriptions and not trial.settings.show_descriptions:
            # A skill that is called by name needs no description.
            return SkillListing(shown, () if trial.scenario.prompt.startswith("/") else (_NAMES_ONLY,))
        warning = _DESCRIPTION_WARNINGS.get(shown or "")
        return SkillListing(shown, (warning.format(skill.name),) if warning else ())

    def _model(self, reported: str | None) -> str | None:
        """The agent's name for the model stands if it is that of the model called: it may add a provider."""
        session = self._session
        first = next((item.request for item in session.exchanges if item.is_conversation), session.first_request)
        if first is None or (reported and (first.thread == SIDE or first.model in reported or reported in first.model)):
            return reported
        return first.model


def subagent_ending(exchanges: Sequence[Exchange]) -> Fault | None:
    """A subagent whose final reply is not whole leaves the main thread to finish on half the facts."""
    threads: dict[str, list[Reply]] = {}
    for item in exchanges:
        if item.request.thread != MAIN and not item.request.is_aside:
            threads.setdefault(item.request.thread, []).append(item.reply)
    why = next(filter(None, map(_why_unfinished, threads.values())), None)
    return Fault("provider", f"in a subagent, {why}") if why else None


def _why_unfinished(replies: Sequence[Reply]) -> str | None:
    last = replies[-1]
    if last.is_blank and last.stop == "end":
        last = next(reversed(_opening(replies)), last)
    if last.stop == "end":
        return None
    return _UNFINISHED[last.stop] + (f" ({last.stop_reason})" if last.stop_reason else "")


def _opening(replies: Sequence[Reply]) -> list[Reply]:
    """The earlier parts of the last reply: an agent asks for the rest of one that ran out of tokens."""
    parts: list[Reply] = []
    for reply in reversed(replies[:-1]):
        if reply.is_blank:
            continue
        if reply.calls_tool or reply.stop not in ("cut_off", "paused"):
            break
        parts.insert(0, reply)
    return parts


def _without_asides(messages: Sequence[Message], exchanges: Sequence[Exchange]) -> list[Message]:
    """An agent may report a summary of its context as if it had said that to the user."""
    asides = {item.reply.text.strip() for item in exchanges if item.request.purpose and not item.is_conversation}
    asides -= {item.reply.text.strip() for item in exchanges if item.is_conversation}
    return [message for message in messages if message.role == "user" or message.text.strip() not in asides]
