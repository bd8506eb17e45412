"""Run trials on worker threads, and report to the caller on its own thread.

There is one more worker than `concurrency`. It stages the next trial and starts its agent, which then waits for
its prompt: most of a short trial is the agent starting up.
"""

import contextlib
import queue
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from skillprobe_runner.trial import Control
from skillprobe_schema import Trial, TrialResult
from skillprobe_schema.problems import Fault

INTERRUPTED = Fault("interrupted", "the run was interrupted")

Work = Callable[[Trial, Control], TrialResult]


class Scheduler:
    def __init__(self, work: Work, concurrency: int, refused: Callable[[Trial], Fault | None]) -> None:
        """`refused` is asked before a trial starts, and again when its turn comes."""
        self.interrupted = False
        self._work, self._concurrency, self._refused = work, concurrency, refused
        self._state = threading.Condition()
        self._pending: deque[Trial] = deque()
        self._line: list[Control] = []
        """The trials that workers hold, in order. The first `concurrency` of them may talk to the model."""
        # Not SimpleQueue: its `get` waits for ever if a signal is handled just as the timeout runs out.
        self._events: queue.Queue[tuple[Trial, TrialResult | BaseException | None]] = queue.Queue()
        self._done = False

    def run(
        self,
        trials: Sequence[Trial],
        on_start: Callable[[Trial], None],
        on_finish: Callable[[Trial, TrialResult], Sequence[Trial]],
    ) -> None:
        """`on_finish` may return further trials."""
        self._done = False
        outstanding = self._submit(trials)
        workers = [threading.Thread(target=self._serve, daemon=True) for _ in range(self._concurrency + 1)]
        with self._catching_signals():
            for worker in workers:
                worker.start()
            try:
                while outstanding:
                    trial, event = self._next_event()
                    if isinstance(event, BaseException):
                        raise event
                    if event is None:
                        on_start(trial)
                    else:
                        outstanding += self._submit(on_finish(trial, event)) - 1
            finally:
                self._wind_up(workers)

    def _submit(self, trials: Sequence[Trial]) -> int:
        with self._state:
            self._pending += trials
            self._state.notify_all()
        return len(trials)

    def _next_event(self) -> tuple[Trial, TrialResult | BaseException | None]:
        while True:
            if self.interrupted:
                self._cancel_all()
            with contextlib.suppress(queue.Empty):
                return self._events.get(timeout=0.05)

    def _cancel_all(self) -> None:
        with self._state:
            controls = list(self._line)
        for control in controls:
            control.cancel(INTERRUPTED)
        with self._state:
            self._state.notify_all()

    def _wind_up(self, workers: list[threading.Thread]) -> None:
        with self._state:
            self._done = True
            self._state.notify_all()
        for worker in workers:
            while worker.is_alive():
                self._cancel_all()
                worker.join(0.05)

    def _serve(self) -> None:
        while taken := self._take():
            trial, control = taken
            try:
                self._refuse_if_due(trial, control)
                self._events.put((trial, self._work(trial, control)))
            except BaseException as error:
                self._events.put((trial, error))
            finally:
                self._leave(control)

    def _take(self) -> tuple[Trial, Control] | None:
        with self._state:
            self._state.wait_for(lambda: self._pending or self._done)
            if self._done:
                return None
            trial = self._pending.popleft()
            self._line.append(Control(lambda control: self._wait_for_turn(trial, control)))
            return trial, self._line[-1]

    def _wait_for_turn(self, trial: Trial, control: Control) -> None:
        with self._state:
            self._state.wait_for(lambda: control.cancelled or self._line.index(control) < self._concurrency)
        self._refuse_if_due(trial, control)
        if not control.cancelled:
            control.has_turn = True
            self._events.put((trial, None))

    def _refuse_if_due(self, trial: Trial, control: Control) -> None:
        if fault := INTERRUPTED if self.interrupted else self._refused(trial):
            control.cancel(fault)

    def _leave(self, control: Control) -> None:
        with self._state:
            self._line.remove(control)
            self._state.notify_all()

    @contextlib.contextmanager
    def _catching_signals(self) -> Iterator[None]:
        """A flag rather than an exception, so that no result is lost halfway through being handled."""

        def interrupt(*_: object) -> None:
            self.interrupted = True

        with contextlib.ExitStack() as restore:
            for name in (
                ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
            ):
                number = getattr(signal, name, None)
                if number and not (name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN):
                    restore.callback(signal.signal, number, signal.signal(number, interrupt))
            yield
