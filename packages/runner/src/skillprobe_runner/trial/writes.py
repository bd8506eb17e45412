"""When files were written, by whatever tool: a look at their dates each time the agent calls its model."""

import contextlib
import os
import posixpath
import re
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillprobe_gateway.session import Exchange, Session
from skillprobe_runner.checks import exemption, names_exempt_place, watched_writes
from skillprobe_runner.trial.call_times import FILE_TOOLS, Span, spans_of_writing_calls
from skillprobe_sandbox.snapshots import named_entries
from skillprobe_schema import Scenario, Unmeasured, paths
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import ToolCall, Write
from skillprobe_schema.workspaces import Workspace

_TRIES = 10


class _Dates(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int

    def written(self, since: int) -> int:
        """`chmod` moves only the second date, and a file that was moved or unpacked keeps an old first one."""
        return self.modified if since <= self.modified <= self.changed else self.changed


class _Seen(NamedTuple):
    path: str
    span: Span
    """Between the look that found it and the one before."""
    date: int


class WriteLog:
    """Looks only for a scenario that has a `writes` step."""

    def __init__(self, scenario: Scenario, workspace: Workspace, agent: Agent, session: Session) -> None:
        self._patterns, self._workspace, self._agent = watched_writes(scenario.checks), workspace, agent
        self._session, self._lock = session, threading.Lock()
        self._seen: list[_Seen] = []
        self._looked_at, self._looked_on, self._missed_a_look = -1, time.time_ns(), False
        self._dates = self._read_dates() if self._patterns else {}
        if self._patterns:
            session.before_call.append(self._look)

    def account(self, calls: Sequence[ToolCall], exchanges: Sequence[Exchange]) -> dict[str, list[Write]]:
        """The writes to each path that a check names."""
        if not (self._patterns and exchanges):
            return {}
        self._look()
        if self._missed_a_look:
            raise Unmeasured("unsupported", "folders kept vanishing, so the order of writes cannot be told")
        writes = sorted(self._writes(calls, exchanges), key=lambda write: (write.calls, write.rank or 0))
        return {
            pattern: [write for write in writes if self._is_named(pattern, write.path)] for pattern in self._patterns
        }

    def _writes(self, calls: Sequence[ToolCall], exchanges: Sequence[Exchange]) -> Iterator[Write]:
        workdir = self._workspace.inside(self._workspace.workdir)
        spans = spans_of_writing_calls(calls, exchanges, self._agent, workdir)
        ran = {index: span for index, span in spans.items() if not calls[index].refused}
        named = {index: self._path_of(calls[index]) for index in ran if calls[index].name in FILE_TOOLS}
        yield from (Write(path, (index, index)) for index, path in named.items() if path)
        ranks = {date: rank for rank, date in enumerate(sorted({seen.date for seen in self._seen}))}
        for seen in self._seen:
            running = [index for index, span in ran.items() if span.overlaps(seen.span)]
            if all(named.get(index) != seen.path for index in running):
                # With no command running, it was a hook or a background job, somewhere between two calls.
                possible = [index for index in running if index not in named] or [
                    max((index for index, span in ran.items() if span.end <= seen.span.start), default=-1),
                    min((index for index, span in ran.items() if span.start >= seen.span.end), default=len(calls)),
                ]
                yield Write(seen.path, (min(possible), max(possible)), ranks[seen.date])

    def _path_of(self, call: ToolCall) -> str | None:
        """The file that a call of a file tool wrote."""
        if call.failed or call.input.get("deleted"):
            return None
        roots = {"ws:": self._workspace.workdir, "home:": self._workspace.home}
        inside = {prefix: self._workspace.inside(root).replace("\\", "/") for prefix, root in roots.items()}
        typed = str(call.input.get("file_path", "")).replace("\\", "/")
        full = posixpath.normpath(typed if re.match("/|.:", typed) else f"{inside['ws:']}/{typed}")
        return next((key + full[len(root) + 1 :] for key, root in inside.items() if full.startswith(f"{root}/")), None)

    def _is_named(self, pattern: str, path: str) -> bool:
        counts = not exemption(path, self._agent) or names_exempt_place(pattern, self._agent.own_paths)
        return counts and paths.covers(pattern, path)

    def _look(self) -> None:
        with self._lock:
            since, self._looked_on = self._looked_on, time.time_ns()
            dates, now = self._read_dates(), next(self._session.clock)
            self._seen += [
                _Seen(path, Span(self._looked_at, now), new.written(since))
                for path, new in dates.items()
                if path not in self._dates or new[:3] != self._dates[path][:3]
                if any(self._is_named(pattern, path) for pattern in self._patterns)
            ]
            self._dates, self._looked_at = dates, now

    def _read_dates(self) -> dict[str, _Dates]:
        for _ in range(_TRIES):
            # The agent is alive, and its folders come and go.
            with contextlib.suppress(OSError), contextlib.ExitStack() as restore:
                entries = named_entries(self._workspace.workdir, self._workspace.home, restore)
                return {name: dates for name, entry in entries if (dates := _dates_of(entry))}
        self._missed_a_look = True
        return {}


def _dates_of(entry: os.DirEntry[str]) -> _Dates | None:
    try:
        status = None if entry.is_dir(follow_symlinks=False) else entry.stat(follow_symlinks=False)
    except FileNotFoundError:
        return None
    return None if status is None else _Dates(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
