"""A lock between threads and between processes, which the system lets go of however its holder ends."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

_POLL_SECONDS = 0.05


@contextlib.contextmanager
def holding(file: Path, checkpoint: Callable[[], None]) -> Iterator[None]:
    """Waits for as long as it takes, unless `checkpoint` raises."""
    import filelock

    lock = filelock.FileLock(file, thread_local=False)
    while True:
        checkpoint()
        with contextlib.suppress(filelock.Timeout):
            lock.acquire(blocking=False)
            break
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
