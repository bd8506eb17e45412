"""Ask the real agent a question at no cost, by giving it scripted replies."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_gateway.exchange import Tokens
from skillprobe_gateway.scripted import Script
from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control
from skillprobe_runner.trial.launcher import Launcher
from skillprobe_schema import Trial
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.scenario import Fixture, Requirements, Scenario, ScriptedReply

# The agent is set up as in the trial, but nothing is spent, and the trial's limits do not apply.
_PROBING = {"mode": "scripted", "gateway": True, "judge": False, "timeout": 60, "max_turns": 8, "trigger_calls": 3}


def bare_scenario(root: Path) -> Scenario:
    return Scenario(name="probe", source=root / "probe", skill=None, prompt="", checks=())


def probe(
    launcher: Launcher,
    trial: Trial,
    tokens: Tokens | None = None,
    kind: str | None = None,
    script: Sequence[ScriptedReply] = ("OK",),
) -> tuple[Evidence, Attempt]:
    """Run the trial's agent, model and skills, with no fixture, on a prompt that asks for nothing."""
    scenario = structs.replace(
        trial.scenario,
        prompt="Say OK.",
        fixture=Fixture(),
        requires=Requirements(),
        pass_env=(),
        network=True,
        reruns=False,
        user=None,
    )
    settings = structs.replace(trial.settings.for_trial_alone(), **_PROBING)
    source = Script(script, tokens)
    with launcher.attempt(structs.replace(trial, scenario=scenario, settings=settings), Control(), source, kind) as run:
        source.agent = run.agent
        return run.run("scripted", trial.model), run
