"""FileChangeTracker a trigger query's model calls, and end the trial the moment that the skill is picked."""

from collections.abc import Callable, Sequence

from skillprobe_gateway.exchange import SIDE, ModelRequest, Reply
from skillprobe_gateway.session import CallObserver
from skillprobe_runner.trial.staging import skill_folder
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent, Workspace
from skillprobe_schema.evidence import ToolCall


class ActivationObserver(CallObserver):
    """It sees each reply before the agent does, so the reply that picks the skill is never acted on."""

    def __init__(self, trial: Trial, agent: Agent, workspace: Workspace, end_trial: Callable[[], None]) -> None:
        scenario = trial.scenario
        self._agent, self._end_trial, self._target = agent, end_trial, scenario.skill
        self._folders = {
            skill: workspace.inside(workspace.path(skill_folder(skill, scenario, agent))) for skill in scenario.skills
        }
        self._calls_left = trial.settings.trigger_calls
        self.picked: list[str] = []
        self.withheld: list[ToolCall] = []
        """The calls of the last reply, which the agent never saw."""
        self.has_decided = False

    def ends_at_request(self, request: ModelRequest) -> bool:
        """A `/name` query brings the skill's text in with no tool call."""
        return self._note([self._agent.skill_in_text(heard.text, self._folders) for heard in request.heard])

    def ends_at_reply(self, request: ModelRequest, reply: Reply) -> bool:
        if request.thread == SIDE:
            return False
        self._calls_left -= 1
        calls = [self._agent.common_call(block.tool, block.input) for block in reply.blocks if block.tool]
        picked = [self._agent.skill_picked_by(call, self._folders) for call in calls]
        return self._note(picked, calls)

    def _note(self, picked: list[str | None], calls: Sequence[ToolCall] = ()) -> bool:
        self.picked += filter(None, picked)
        if (calls and self._calls_left <= 0) or (self._target and self._target.name in self.picked):
            self.has_decided, self.withheld = True, list(calls)
            self._end_trial()
        return self.has_decided
