"""Watch a trigger query's model calls, and end the trial the moment that the skill is picked."""

from collections.abc import Callable, Sequence

from skillprobe_gateway.exchange import ModelRequest, Reply
from skillprobe_gateway.session import CallObserver
from skillprobe_runner.trial.skill_use import SkillFinder
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import ToolCall
from skillprobe_schema.skills import Skill


class ActivationObserver(CallObserver):
    """It sees each reply before the agent does, so the reply that picks the skill is never acted on."""

    def __init__(self, trial: Trial, agent: Agent, finder: SkillFinder, end_trial: Callable[[], None]) -> None:
        self._agent, self._finder, self._end_trial, self._target = agent, finder, end_trial, trial.scenario.skill
        self._calls_left = trial.settings.trigger_calls
        self._inputs: dict[str | None, str] = {}
        self._first_request = ""
        self.picked: list[str] = []
        self.withheld: list[ToolCall] = []
        """The calls of the last reply, which the agent never saw."""
        self.has_decided = False

    def ends_at_request(self, request: ModelRequest) -> bool:
        """A `/name` query, or a command that was not taken for a pick, brings the skill's text in."""
        if not request.is_aside:
            self._first_request = self._first_request or request.text
        return self._note(self._finder.in_request(request, self._inputs))

    def ends_at_reply(self, request: ModelRequest, reply: Reply) -> bool:
        if request.is_aside:
            return False
        self._calls_left -= 1
        self._inputs |= {block.id: str(block.input) for block in reply.blocks if block.tool}
        calls = [self._agent.common_call(block.tool, block.input) for block in reply.blocks if block.tool]
        return self._note([self._pick(call) for call in calls], calls)

    def _pick(self, call: ToolCall) -> str | None:
        name = self._agent.skill_picked_by(call, self._finder.folders)
        skill = next((skill for skill in self._finder.folders if skill.name == name), None)
        typed = str(call.input.get("skill")).strip().removeprefix("/")
        if not skill or call.name != "Skill" or ":" in typed or typed == self._agent.listed_name(skill):
            return name
        # A short name or an alias loses to another skill that is listed under it.
        is_taken = self._agent.listing(Skill(skill.path, typed), self._first_request) not in (None, "unlisted")
        return f"{typed} (another skill of that name)" if is_taken else name

    def _note(self, picked: Sequence[str | None], calls: Sequence[ToolCall] = ()) -> bool:
        self.picked += filter(None, picked)
        if (calls and self._calls_left <= 0) or (self._target and self._target.name in self.picked):
            self.has_decided, self.withheld = True, list(calls)
            self._end_trial()
        return self.has_decided
