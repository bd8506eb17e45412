"""What a cassette must not take from the machine that it is recorded or replayed on."""

import os
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from msgspec import structs

from skillprobe_sandbox.environment import search_path
from skillprobe_schema import Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.scenario import Scenario


def machine_places(root: Path, agent: Agent) -> dict[str, str]:
    """By the name of their placeholder. Of two names for one path, the first is used."""
    python_on_path = Path(shutil.which("python3") or sys.executable)
    paths = {
        "user_home": Path.home(),
        "project": root,
        "venv": python_on_path.parent.parent,
        "python": Path(sys.base_prefix),
        "own_venv": Path(sys.prefix),
        **{f"agent_program{index or ''}": path.resolve() for index, path in enumerate(agent.programs())},
    }
    found = {name: str(path) for name, path in paths.items() if _is_telling(path)}
    folders = search_path(os.environ)
    if len(folders) > 1 and any(_is_telling(Path(folder)) for folder in folders):
        found["path"] = os.pathsep.join(folders)
    return found


def _is_telling(path: Path) -> bool:
    """A short path, such as /root or /app, gives nothing away, and may well be meant literally."""
    return path.is_absolute() and len(path.parts) > 2 and path.parts[1] != "usr"


def stand_ins(scenario: Scenario, recorded_empty: Collection[str]) -> dict[str, str]:
    """For the `pass_env` variables that are not set, as on a fork's pull request, where CI may leave them empty."""
    unset = (name for name in scenario.pass_env if not os.environ.get(name))
    return {name: "" if name in recorded_empty else f"stand-in-for-{name}" for name in unset}


def with_stand_ins(trial: Trial, values: dict[str, str]) -> Trial:
    scenario = trial.scenario
    still_passed = tuple(name for name in scenario.pass_env if name not in values)
    return structs.replace(trial, scenario=structs.replace(scenario, env=scenario.env | values, pass_env=still_passed))
