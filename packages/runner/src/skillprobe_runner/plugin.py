"""What the runner brings, offered through the same hooks as any plugin's."""

from skillprobe_runner.checks import BUILT_IN
from skillprobe_runner.collect import ScenarioLoader
from skillprobe_sandbox import Confinement, Sandbox
from skillprobe_schema import Check, hookimpl
from skillprobe_schema.extensions import Loader
from skillprobe_schema.hooks import SandboxFactory
from skillprobe_schema.workspaces import SandboxRequest, Workspace


@hookimpl
def skillprobe_checks() -> tuple[type[Check], ...]:
    return BUILT_IN


@hookimpl(trylast=True)
def skillprobe_loaders() -> list[Loader]:
    return [ScenarioLoader()]


@hookimpl(trylast=True)
def skillprobe_sandbox() -> SandboxFactory:
    return _make_sandbox


def _make_sandbox(request: SandboxRequest) -> Workspace:
    confinement = Confinement(request.hidden, request.programs, request.only_ports) if request.confine else None
    return Sandbox(env=request.env, confinement=confinement)
