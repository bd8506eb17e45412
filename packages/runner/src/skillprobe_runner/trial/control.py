"""The handle by which other threads start, time and stop one trial."""

import threading
import time
from collections.abc import Callable
from typing import cast

from skillprobe_schema.problems import ErrorReason, Fault, Unmeasured
from skillprobe_schema.workspaces import Workspace


class Stopped(BaseException):
    """The trial was stopped, and its control holds the reason. Not an `Exception`, so that no check swallows it."""


class Control:
    def __init__(self, wait_for_turn: Callable[["Control"], None] = lambda control: None) -> None:
        self.fault: Fault | None = None
        self.cancelled: Fault | None = None
        """Set when the whole run gives up on the trial, which unlike a fault also rules out a second attempt."""
        self.has_turn = False
        self.workspace: Workspace | None = None
        self._wait_for_turn = wait_for_turn
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._began: float | None = None

    def new_attempt(self, workspace: Workspace) -> None:
        with self._lock:
            self.workspace, self.fault, self._began = workspace, self.cancelled, None

    def checkpoint(self) -> None:
        if self.fault:
            raise Stopped

    def time_limit(self, seconds: float, work: str) -> Callable[[], None]:
        """A checkpoint for work of our own, which the trial's clock does not cover. Its first call starts its time."""
        started: list[float] = []

        def checkpoint() -> None:
            if self.cancelled:
                raise Stopped
            now = time.monotonic()
            if not started:
                started.append(now)
            if now - started[0] > seconds:
                raise Unmeasured("timeout", f"{work} had not ended after the trial's timeout of {seconds:g} s")

        return checkpoint

    def refuse_if_cancelled(self) -> None:
        """A checkpoint for the time before an attempt."""
        if self.cancelled:
            raise Unmeasured(cast(ErrorReason, self.cancelled.reason), self.cancelled.message)

    def take_turn(self) -> None:
        if not self.has_turn:
            self._wait_for_turn(self)
        self.checkpoint()

    def begin(self, timeout: float) -> None:
        self.take_turn()
        self._began = time.monotonic()
        self._timer = threading.Timer(timeout, self.stop, [Fault("timeout", f"no answer within {timeout:g} s")])
        self._timer.daemon = True
        self._timer.start()

    def end(self) -> float:
        """Stop the clock, and give the seconds since `begin`."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        return round(time.monotonic() - self._began, 3) if self._began else 0.0

    def stop(self, fault: Fault) -> None:
        """The first reason stands."""
        with self._lock:
            self.fault = self.fault or fault
            workspace = self.workspace
        if workspace:
            workspace.kill()

    def cancel(self, fault: Fault) -> None:
        self.cancelled = self.cancelled or fault
        self.stop(fault)
