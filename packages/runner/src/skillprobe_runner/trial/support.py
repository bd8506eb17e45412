"""Find what a trial needs that its agent or this machine cannot give."""

from skillprobe_runner.checks import tools_needed
from skillprobe_runner.stubs import unsupported_stubs
from skillprobe_runner.trial.user import unsupported_dialogue
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent


def why_unsupported(trial: Trial, agent: Agent, *, confined: bool) -> str | None:
    scenario, has_gateway = trial.scenario, trial.settings.gateway
    if not scenario.network and not ((confined or trial.image) and has_gateway):
        return "`network: false` needs confinement and the gateway"
    if scenario.should_trigger is not None and not (has_gateway and agent.has_tools):
        return "a trigger query needs the gateway, and an agent that picks skills"
    if trial.image and trial.image.as_built and not agent.has_tools:
        return f"its work is done in its image, and the agent `{agent.name}` has no tools"
    if lacked := [tool for tool in tools_needed(scenario.checks) if tool in agent.lacks_tools]:
        return f"a check needs a call of `{lacked[0]}`, and the agent `{agent.name}` has no such tool"
    if scenario.plugins and agent.plugins_folder is None:
        return f"the agent `{agent.name}` cannot load a plugin folder"
    return unsupported_dialogue(agent, trial) or unsupported_stubs(scenario.stubs, agent) or agent.unsupported(trial)
