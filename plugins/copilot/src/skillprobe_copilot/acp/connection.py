"""JSON-RPC with an agent's process, in which each side may call the other."""

import itertools
import threading
from collections.abc import Callable
from typing import Any

from skillprobe_schema import AgentProcess, Unmeasured

Json = dict[str, Any]

_METHOD_NOT_FOUND = -32601


class Connection:
    def __init__(self, title: str, child: AgentProcess, handle: Callable[[str, Json], Json | None]) -> None:
        """`handle` gets the agent's calls and notifications, in order. None says that there is no such method."""
        self._title, self._child, self._handle = title, child, handle
        self._messages, self._ids, self._sending = child.events(), itertools.count(), threading.Lock()
        self._responses: dict[int | None, Json] = {}

    def call(self, method: str, params: Json) -> Json:
        """Serve the agent until it has responded. Raises `Unmeasured` if it refuses, or ends."""
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        self.serve_until(lambda: number in self._responses)
        response = self._responses.pop(number)
        if error := response.get("error"):
            detail = f" ({error['data']})" if error.get("data") else ""
            raise Unmeasured("crash", f"{self._title} refused `{method}`: {error['message']}{detail}")
        return response.get("result") or {}

    def notify(self, method: str, params: Json) -> None:
        """It may be called from another thread."""
        self._send(method=method, params=params)

    def serve_until(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            message = next(self._messages, None)
            if message is None:
                report = self._child.exit_report()
                raise Unmeasured("crash", f"{self._title} ended before it had finished, with {report}")
            if "method" not in message:
                if "result" in message or "error" in message:  # Else it is a line of some library's log.
                    self._responses[message.get("id")] = message
                continue
            result = self._handle(message["method"], message.get("params") or {})
            if "id" in message and result is None:
                self._send(id=message["id"], error={"code": _METHOD_NOT_FOUND, "message": "Method not found"})
            elif "id" in message:
                self._send(id=message["id"], result=result)

    def _send(self, **message: Any) -> None:
        with self._sending:
            self._child.send({"jsonrpc": "2.0", **message})
