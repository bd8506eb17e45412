"""What a trial asks of a sandbox, and what a sandbox provides."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from msgspec import Struct

from skillprobe_schema.checks import CommandResult


class SandboxRequest(Struct, frozen=True, kw_only=True):
    """What one trial asks of its workspace."""

    env: dict[str, str]
    """The scenario's variables, for every command."""
    confine: bool
    """Whether commands must be kept from the rest of the machine."""
    hidden: tuple[Path, ...]
    """Folders that a confined command must not see."""
    programs: tuple[Path, ...]
    """Files and folders that a confined command must still be able to read."""
    only_ports: tuple[int, ...] | None
    """If set, the loopback ports that are all the network there is."""
    ports: tuple[int, ...] = ()
    """Ports of this machine's loopback that commands must reach on their own, such as the gateway's."""


class Workspace(Protocol):
    """A throwaway workdir and HOME in which commands run."""

    @property
    def workdir(self) -> Path:
        """A folder on this machine, inside `home`. The parent of `home` holds nothing but this workspace."""

    @property
    def home(self) -> Path: ...
    @property
    def tmp(self) -> Path: ...
    @property
    def confined(self) -> bool:
        """Whether commands are kept from the rest of the machine. The report says so."""

    def path(self, name: str) -> Path:
        """Where a `ws:` or `home:` path is on this machine."""

    def inside(self, path: Path) -> str:
        """That path as a command in the workspace sees it."""

    def write(self, name: str, content: str | bytes) -> Path:
        """Write a file at a `ws:` or `home:` path, making its folders."""

    def copy(self, source: Path, name: str, *, exclude: frozenset[Path] = ...) -> Path:
        """Copy a file or folder to a `ws:` or `home:` path."""

    def spawn(self, command: Sequence[str], *, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """Start a program in the workdir, with pipes for its three streams."""

    def run(
        self, command: str | Sequence[str], *, env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> CommandResult:
        """Run a program, or a line of shell, in the workdir, and wait for it."""

    def put_first_on_path(self, folder: Path) -> None:
        """Have later commands look here first for programs."""

    def kill(self) -> None:
        """End every process that was started. It may be called from another thread."""

    def close(self, *, keep: bool = False) -> None:
        """End every process, and delete the folders unless `keep` is set."""


class RunningService(Protocol):
    """A server that a workspace has started."""

    @property
    def exit_code(self) -> int | None:
        """None while it runs."""

    @property
    def output(self) -> str:
        """The end of what it has printed on both streams."""

    def is_listening(self) -> bool: ...


@runtime_checkable
class ServingWorkspace(Workspace, Protocol):
    """A workspace that can run `fixture.services`. In any other, a scenario that has some is `unsupported`."""

    def serve(self, command: str, port: int, *, env: Mapping[str, str] | None = None) -> RunningService:
        """Start a line of shell that outlives `kill`, and ends with `close`. Later commands reach it on loopback."""
