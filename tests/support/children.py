"""A line of shell that leaves children behind in each of the usual ways, and a way to find them again."""

import contextlib
import secrets

import psutil

from support.project import processes_with

_WAYS = ("{} &", "nohup {} &", "setsid {} &", "(env -i setsid {} &) ;")


class Children:
    def __init__(self):
        self._seconds = f"600.{secrets.randbelow(10**12)}"
        child = f"/bin/sh -c ': > up.$$; exec /bin/sleep {self._seconds}' > /dev/null 2>&1"
        wait = f"until [ $(ls up.* 2> /dev/null | wc -l) = {len(_WAYS)} ]; do sleep 0.01; done"
        self.command = " ".join([*(way.format(child) for way in _WAYS), f"{wait}; sleep 0.05; echo started"])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self.alive():
            with contextlib.suppress(psutil.Error):
                process.kill()

    def alive(self):
        return processes_with(self._seconds)

    def all_alive(self):
        return len(self.alive()) == len(_WAYS)
