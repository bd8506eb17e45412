"""A trial's workspace: a sandbox's folders on this machine, mounted in one container that runs all its commands."""

import contextlib
import logging
import os
import posixpath
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillprobe_containers.channel import Channel
from skillprobe_containers.commands import ContainerCommand, ContainerProcess, Ending
from skillprobe_containers.connections import Connections
from skillprobe_containers.engine import ContainerEngine, Mount
from skillprobe_containers.environment import ROOT, container_env, proxy_ports
from skillprobe_containers.images import ReadyImage
from skillprobe_containers.programs import EXTRA_BIN, Programs
from skillprobe_sandbox import Sandbox, SandboxError
from skillprobe_schema import HostCall, Image, SandboxRequest, Unmeasured

_WORKDIR = f"{ROOT}/home/workdir"
_log = logging.getLogger(__name__)


class _Folders(Sandbox):
    """It runs nothing. The paths inside are those that bubblewrap has, so that a cassette fits both."""

    def __init__(self, workdir_inside: str) -> None:
        self._workdir_inside = workdir_inside
        super().__init__()

    def inside(self, path: Path) -> str:
        places = {self.workdir: self._workdir_inside, self.tmp: f"{ROOT}/tmp", self.home.parent: ROOT}
        found = (Path(there, path.relative_to(here)) for here, there in places.items() if path.is_relative_to(here))
        return next(found, path).as_posix()


class ContainerWorkspace:
    confined = True

    def __init__(
        self, engine: ContainerEngine, image: Image, ready: ReadyImage, programs: Programs, request: SandboxRequest
    ) -> None:
        self._engine, self._ready, self._programs = engine, ready, programs
        workdir = posixpath.normpath(posixpath.join("/", image.workdir or ready.workdir)) if image.as_built else "/"
        self._folders = folders = _Folders(_WORKDIR if workdir == "/" else workdir)
        self.home, self.workdir, self.tmp = folders.home, folders.workdir, folders.tmp
        self.path, self.write, self.copy = folders.path, folders.write, folders.copy
        self._cleanup, self._is_closed = contextlib.ExitStack(), False
        try:
            self._start(request, image)
        except BaseException:
            self.close()
            raise

    def inside(self, path: Path) -> str:
        program = self._programs.of_agent.get(path)
        return program.path if program else self._folders.inside(path)

    def put_first_on_path(self, folder: Path) -> None:
        self._env["PATH"] = f"{self.inside(folder)}:{self._env['PATH']}"

    def run(
        self,
        command: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
        user: str | None = None,
    ) -> Ending:
        return ContainerCommand(self._channel, self._request(command, env) | {"user": user}).finish(timeout)

    def spawn(self, command: str | Sequence[str], *, env: Mapping[str, str] | None = None) -> ContainerProcess:
        process = ContainerProcess(self._channel, self._request(command, env))
        self._pipes.callback(process.close_pipes)
        return process

    def serve(self, command: str, port: int, *, env: Mapping[str, str] | None = None) -> ContainerCommand:
        return ContainerCommand(self._channel, self._request(command, env), port)

    def copy_to(self, source: Path, destination: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.home) as scratch:
            copy = self.inside(self.copy(source, f"home:{Path(scratch).name}/copy"))
            folder, copy = (destination, f"{copy}/.") if source.is_dir() else (posixpath.dirname(destination), copy)
            script = 'mkdir -p -- "$1" && cp -RP -- "$2" "$3" && chown -hR -- "$4" "$3"'
            done = self.run(["sh", "-c", script, "sh", folder, copy, destination, str(self.user_id)], user="0:0")
        if done.exit_code:
            raise SandboxError(done.output.strip())

    def host_program(self, answer: Callable[[HostCall], int]) -> list[str]:
        self._connections.programs.append(answer)
        bare = ["/usr/bin/env", "-u", "NODE_OPTIONS", "-u", "NODE_EXTRA_CA_CERTS", self._programs.node.path]
        return [*bare, f"{ROOT}/runtime/call.js", str(len(self._connections.programs) - 1)]

    def kill(self) -> None:
        with contextlib.suppress(Unmeasured):
            self._channel.ask("sweep")

    def close(self, *, keep: bool = False) -> None:
        self._is_closed = True
        self._cleanup.close()
        self._folders.close(keep=keep)

    def _start(self, request: SandboxRequest, image: Image) -> None:
        runtime = self.home.parent / "runtime"
        shutil.copytree(Path(__file__).with_name("guest"), runtime)
        self._env = container_env(self._ready.env, self._folders.env, runtime) | request.env
        if any(item.path.startswith(EXTRA_BIN) for item in self._programs.of_agent.values()):
            self._env["PATH"] += f":{EXTRA_BIN}"
        is_cut_off = request.only_ports is not None
        ports = {*request.ports, *(request.only_ports or ()), *(() if is_cut_off else proxy_ports(self._folders.env))}
        self._connections = Connections(ports)
        self._pipes = self._cleanup.enter_context(contextlib.ExitStack())
        mounts = [Mount(runtime, f"{ROOT}/runtime"), *self._programs.mounts]
        mounts += [Mount(folder, self.inside(folder), is_writable=True) for folder in (self.home, self.tmp)]
        if (workdir := self.inside(self.workdir)) != _WORKDIR:
            self._take_files_of(workdir, mounts)
            mounts.append(Mount(self.workdir, workdir, is_writable=True))
        mounts += [Mount(path, str(path)) for path in dict.fromkeys(request.programs)]
        self._channel = self._cleanup.enter_context(self._open(mounts, is_cut_off))
        user = (image.user or self._ready.user) if image.as_built else None
        ready = self._channel.ask("begin", user=user, ports=sorted(ports), keepsServers=image.as_built)
        self.user_id, self.shares_ports = ready.number, ready.flag

    def _take_files_of(self, workdir: str, mounts: Sequence[Mount]) -> None:
        """Copy what the image has in its WORKDIR to this machine, before a mount covers it."""
        argv = ["sh", "-c", 'if [ -d "$1" ]; then cp -a "$1/." "$2"; fi', "sh", workdir, _WORKDIR]
        with self._open(mounts, is_cut_off=True) as channel:
            channel.ask("begin", user=None, ports=[])
            done = ContainerCommand(channel, self._request(argv, None) | {"user": "0:0", "cwd": "/"}).finish(None)
        if done.exit_code:
            raise Unmeasured("crash", f"the image's {workdir} could not be copied: {done.output.strip()}")

    def _open(self, mounts: Sequence[Mount], is_cut_off: bool) -> contextlib.closing[Channel]:
        relay, flags = [self._programs.node.path, f"{ROOT}/runtime/relay.js"], ["--network=none"] * is_cut_off
        channel = Channel(self._engine, self._ready.system.id, relay, mounts, flags, self._connections.serve)
        return contextlib.closing(channel)

    def _request(self, command: str | Sequence[str], env: Mapping[str, str] | None) -> dict[str, Any]:
        """Variables go over the channel, so that no secret is in the engine's command line or its records."""
        argv = ["bash", "-c", command] if isinstance(command, str) else [str(word) for word in command]
        if not argv:
            raise SandboxError("the command is empty")
        if self._is_closed:
            raise SandboxError("the sandbox has been stopped")
        if program := self._programs.of_agent.get(Path(argv[0])):
            argv[:1] = program.argv
        _log.info("starting in %s (in a container): %s", self.home.parent, argv)
        self.workdir.mkdir(parents=True, exist_ok=True)
        variables = {name: _as_text(value) for name, value in {**self._env, **(env or {})}.items()}
        return {"argv": list(map(_as_text, argv)), "env": variables, "cwd": self.inside(self.workdir)}


def _as_text(value: str) -> str:
    """Node.js takes only Unicode for arguments and variables."""
    return os.fsencode(value).decode(errors="replace")
