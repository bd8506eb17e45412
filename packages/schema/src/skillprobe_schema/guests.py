"""Trials that run on another system than this machine's, such as a container's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from skillprobe_schema.agents import Agent, LinuxSystem
from skillprobe_schema.checks import CommandResult
from skillprobe_schema.images import Image
from skillprobe_schema.workspaces import SandboxRequest, ServingWorkspace

Installer = Callable[[Literal["python", "npm"], str, LinuxSystem], Path]
"""Installs a package's build for that system from the user's index, once for all runs, and gives its folder.

An npm package then lies in `lib/node_modules`, and a Python package in `site-packages`. It raises `Unmeasured`.
"""


class HostCall(Protocol):
    """One run of a program that is answered from skillprobe's own process, as a stub is."""

    @property
    def args(self) -> Sequence[str]: ...
    @property
    def variables(self) -> Collection[str]:
        """The names in its environment."""

    def read(self) -> bytes:
        """Take the next piece of its stdin, which is empty at the end. Nothing is read until this is called."""

    def write(self, stdout: bytes, stderr: bytes = b"") -> None: ...


class GuestResult(CommandResult, Protocol):
    """How a command ended in a `GuestWorkspace`."""

    @property
    def left_running(self) -> bool:
        """Whether it left a process behind, which was ended with it."""


@runtime_checkable
class GuestWorkspace(ServingWorkspace, Protocol):
    """A workspace whose commands have none of this machine's programs. `spawn` and `inside` translate the agent's."""

    @property
    def user_id(self) -> int:
        """Of the user that commands run as."""

    @property
    def shares_ports(self) -> bool:
        """Whether its loopback is this machine's."""

    def run(
        self,
        command: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        user: str | None = None,
    ) -> GuestResult:
        """Run a program, or a line of shell, in the workdir: as this user, or else as the usual one."""

    def copy_to(self, source: Path, destination: str) -> None:
        """Copy a file, or a folder's contents, to an absolute path of the other system. The usual user owns it."""

    def host_program(self, answer: Callable[[HostCall], int]) -> Sequence[str]:
        """Return a command whose every run is answered by `answer`, on a thread of its own, with the exit code."""


class ImageRunner:
    """Runs the trials that have an `Image`. Its methods may be called from several threads."""

    def describe(self) -> str:
        """Name the engine, for `doctor`. If there is none, raise `InputError` with advice."""
        raise NotImplementedError

    def prepare(self, image: Image) -> LinuxSystem:
        """Pull or build the image unless it is there, or raise `InputError`. Called before any model call."""
        raise NotImplementedError

    def workspace(self, image: Image, request: SandboxRequest, agent: Agent, install: Installer) -> GuestWorkspace:
        """Make one trial's workspace. `request.programs` lacks the agent's. If they cannot run, raise `Unmeasured`."""
        raise NotImplementedError
