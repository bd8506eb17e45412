"""The hooks. A plugin is a module, named by a `skillprobe` entry point, that implements some of them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pluggy

from skillprobe_schema.agents import Agent
from skillprobe_schema.baselines import BaselineStore
from skillprobe_schema.checks import Check
from skillprobe_schema.experiments import Analyser, Variants
from skillprobe_schema.extensions import Loader, Sink
from skillprobe_schema.guests import ImageRunner
from skillprobe_schema.options import Options
from skillprobe_schema.playing import UserPlayer
from skillprobe_schema.settings import Settings
from skillprobe_schema.workspaces import SandboxRequest, Workspace

hookimpl = pluggy.HookimplMarker("skillprobe")
"""Decorate each hook's implementation with it. It is pluggy's marker, so `wrapper`, `tryfirst` and `trylast` apply."""
_hookspec = pluggy.HookspecMarker("skillprobe")

SandboxFactory = Callable[[SandboxRequest], Workspace]
"""Makes the workspace of each trial. It is called on the trial's own thread."""


@_hookspec
def skillprobe_options() -> Sequence[type[Options]]:
    """Return classes whose fields become flags, config keys and parts of the config's JSON Schema."""
    raise NotImplementedError


@_hookspec
def skillprobe_secrets() -> Sequence[str]:
    """Return the names of environment variables that hold secrets, whose values are then redacted."""
    raise NotImplementedError


@_hookspec
def skillprobe_checks() -> Sequence[type[Check]]:
    """Return assertion types for scenarios."""
    raise NotImplementedError


@_hookspec
def skillprobe_agents() -> Sequence[Agent]:
    """Return adapters for `--agent`."""
    raise NotImplementedError


@_hookspec
def skillprobe_loaders() -> Sequence[Loader]:
    """Return loaders for formats of test file."""
    raise NotImplementedError


@_hookspec
def skillprobe_sinks(settings: Settings) -> Sequence[Sink]:
    """Return sinks to receive one run's results."""
    raise NotImplementedError


@_hookspec
def skillprobe_variants(settings: Settings, root: Path) -> Sequence[Variants]:
    """Return objects that add trials, to compare the planned ones with."""
    raise NotImplementedError


@_hookspec
def skillprobe_analysers(settings: Settings) -> Sequence[Analyser]:
    """Return analysers to run on the finished report."""
    raise NotImplementedError


@_hookspec
def skillprobe_baseline_stores() -> Sequence[BaselineStore]:
    """Return stores that `--baseline` can choose by name."""
    raise NotImplementedError


@_hookspec
def skillprobe_user_players() -> Sequence[UserPlayer]:
    """Return what plays a scenario's `user`. The first is used, and a project's own plugins come first."""
    raise NotImplementedError


@_hookspec(firstresult=True)
def skillprobe_sandbox() -> SandboxFactory:
    """Return the function that makes each trial's workspace, in place of the built-in one."""
    raise NotImplementedError


@_hookspec
def skillprobe_image_runners() -> Sequence[ImageRunner]:
    """Return what makes the workspace of each trial that has an image. The first is used."""
    raise NotImplementedError


@_hookspec
def skillprobe_commands() -> Sequence[Any]:
    """Return further `click` commands. What a command returns is the exit code."""
    raise NotImplementedError
