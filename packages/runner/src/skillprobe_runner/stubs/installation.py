"""Put a scenario's stubs into a workspace, and collect what they received."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from skillprobe_runner.stubs.profiles import keep_first_on_path
from skillprobe_runner.stubs.server import StubServer
from skillprobe_runner.stubs.socket_program import SocketProgram
from skillprobe_sandbox.processes import BARE_PYTHON
from skillprobe_schema import GuestWorkspace
from skillprobe_schema.agents import Agent, McpServer
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.stubs import StubCall, Stubs
from skillprobe_schema.workspaces import Workspace


def unsupported_stubs(stubs: Stubs, agent: Agent) -> str | None:
    if stubs and not agent.has_tools:
        return f"the agent `{agent.name}` has no tools, so it cannot call stubs"
    if stubs.tools and not agent.loads_mcp_servers:
        return f"the agent `{agent.name}` cannot load stub MCP servers"
    return "stubs do not work on Windows, outside WSL" if stubs and sys.platform == "win32" else None


def stub_programs(stubs: Stubs) -> list[Path]:
    return [Path(BARE_PYTHON[0])] if stubs else []


class InstalledStubs:
    def __init__(self, scenario: Scenario, agent: Agent, workspace: Workspace) -> None:
        self._stubs, self._workspace = scenario.stubs, workspace
        self._server = StubServer(scenario, agent.is_own_call)
        # Outside HOME, so no write of the run's; hidden, so that `rm -r $TMPDIR/*` spares it.
        self._folder = workspace.tmp / ".stubs"
        self._bin = self._folder / "bin"
        self._socket: SocketProgram | None = None
        self._client: Sequence[str] = ()
        if self._stubs and isinstance(workspace, GuestWorkspace):
            self._client = workspace.host_program(self._server.answer)
        elif self._stubs:
            self._socket = SocketProgram(self._folder, self._server.answer)
            self._client = (*BARE_PYTHON, workspace.inside(self._socket.script))

    @property
    def servers(self) -> tuple[McpServer, ...]:
        return tuple(
            McpServer(
                name=server,
                command=(*self._client, "mcp", server),
                tools=tuple(tool.name for tool in self._stubs.tools if tool.server == server),
            )
            for server in self._stubs.servers
        )

    def install(self) -> None:
        if not self._stubs:
            return
        self._bin.mkdir(parents=True)
        for name in self._stubs.commands:
            script = self._bin / name
            script.write_text(f'#!/bin/sh\nexec {shlex.join([*self._client, "command", name])} "$@"\n', "utf-8")
            script.chmod(0o755)
        if self._socket:
            self._socket.open()
        self._workspace.put_first_on_path(self._bin)
        self._extend_profiles()

    def begin_run(self) -> None:
        """Set-up commands may have called stubs, and written profiles of their own."""
        self._server.take_calls()
        self._extend_profiles()

    @property
    def calls_so_far(self) -> int:
        return self._server.call_count

    def calls_since(self, count: int) -> list[StubCall]:
        return self._server.calls_since(count)

    def end_run(self) -> tuple[list[StubCall], Fault | None]:
        """The calls that the stubs received, and why that list cannot be trusted, if it cannot."""
        return self._server.take_calls(), self._server.fault or self._absence()

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _absence(self) -> Fault | None:
        needed = self._socket.files if self._socket else ()
        if not all(path.exists() for path in (*needed, *(self._bin / name for name in self._stubs.commands))):
            return Fault("crash", "the run deleted its stubs, so later calls may have reached the real programs")
        unloaded = [server for server in self._stubs.servers if server not in self._server.listed]
        return Fault("crash", f"the agent did not load the stub MCP server `{unloaded[0]}`") if unloaded else None

    def _extend_profiles(self) -> None:
        if self._stubs.commands:
            keep_first_on_path(self._workspace, [self._workspace.inside(self._bin)])
