"""Answer the calls of one trial's stubs, and keep the log of them."""

import threading
from collections.abc import Callable, Collection, Iterator
from typing import Any

import msgspec

from skillprobe_runner.checks import StubPattern, single_checks
from skillprobe_runner.stubs.commands import answer_command, wants_stdin
from skillprobe_runner.stubs.tools import answer_tool, listing
from skillprobe_schema import HostCall, Unmeasured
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
        self.listed: set[str] = set()
        """The servers whose tools the agent has asked for."""
        self.fault: Fault | None = None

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

    def answer(self, caller: HostCall) -> int:
        """Answer one run of the stubs' program, whose first arguments are the kind of stub and its name."""
        try:
            kind, name, *args = caller.args
            return self._serve_mcp(caller, name) if kind == "mcp" else self._serve_command(caller, name, args)
        except OSError:  # The caller was killed.
            pass
        except Unmeasured as error:
            self.fault = error.fault
        except Exception as error:
            self.fault = Fault("crash", f"a call of a stub could not be answered: {error!r}")
        return 1

    def _serve_command(self, caller: HostCall, name: str, args: list[str]) -> int:
        call, answers = StubCall(name=name, args=args), self._stubs.commands[name]
        if self._is_agents_own(name, caller.variables):
            return 128  # From `git grep` or `grep`, 1 would mean that nothing matched.
        reads = wants_stdin(call, answers) or any(check.fits_ignoring_stdin(call) for check in self._stdin_checks)
        # Logged at once: a call whose caller is killed while it reads was still made.
        with self._lock:
            self._calls.append(call)
        call.stdin = b"".join(_messages(caller, None)).decode(errors="replace") if reads else None
        with self._lock:
            answer = answer_command(call, answers, self._calls)
        caller.write(answer.stdout.encode(), answer.stderr.encode())
        return answer.exit_code

    def _serve_mcp(self, caller: HostCall, server: str) -> int:
        for request in map(msgspec.json.decode, _messages(caller, b"\n")):
            if "id" in request and "method" in request:
                result = self._mcp_result(server, request["method"], request.get("params") or {})
                refusal = {"error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}}
                reply = {"jsonrpc": "2.0", "id": request["id"]} | (refusal if result is None else {"result": result})
                caller.write(msgspec.json.encode(reply) + b"\n")
        return 0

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


def _messages(caller: HostCall, separator: bytes | None) -> Iterator[bytes]:
    """Each part of its stdin that ends with the separator, or with none the whole."""
    pending = bytearray()
    while piece := caller.read():
        pending += piece
        if len(pending) >= _MAX_MESSAGE_BYTES:
            raise Unmeasured("unsupported", f"a stub was sent over {_MAX_MESSAGE_BYTES:,} bytes in one call")
        if separator and separator in piece:
            *whole, pending = pending.split(separator)
            yield from map(bytes, whole)
    if not separator:
        yield bytes(pending)
