"""The machine that a cassette is recorded or replayed on: what is set aside of it, and what is noted."""

import functools
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path

from msgspec import structs

from skillprobe_sandbox.environment import find_program, search_path
from skillprobe_sandbox.shell import find_bash
from skillprobe_schema import Image, Trial
from skillprobe_schema.agents import Agent
from skillprobe_schema.scenario import Scenario

_COMMON_PROGRAMS = ("bash", "sed", "git", "python3", "node")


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


def describe_machine(image: Image | None = None, *, confined: bool) -> dict[str, str]:
    """What most often makes the same commands give other results."""
    if image:
        return {"system": "Linux", "isolation": f"a container of {image.reference or 'the Dockerfile'}"}
    zone = datetime.now().astimezone().strftime("UTC%z")
    isolation = "confined" if confined else "not confined"
    return {
        "system": platform.system(),
        "processor": platform.machine(),
        **_versions(),
        "zone": zone,
        "isolation": isolation,
    }


def machine_differences(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [f"{name} was {then[name]}, and is {now[name]}" for name in then if now.get(name, then[name]) != then[name]]


@functools.cache
def _versions() -> dict[str, str]:
    return {name: _version(name) for name in _COMMON_PROGRAMS}


def _version(name: str) -> str:
    program = find_bash() if name == "bash" else find_program(name)
    if program is None:
        return "missing"
    try:
        # Not in the project, whose files might choose what a version manager runs.
        done = subprocess.run(
            [program, "--version"], cwd=os.sep, stdin=subprocess.DEVNULL, capture_output=True, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return "unknown"
    found = re.search(rb"\d+(\.\d+)+", done.stdout) if not done.returncode else None
    return found[0].decode() if found else "unknown"
