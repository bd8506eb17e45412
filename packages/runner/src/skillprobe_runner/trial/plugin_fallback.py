"""Give an agent that loads no plugins the skill alone, which is how that agent's users have it."""

import re
from typing import Any

from msgspec import structs

from skillprobe_runner.checks import SkillNotUsed, SkillUsed
from skillprobe_runner.collect import why_plugin_is_needed
from skillprobe_schema import Check, Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.scenario import Scenario, ScriptedCall


def as_agent_installs(trial: Trial, agent: Agent) -> tuple[Trial, list[str]]:
    """The trial, and warnings of what it lacks. One that tests the plugin itself is left as it is, to be refused."""
    scenario, skill, warnings = trial.scenario, trial.scenario.skill, []
    if agent.plugins_folder is not None or scenario.plugin_role == "subject" or skill is None:
        return trial, []
    if skill.plugin and skill.name == skill.listed_name:  # Without its prefix, it would take a rival's folder.
        return trial, []
    scenario = _without_prefixes(scenario)
    for plugin in trial.scenario.plugins:
        if any(prompt.lstrip().startswith(f"/{plugin.name}:") for prompt in scenario.prompts):
            return trial, []
        need = why_plugin_is_needed(skill, plugin, scenario.withheld)
        if need or scenario.plugin_role == "named":
            lack = f"the agent `{agent.name}` loads no plugins, so `{skill.name}` ran without `{plugin.name}`"
            warnings.append(f"{lack}, though {need}" if need else lack)
        scenario = scenario.with_plugin_replaced(plugin, None)
    return structs.replace(trial, scenario=scenario), warnings


def _without_prefixes(scenario: Scenario) -> Scenario:
    """Call the skills that stay by their bare names."""
    staying = [skill for skill in (scenario.skill, *scenario.rivals) if skill and skill.plugin]
    bare = {name: skill.name for skill in staying for name in skill.names if name.startswith(f"{skill.plugin}:")}

    def in_prompt(prompt: str) -> str:
        return re.sub(r"^/([\w:.-]+)", lambda typed: f"/{bare.get(typed[1], typed[1])}", prompt)

    def in_reply(reply: Any) -> Any:
        if isinstance(reply, tuple):
            return tuple(map(in_reply, reply))
        if isinstance(reply, ScriptedCall) and reply.tool == "Skill" and str(reply.input.get("skill")) in bare:
            return structs.replace(reply, input=reply.input | {"skill": bare[reply.input["skill"]]})
        return reply

    def in_check(check: Check) -> Check:
        if isinstance(check, SkillUsed | SkillNotUsed) and check.name in bare:
            return structs.replace(check, name=bare[check.name])
        return check

    return structs.replace(
        scenario,
        prompt=in_prompt(scenario.prompt),
        follow_ups=tuple(map(in_prompt, scenario.follow_ups)),
        script=in_reply(scenario.script),
        checks=tuple(map(in_check, scenario.checks)),
    )
