"""A `/name args` prompt, for agents that invoke a skill in some other way."""

from skillprobe_runner.collect import SLASH_COMMAND
from skillprobe_runner.project import suggest
from skillprobe_schema import Scenario, Skill, Unmeasured


def invoked_skill(prompt: str, scenario: Scenario) -> tuple[Skill, str] | None:
    """The skill that the prompt calls, and its arguments. Raises `Unmeasured` if it calls one that is not there."""
    typed = SLASH_COMMAND.fullmatch(prompt)
    if not typed:
        return None
    # A folder's name beats another skill's alias.
    for skill in sorted(scenario.skills, key=lambda skill: skill.name != typed[1]):
        if typed[1] in skill.names:
            return skill, (typed[2] or "").strip()
    if scenario.should_trigger is not None:
        return None
    installed = [f"/{skill.name}" for skill in scenario.skills]
    hint = suggest(f"/{typed[1]}", installed) if installed else ""
    message = f"`/{typed[1]}` is no skill, and would be sent to the model as plain text. {hint}"
    raise Unmeasured("skill_not_loaded", message.strip())
