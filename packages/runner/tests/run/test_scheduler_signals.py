import signal
import threading
import time

from skillprobe_runner.run.scheduler import INTERRUPTED, Scheduler


def test_an_interrupt_is_acted_on_even_if_handling_it_outlasts_the_poll():
    main, results = threading.get_ident(), []

    def work(trial, control):
        time.sleep(0.02)
        signal.pthread_kill(main, signal.SIGUSR1)
        give_up = time.monotonic() + 5
        while not control.cancelled and time.monotonic() < give_up:
            time.sleep(0.01)
        return control.cancelled or "never cancelled"

    def slow_interrupt(*_):
        time.sleep(0.1)
        scheduler.interrupted = True

    scheduler = Scheduler(work, 1, lambda trial: None)
    previous = signal.signal(signal.SIGUSR1, slow_interrupt)
    try:
        scheduler.run(["trial"], lambda trial: None, lambda trial, result: results.append(result) or ())
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert results == [INTERRUPTED]
