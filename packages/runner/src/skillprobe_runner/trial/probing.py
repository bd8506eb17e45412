"""Ask the real agent a question at no cost, by giving it scripted replies."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from skillprobe_gateway.exchange import Tokens
from skillprobe_gateway.scripted import Script
from skillprobe_runner.trial.attempt import Attempt
from skillprobe_runner.trial.control import Control
from skillprobe_runner.trial.launcher import Launcher
from skillprobe_schema import Settings, Trial
from skillprobe_schema.evidence import Evidence
from skillprobe_schema.scenario import Fixture, Scenario, ScriptedReply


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
        trial.scenario, prompt="Say OK.", fixture=Fixture(), pass_env=(), network=True, reruns=False
    )
    given = trial.settings
    settings = Settings(mode="scripted", timeout=60, provider=given.provider, show_descriptions=given.show_descriptions)
    source = Script(script, tokens)
    with launcher.attempt(structs.replace(trial, scenario=scenario, settings=settings), Control(), source, kind) as run:
        source.agent = run.agent
        return run.run("scripted", trial.model), run
