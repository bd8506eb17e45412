"""What the agent has said of its subagents and background commands."""

import threading

_STREAM_LAG_SECONDS = 3


class Tasks:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.started_by: dict[str, str] = {}
        self.finished: set[str] = set()

    def started(self, task_id: str, tool_call_id: str) -> None:
        with self.changed:
            self.started_by.setdefault(task_id, tool_call_id)
            self.changed.notify_all()

    def ended(self, task_id: str) -> None:
        with self.changed:
            self.finished.add(task_id)
            self.changed.notify_all()

    def starter(self, task_id: str) -> str | None:
        """The tool call that started a task. A subagent's first request may overtake the news of its start."""
        with self.changed:
            self.changed.wait_for(lambda: task_id in self.started_by, _STREAM_LAG_SECONDS)
            return self.started_by.get(task_id)
