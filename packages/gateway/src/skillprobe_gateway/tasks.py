"""What the agent has reported about its subagents, background commands and tool calls."""

import threading
from collections.abc import Sequence

_STREAM_LAG_SECONDS = 3


class Tasks:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.started_by: dict[str, str] = {}
        self.finished: set[str] = set()
        self.failed_starts: dict[str, list[str]] = {"skill_command": [], "mcp_server": []}
        self._replies_handled = 0
        self._failed: Sequence[bool] = ()

    def started(self, task_id: str, tool_call_id: str) -> None:
        with self.changed:
            self.started_by.setdefault(task_id, tool_call_id)
            self.changed.notify_all()

    def ended(self, task_id: str) -> None:
        with self.changed:
            self.finished.add(task_id)
            self.changed.notify_all()

    def failed_to_start(self, kind: str, name: str) -> None:
        self.failed_starts[kind].append(name)

    def reply_handled(self, failed: Sequence[bool]) -> None:
        with self.changed:
            self._replies_handled += 1
            self._failed = failed
            self.changed.notify_all()

    def failed_calls(self, replies: int) -> Sequence[bool]:
        """Which tool calls of reply number `replies` failed. It waits, since a request may arrive before this."""
        with self.changed:
            is_known = self.changed.wait_for(lambda: self._replies_handled >= replies, _STREAM_LAG_SECONDS)
            return self._failed if is_known else ()

    def starter(self, task_id: str) -> str | None:
        """The tool call that started a task. It waits, since a subagent's first request may arrive before this."""
        with self.changed:
            self.changed.wait_for(lambda: task_id in self.started_by, _STREAM_LAG_SECONDS)
            return self.started_by.get(task_id)
