"""Where the answer to a request goes."""

from collections.abc import Callable, Mapping
from typing import Protocol


class Responder(Protocol):
    def send(self, status: int, headers: Mapping[str, str], body: bytes) -> None: ...
    def start_stream(self, headers: Mapping[str, str]) -> None: ...
    def stream(self, piece: bytes) -> None: ...
    def end_stream(self, *, complete: bool) -> None: ...


class HeldResponse:
    """Keeps an answer back until it is released, if it ever is."""

    def __init__(self) -> None:
        self.is_stream = False
        self._steps: list[Callable[[Responder], None]] = []

    def send(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        self._steps.append(lambda out: out.send(status, headers, body))

    def start_stream(self, headers: Mapping[str, str]) -> None:
        self.is_stream = True
        self._steps.append(lambda out: out.start_stream(headers))

    def stream(self, piece: bytes) -> None:
        self._steps.append(lambda out: out.stream(piece))

    def end_stream(self, *, complete: bool) -> None:
        self._steps.append(lambda out: out.end_stream(complete=complete))

    def release(self, out: Responder) -> None:
        for step in self._steps:
            step(out)
