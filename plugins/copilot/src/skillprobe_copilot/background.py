"""The subagents and commands that Copilot has running."""

import re
import threading
from collections.abc import Callable

from skillprobe_copilot.acp.connection import Json
from skillprobe_copilot.requests import task_named_in, thread_of
from skillprobe_schema import Job

_SHELL = re.compile(r"<[^<>\n]*shellId: ([^\s>]+)([^<>\n]*)>\s*\Z")


class Background:
    """Copilot holds a turn open while a command runs, and so for ever if that is a server."""

    def __init__(self, job: Job, end_turn: Callable[[], None]) -> None:
        self._tasks, self._seconds, self._end_turn = job.tasks, job.trial.scenario.background_wait, end_turn
        self.commands: dict[str, str] = {}
        """Those that have not been seen to end, by their task."""
        self._starters: dict[str, str] = {}
        self._threads: dict[str, str] = {}
        self._working: set[str] = set()
        """The subagents that are at work, and "" for the main thread."""
        self._timer: threading.Timer | None = None

    def on_event(self, kind: str, data: Json, subagent: str) -> None:
        match kind:
            case "subagent.started":
                self._starters[subagent] = data["toolCallId"]
                self._tasks.started(subagent, data["toolCallId"])
                self._working.add(subagent)
            case "user.message" if subagent in self._starters and subagent not in self._threads:
                self._threads[subagent] = thread_of(data["transformedContent"])
                self._tasks.started(self._threads[subagent], self._starters[subagent])
            case "assistant.turn_start":
                self._working.add(subagent)
                self.stop_waiting()
            case "assistant.idle":
                self._working.discard(subagent)
                self._wait_for_commands()
            case "subagent.completed" | "subagent.failed":
                self._working.discard(subagent)
                for task in filter(None, (subagent, self._threads.get(subagent))):
                    self._tasks.ended(task)
                self._wait_for_commands()

    def on_result(self, arguments: Json, result: str) -> None:
        """Each tool for the shell ends its result with the state of the command."""
        if state := _SHELL.search(result):
            task = task_named_in({"shellId": state[1]})
            if re.search("completed|stopped|exited", state[0]):
                self.commands.pop(task, None)
            elif "command" in arguments:
                self.commands[task] = arguments["command"]
                # Its end is told only along with the next request, so a replay must not hold that back for it.
                self._tasks.ended(task)

    def stop_waiting(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _wait_for_commands(self) -> None:
        self.stop_waiting()
        if self.commands and not self._working:
            self._timer = threading.Timer(self._seconds, self._end_turn)
            self._timer.daemon = True
            self._timer.start()
