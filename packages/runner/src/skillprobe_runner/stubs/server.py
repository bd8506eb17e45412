"""Take the calls of one trial's stubs, on a socket in its temp folder, and keep the log of them."""

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import IO, Any

import msgspec

from skillprobe_runner.checks import StubPattern, single_checks
from skillprobe_runner.stubs.client import SOCKET_NAME
from skillprobe_runner.stubs.commands import answer_command, wants_stdin
from skillprobe_runner.stubs.tools import answer_tool, listing
from skillprobe_schema import Unmeasured
from skillprobe_schema.problems import Fault
from skillprobe_schema.scenario import Scenario
from skillprobe_schema.stubs import StubCall

_MAX_MESSAGE_BYTES = 20_000_000
_NO_SUCH_METHOD = -32601


class StubServer:
    def __init__(self, scenario: Scenario, is_agents_own: Callable[[str, Collection[str]], bool]) -> None:
        self._stubs, self._is_agents_own = scenario.stubs, is_agents_own
        checks = single_checks(scenario.checks)
        self._stdin_checks = [item for item in checks if isinstance(item, StubPattern) and item.stdin_matches]
        self._calls: list[StubCall] = []
        self._lock = threading.Lock()
        self._listener: socket.socket | None = None
        self.listed: set[str] = set()
        """The servers whose tools the agent has asked for."""
        self.fault: Fault | None = None

    def open(self, folder: Path) -> None:
        if sys.platform == "win32":
            raise NotImplementedError("this needs a POSIX system")
        self._listener = listener = socket.socket(socket.AF_UNIX)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # A socket's address holds only about 100 bytes.
            listener.bind(f"{f'/proc/self/fd/{descriptor}' if sys.platform == 'linux' else folder}/{SOCKET_NAME}")
        finally:
            os.close(descriptor)
        listener.listen(socket.SOMAXCONN)
        # Not every system wakes `accept` when the socket is closed.
        listener.settimeout(0.5)
        threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    @property
    def call_count(self) -> int:
        return len(self._calls)

    def calls_since(self, count: int) -> list[StubCall]:
        return self._calls[count:]

    def take_calls(self) -> list[StubCall]:
        """Return the calls since the last time. Answers with `times` start afresh."""
        with self._lock:
            calls, self._calls = self._calls, []
        return calls

    def _accept(self, listener: socket.socket) -> None:
        while listener.fileno() >= 0:
            with contextlib.suppress(OSError):
                threading.Thread(target=self._serve, args=(listener.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as incoming:
                line = _Line(connection, incoming)
                kind, name = line.receive()
                (self._serve_mcp if kind == "mcp" else self._serve_command)(line, name)
        except (EOFError, OSError):
            return
        except Unmeasured as error:
            self.fault = error.fault
        except Exception as error:
            self.fault = Fault("crash", f"a call of a stub could not be answered: {error!r}")

    def _serve_command(self, line: "_Line", name: str) -> None:
        request, answers = line.receive(), self._stubs.commands[name]
        call = StubCall(name=name, args=msgspec.convert(request["args"], list[str]))
        if self._is_agents_own(name, request["variables"]):
            line.send(False)
            line.send(["", "", 128])  # From `git grep` or `grep`, 1 would mean that nothing matched.
            return
        reads = wants_stdin(call, answers) or any(check.fits_ignoring_stdin(call) for check in self._stdin_checks)
        # Logged at once: a call whose caller is killed while it reads was still made.
        with self._lock:
            self._calls.append(call)
        line.send(reads)
        call.stdin = str(line.receive()) if reads else None
        with self._lock:
            answer = answer_command(call, answers, self._calls)
        line.send([answer.stdout, answer.stderr, answer.exit_code])

    def _serve_mcp(self, line: "_Line", server: str) -> None:
        while True:
            request = line.receive()
            if "id" in request and "method" in request:
                result = self._mcp_result(server, request["method"], request.get("params") or {})
                refusal = {"error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}}
                line.send({"jsonrpc": "2.0", "id": request["id"]} | (refusal if result is None else {"result": result}))

    def _mcp_result(self, server: str, method: str, params: dict[str, Any]) -> dict[str, Any] | None:
        tools = {tool.name: tool for tool in self._stubs.tools if tool.server == server}
        if method == "initialize":
            about = {"name": server, "version": "1"}
            return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
        if method == "tools/list":
            self.listed.add(server)
            return {"tools": [listing(tool) for tool in tools.values()]}
        if method == "tools/call":
            given = dict(params.get("arguments") or {})
            call = StubCall(name=f"mcp__{server}__{params['name']}", input=given)
            answer_tool(call, tools.get(params["name"]))
            with self._lock:
                self._calls.append(call)
            return {"content": [{"type": "text", "text": call.result}], "isError": call.failed}
        return {} if method == "ping" else None


class _Line:
    """A connection that carries one JSON value on each line."""

    def __init__(self, connection: socket.socket, incoming: IO[bytes]) -> None:
        self._connection, self._incoming = connection, incoming

    def receive(self) -> Any:
        data = self._incoming.readline(_MAX_MESSAGE_BYTES)
        if len(data) == _MAX_MESSAGE_BYTES:
            raise Unmeasured("unsupported", f"a stub was sent over {_MAX_MESSAGE_BYTES:,} bytes in one call")
        if not data.endswith(b"\n"):
            raise EOFError
        return msgspec.json.decode(data)

    def send(self, message: Any) -> None:
        self._connection.sendall(msgspec.json.encode(message) + b"\n")
