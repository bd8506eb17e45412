"""A throwaway workdir and HOME, and the commands that run in them."""

import contextlib
import logging
import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from skillprobe_sandbox import confinement as confining
from skillprobe_sandbox.bridge import Bridge
from skillprobe_sandbox.copying import copy_tree
from skillprobe_sandbox.environment import build_environment
from skillprobe_sandbox.errors import SandboxError
from skillprobe_sandbox.processes import Output, Processes
from skillprobe_sandbox.servers import Server, SocketSource
from skillprobe_sandbox.shell import shell
from skillprobe_sandbox.snapshots import Snapshot, take_snapshot
from skillprobe_sandbox.temp_folders import TempFolder, nearer_folder

WORKDIR_NAME = "workdir"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Result:
    """How a command ended, and what it printed."""

    exit_code: int
    output: str
    """The last megabyte of stdout and stderr together."""
    timed_out: bool


class Sandbox:
    """Files are named `ws:path` (or just `path`) for the workdir, and `home:path` for HOME."""

    def __init__(
        self, *, env: Mapping[str, str] | None = None, confinement: confining.Confinement | None = None
    ) -> None:
        if confinement and (problem := confining.confinement_problem()):
            raise SandboxError(problem)
        self._confinement = confinement
        self._folder = TempFolder()
        self._root = self._folder.path
        self.home = self._root / "home"
        # Inside HOME, because agents look for skills and commands in each parent folder until they reach HOME.
        self.workdir = self.home / WORKDIR_NAME
        self.tmp = self._root / "tmp"
        try:
            for folder in (self.home, self.workdir, self.tmp, self._root / "shared-tmp"):
                folder.mkdir()
                folder.chmod(0o755)
            self._short_tmp = None if confinement else nearer_folder(self.tmp)
        except OSError:
            self._folder.close()
            raise
        self.tmp = self._short_tmp.path if self._short_tmp else self.tmp
        self._env = build_environment(os.environ, Path(self.inside(self.home)), Path(self.inside(self.tmp)))
        self._env |= {"PWD": self.inside(self.workdir), **(env or {})}
        self._processes = Processes(self._root.name)
        self._server_processes = Processes(f"{self._root.name}-servers")
        self._unreachable_servers: dict[int, Server] = {}
        """By port, those that have a loopback of their own."""
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def confined(self) -> bool:
        return self._confinement is not None

    @property
    def env(self) -> dict[str, str]:
        """A copy of the variables that every command starts with."""
        return dict(self._env)

    def path(self, name: str) -> Path:
        """Where a file is on this machine. Refuses a name that leaves its root, through `..` or a link."""
        root = self.home if name.startswith("home:") else self.workdir
        path = root / name.removeprefix("home:" if root is self.home else "ws:")
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise SandboxError(f"`{name}` lies outside the sandbox")
        return path

    def inside(self, path: Path) -> str:
        """One of the sandbox's paths, as a command inside the sandbox sees it."""
        return str(confining.FIXED_ROOT / path.relative_to(self._root) if self.confined else path)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.path(name)
        data = content.encode() if isinstance(content, str) else content
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        return path

    def copy(self, source: Path, name: str = "ws:", *, exclude: frozenset[Path] = frozenset()) -> Path:
        """Copy a file, or a folder's contents, with links resolved."""
        destination = self.path(name)
        if Path(source).is_file() and destination.is_dir():
            destination /= Path(source).name
        copy_tree(Path(source), destination, frozenset(path.resolve() for path in exclude))
        return destination

    def install_skill(self, source: Path, name: str | None = None, *, exclude: frozenset[Path] = frozenset()) -> Path:
        return self.copy(source, f"home:.claude/skills/{name or Path(source).resolve().name}", exclude=exclude)

    def put_first_on_path(self, folder: Path) -> None:
        """Put one of the sandbox's own folders first on the PATH of every later command."""
        self._env["PATH"] = os.pathsep.join([self.inside(folder), self._env["PATH"]])

    def snapshot(self) -> Snapshot:
        return take_snapshot(self.workdir, self.home)

    def run(
        self, command: str | Sequence[str], *, env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> Result:
        """Run a command, or a line of shell, to its end. Whatever it left running is then killed."""
        # A pipe, since `> /dev/stderr` would truncate a file, and endless output would fill the disk.
        process = self._start(command, env, subprocess.DEVNULL, subprocess.STDOUT)
        output = Output(process)
        timed_out = False
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            timed_out = True
        finally:
            self._processes.end(process)
        _log.debug("exit code %s%s: %s", process.returncode, " after a timeout" if timed_out else "", command)
        return Result(process.returncode, output.text(has_ended=True), timed_out)

    def spawn(self, command: str | Sequence[str], *, env: Mapping[str, str] | None = None) -> "subprocess.Popen[bytes]":
        """Start a command with pipes for its three streams. End it with `kill` or `close`, not through the Popen."""
        process = self._start(command, env, subprocess.PIPE, subprocess.PIPE)
        self._cleanup.callback(_close_pipes, process)
        return process

    def serve(self, command: str | Sequence[str], port: int, *, env: Mapping[str, str] | None = None) -> Server:
        """Start a server that runs until `close`. Later commands reach its port on loopback, even with no network."""
        is_cut_off = self._confinement and self._confinement.only_ports is not None
        source = self._cleanup.enter_context(contextlib.closing(SocketSource())) if is_cut_off else None
        self._unreachable_servers.pop(port, None)
        process = self._start(command, env, subprocess.DEVNULL, subprocess.STDOUT, self._server_processes, source)
        server = Server(process, port, source)
        if source:
            self._unreachable_servers[port] = server
        return server

    def kill(self) -> None:
        """End every command but the servers, and all that they started. May be called from any thread."""
        self._processes.end_all()

    def close(self, *, keep: bool = False) -> None:
        """End every command and, unless told to keep them, delete the folders. Raises OSError if that fails."""
        self._processes.end_all(permanently=True)
        self._server_processes.end_all(permanently=True)
        self._cleanup.close()
        with contextlib.ExitStack() as last:
            last.callback(self._folder.close, keep=keep)
            if short := self._short_tmp:
                self._short_tmp, self.tmp = None, self._root / "tmp"
                last.callback(short.close)
                if keep:  # What is kept lies in one folder. A socket cannot be copied, and is no loss.
                    with contextlib.suppress(OSError):
                        shutil.copytree(short.path, self.tmp, symlinks=True, dirs_exist_ok=True)

    def _start(
        self,
        command: str | Sequence[str],
        env: Mapping[str, str] | None,
        stdin: int,
        stderr: int,
        owner: Processes | None = None,
        source: SocketSource | None = None,
    ) -> "subprocess.Popen[bytes]":
        argv = [*shell(), command] if isinstance(command, str) else [str(word) for word in command]
        if not argv:
            raise SandboxError("the command is empty")
        self._processes.refuse_if_closed()
        _log.info("starting in %s (%s): %s", self._root, "confined" if self.confined else "unconfined", argv)
        env = {**self._env, **(env or {})}
        with contextlib.ExitStack() as after_start:
            inherited_fds = []
            if source:
                argv = [*source.command_prefix(), *argv]
                inherited_fds.append(after_start.enter_context(source.child_socket).fileno())
            if self._confinement:
                if self._confinement.only_ports or self._unreachable_servers:
                    bridge = Bridge(self._confinement.only_ports or (), dict(self._unreachable_servers))
                    self._cleanup.callback(bridge.close)
                    argv = [*bridge.command_prefix(), *argv]
                    inherited_fds.append(after_start.enter_context(bridge.child_socket).fileno())
                variables = after_start.enter_context(confining.environment_file(env)).fileno()
                inherited_fds.append(variables)
                prefix = confining.command_prefix(self._confinement, self._root, self.inside(self.workdir), variables)
                _log.debug("confined by: %s", prefix)
                argv = [*prefix, *argv]
                env = {"LANG": "C.UTF-8"}
            self.workdir.mkdir(parents=True, exist_ok=True)
            return (owner or self._processes).start(
                argv,
                cwd=self.workdir,
                env=env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                pass_fds=inherited_fds,
            )


def _close_pipes(process: "subprocess.Popen[bytes]") -> None:
    for pipe in (process.stdin, process.stdout, process.stderr):
        with contextlib.suppress(OSError):
            if pipe:
                pipe.close()
