"""`--untrusted`: refuse the scenarios that would take something of this machine's into a trial."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillprobe_runner.inputs import paths_in
from skillprobe_runner.project import Project
from skillprobe_sandbox import SandboxError
from skillprobe_sandbox.copying import walk
from skillprobe_schema import Settings
from skillprobe_schema.problems import InputError, Problem
from skillprobe_schema.scenario import Scenario


def refuse_overreach(scenarios: Sequence[Scenario], project: Project, settings: Settings) -> None:
    if settings.confine != "on" or not settings.gateway:
        raise InputError("--untrusted needs --confine on and the gateway, or the skill could read the credential")
    problems = [
        Problem(file=project.shown(scenario.source), line=scenario.line, message=f"--untrusted refuses {what}")
        for scenario in scenarios
        for what in _overreach(scenario, project.root)
    ]
    if problems:
        raise InputError(*problems)


def _overreach(scenario: Scenario, root: Path) -> Iterator[str]:
    if scenario.pass_env:
        yield "`pass_env`, which hands over this machine's variables"
    if scenario.image:
        yield "`image`, which the engine pulls or builds with your rights. Use --image, or the config's `image`"
    for path in filter(os.path.lexists, dict.fromkeys(paths_in(scenario))):
        try:
            reached = (path / name for name, real in walk(path, scenario.withheld) if not _is_within(real, root))
            if outside := next(reached, None):
                yield f"{outside}, which leads out of the project, or into a .git"
        except (SandboxError, OSError) as error:
            yield f"{path}, which cannot be examined: {error}"


def _is_within(real: Path, root: Path) -> bool:
    return real.is_relative_to(root) and ".git" not in real.relative_to(root).parts
