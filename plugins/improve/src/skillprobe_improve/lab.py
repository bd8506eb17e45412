"""Trials and rewrites as the search and the final test get them: paid for once, and within the budget."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from skillprobe_improve.cases import Case, Kind, Texts
from skillprobe_improve.journal import Journal, Measurement
from skillprobe_runner.store import digest

OUTAGES = ("provider", "crash", "judge")
"""Errors that get a second try. A timeout gets none: the text may be its cause, and another try would hide that."""

_ENDS_ALL = ("interrupted", "budget", "auth", "rate_limit")
_COST_MARGIN = 1.2


class Halted(BaseException):
    """Nothing more can be measured for now. Not an `Exception`, which gepa would swallow."""


class Request(Struct, frozen=True):
    case: Case
    texts: Texts
    sample: str
    """Tells the trials of one case and text apart, as in `final-2`. No result is shared between two samples."""

    @property
    def key(self) -> str:
        return f"{self.case.id} {self.sample} {digest(self.case.sees(self.texts))}"


class Brief(Struct, frozen=True):
    """All that the rewriter is told."""

    part: str
    texts: Texts
    results: list[tuple[Case, list[Measurement]]]
    lessons: list[str]
    """What became of its earlier attempts."""


class Backend(Protocol):
    """What really runs trials and asks the rewriter. The simulation has one of its own."""

    spent: float

    def run(self, requests: Sequence[Request], done: Callable[[Request, Measurement], None]) -> None: ...

    def rewrite(self, brief: Brief) -> str:
        """The rewriter's reply. Raises `Halted` without one."""

    def say(self, progress: str) -> None: ...

    def save(self, journal: Journal) -> None: ...

    def note_opening(self) -> None: ...


class Lab:
    def __init__(self, backend: Backend, journal: Journal, budget: float | None = None) -> None:
        self.backend, self.journal, self.budget = backend, journal, budget
        self._outages: dict[str, Measurement] = {}
        """Not in the journal, so that a later run tries them again."""
        self._costs: dict[Kind, dict[object, list[float]]] = {}
        self._rewrite_cost = 0.0

    def measure(self, requests: Sequence[Request]) -> list[Measurement]:
        """Raises `Halted`, having kept all that did finish."""
        new = [item for item in requests if self._known(item) is None]
        self._run(new)
        self._run([item for item in new if item.key in self._outages])
        results = [self.journal.trials.get(key) or self._outages[key] for key in (item.key for item in requests)]
        for item, result in zip(requests, results, strict=True):
            if result.passed is not None:
                by_text = self._costs.setdefault(item.case.kind, {})
                by_text.setdefault(item.case.sees(item.texts), []).append(result.cost)
        return results

    def halt_on_outage(self, results: Iterable[Measurement], what: str) -> None:
        """For when going on would turn an outage into a verdict."""
        for item in results:
            if item.passed is None and item.reason in OUTAGES:
                raise Halted(f"{what} could not be measured ({item.reason}): {item.account}")

    def rewrite(self, number: int, brief: Brief) -> str:
        key = f"{number} {brief.part}"
        if key not in self.journal.answers:
            before = self.backend.spent
            self.journal.answers[key] = self.backend.rewrite(brief)
            self._rewrite_cost = max(self._rewrite_cost, self.backend.spent - before)
            self.backend.save(self.journal)
        return self.journal.answers[key]

    def part_asked(self, number: int) -> str | None:
        """The part of that rewrite, if it is paid for."""
        return next((key.split()[1] for key in self.journal.answers if key.startswith(f"{number} ")), None)

    def unpaid(self, requests: Iterable[Request]) -> list[Case]:
        return [item.case for item in requests if self._known(item) is None]

    def estimate(self, trials: Iterable[Case]) -> float:
        """What these may cost, going by the dearest text so far."""
        each = {kind: max(map(statistics.fmean, by_text.values())) for kind, by_text in self._costs.items()}
        dearest = max(each.values(), default=0.0)
        return _COST_MARGIN * sum(each.get(case.kind, dearest) for case in trials)

    def can_afford(self, trials: Iterable[Case], *, rewrites: int = 0) -> bool:
        if self.budget is None:
            return True
        return self.backend.spent + self.estimate(trials) + rewrites * self._rewrite_cost <= self.budget

    def _known(self, request: Request) -> Measurement | None:
        key = request.key
        return self.journal.trials.get(key) or self._outages.get(key)

    def _run(self, requests: Sequence[Request]) -> None:
        endings: list[Measurement] = []

        def done(request: Request, result: Measurement) -> None:
            if result.passed is None and result.reason in _ENDS_ALL:
                endings.append(result)
            elif result.passed is None and result.reason in OUTAGES:
                self._outages[request.key] = result
            else:
                self._outages.pop(request.key, None)
                self.journal.trials[request.key] = result
                self.backend.save(self.journal)

        if requests:
            self.backend.run(requests, done)
        if endings:
            raise Halted(endings[0].account)
