"""Search for a better text with gepa, which picks each parent from its Pareto front. It is given no sealed case.

The scores here only steer. They are few, and picked for being high, so none is reported.
"""

import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch
from msgspec import Struct

from skillprobe_improve.cases import Case, Texts
from skillprobe_improve.effort import BATCH, MOST_REWRITES, search_repeats
from skillprobe_improve.journal import Measurement
from skillprobe_improve.lab import Brief, Halted, Lab, Request
from skillprobe_improve.vetting import RefusedError
from skillprobe_reporters import count, one_line

Vet = Callable[[Texts, str, str], Texts]
"""From a parent, a part and the rewriter's reply to the new version. Raises `RefusedError`."""

_log = logging.getLogger(__name__)


class _Version(Struct):
    texts: Texts
    results: dict[Case, list[Measurement]]
    scores: dict[Case, float]

    @property
    def merit(self) -> tuple[float, int]:
        """Among equals the shorter wins."""
        return sum(self.scores.values()), -_length(self.texts)

    @property
    def is_perfect(self) -> bool:
        return all(score == 1 for score in self.scores.values())


class _Crash(BaseException):
    """Carries a fault of ours through gepa, which would log it and ask the rewriter again."""


class Search:
    """Also gepa's adapter, logger, acceptance criterion and choice of component."""

    def __init__(self, lab: Lab, cases: Sequence[Case], original: Texts, vet: Vet, kept_back: Sequence[Case]) -> None:
        """`kept_back` are the trials that the budget must still cover afterwards."""
        self._lab, self._vet, self._kept_back, self._repeats = lab, vet, kept_back, search_repeats(len(cases))
        self._original = self._measure_original(cases, original)
        self._kept, self._seen = [self._original], [original]
        self._lessons: list[str] = []
        self.fates: list[str] = []
        """What became of each rewrite."""
        self.compared = self.unmeasured = 0
        self.ran_short = False
        self._was_shortening = False

    @property
    def has_nothing_to_fix(self) -> bool:
        return self._original.is_perfect

    def run(self) -> Texts | None:
        """The best rewrite, if one beat the original. With no `run_dir`, gepa neither writes nor loads its pickle."""
        cases = list(self._original.scores)
        ours: Any = self
        try:
            optimize(
                seed_candidate=self._original.texts,
                trainset=cases,
                adapter=ours,
                logger=ours,
                acceptance_criterion=ours,
                module_selector=ours._choose_part,
                stop_callbacks=ours._should_stop,
                reflection_minibatch_size=len(cases),
                skip_perfect_score=False,
                seed=0,
            )
        except _Crash as crash:
            raise crash.args[0] from None
        best = max(self._kept, key=lambda version: version.merit)
        return best.texts if best.merit[0] > self._original.merit[0] else None

    def evaluate(self, batch: list[Case], candidate: Texts, capture_traces: bool = False) -> Any:
        """It spends nothing, so gepa cannot overshoot: a rewrite has had its trials before gepa hears of it."""
        scores = [self._version(candidate).scores[case] for case in batch]
        return EvaluationBatch(outputs=batch, scores=scores, trajectories=batch)

    def make_reflective_dataset(self, candidate: Texts, evaluated: Any, parts: list[str]) -> Mapping[str, list[Any]]:
        return {part: [] for part in parts}

    def propose_new_texts(self, candidate: Texts, dataset: Any, parts: list[str]) -> Texts:
        """Nothing, unless the rewrite beat its parent."""
        try:
            return self._try_rewrite(self._version(candidate), parts[0])
        except Exception as error:
            raise _Crash(error) from error

    def should_accept(self, proposal: Any, state: Any) -> bool:
        return True

    def log(self, message: str) -> None:
        _log.debug("gepa: %s", message)

    def _version(self, texts: Texts) -> _Version:
        return next(version for version in self._kept if version.texts == texts)

    def _choose_part(self, state: Any, traces: Any, scores: Any, index: int, candidate: Texts) -> list[str]:
        """Each part with a failure in turn. With none left, each that has changed, to be shortened."""
        failing: set[str] = {case.part for case, score in self._version(candidate).scores.items() if score < 1}
        parts = sorted(failing) or [part for part in candidate if candidate[part] != self._original.texts[part]]
        return [self._lab.part_asked(len(self.fates) + 1) or parts[len(self.fates) % len(parts)]]

    def _should_stop(self, state: Any) -> bool:
        if self.has_nothing_to_fix or self._was_shortening or state.i + 1 >= MOST_REWRITES:
            return True
        needed = [*self._kept_back, *list(self._original.scores) * self._repeats]
        is_paid = self._lab.part_asked(len(self.fates) + 1)
        self.ran_short |= not (is_paid or self._lab.can_afford(needed, rewrites=1))
        return self.ran_short

    def _measure_original(self, cases: Sequence[Case], original: Texts) -> _Version:
        """A case that cannot be measured is left out of the search."""
        requests = self._requests(cases, original)
        if self._lab.unpaid(requests):
            self._lab.backend.say(f"Running the original on {count(len(cases), 'case')}")
        measured = self._lab.measure(requests)
        results: dict[Case, list[Measurement]] = {}
        for request, result in zip(requests, measured, strict=True):
            if result.passed is not None:
                results.setdefault(request.case, []).append(result)
        if not results:
            raise Halted(f"no trial of the original could be measured ({measured[0].reason}): {measured[0].account}")
        version = _Version(original, results, {case: _share(found) for case, found in results.items()})
        if version.is_perfect:
            lost = (result for request, result in zip(requests, measured, strict=True) if request.case not in results)
            self._lab.halt_on_outage(lost, "some cases")
        return version

    def _requests(self, cases: Sequence[Case], texts: Texts) -> list[Request]:
        return [Request(case, texts, f"search-{number + 1}") for number in range(self._repeats) for case in cases]

    def _try_rewrite(self, parent: _Version, part: str) -> Texts:
        self._was_shortening = parent.is_perfect
        results = [(case, found) for case, found in parent.results.items() if case.part == part]
        reply = self._lab.rewrite(len(self.fates) + 1, Brief(part, parent.texts, results, list(self._lessons)))
        try:
            texts = self._vet(parent.texts, part, reply)
            if texts in self._seen:
                raise RefusedError("it is a text that was tried before")
        except RefusedError as refusal:
            self._lessons += [] if refusal.is_secret else [f"A new {part} was refused, because {refusal}."]
            self._note(part, f"refused, because {refusal}")
            return {}
        self._seen.append(texts)
        child = self._race(texts, parent, part)
        if child is None:
            added = [line for line in texts[part].split("\n") if line not in parent.texts[part].split("\n")]
            self._lessons.append(f"A {part} with this new text did no better: {one_line(' '.join(added), 1100)}")
            return {}
        self._kept.append(child)
        self._note(part, "kept, as it is shorter" if child.merit[0] == parent.merit[0] else "kept, as it passes more")
        return {part: texts[part]}

    def _race(self, texts: Texts, parent: _Version, part: str) -> _Version | None:
        """Start with the cases that the parent failed, and give up as soon as the rewrite is not ahead."""
        touched = [case for case in parent.scores if case.sees(texts) != case.sees(parent.texts)]
        touched.sort(key=lambda case: (case.part != part, parent.scores[case]))
        requests = self._requests(touched, texts)
        may_tie = parent is not self._original and _length(texts) < _length(parent.texts)
        results: dict[Case, list[Measurement]] = {}
        for start in range(0, len(requests), BATCH):
            batch = requests[start : start + BATCH]
            if (unpaid := self._lab.unpaid(batch)) and not self._lab.can_afford([*self._kept_back, *unpaid]):
                self.ran_short = True
                self._note(part, "dropped, to keep money back for the final test")
                return None
            for request, result in zip(batch, measured := self._lab.measure(batch), strict=True):
                if result.passed is not None:
                    results.setdefault(request.case, []).append(result)
            lead = sum(_share(found) - parent.scores[case] for case, found in results.items())
            if not results or lead < 0 or (lead == 0 and not may_tie):
                is_measured = lead < 0 or any(parent.scores[case] < 1 or parent.is_perfect for case in results)
                if not is_measured:
                    self._lab.halt_on_outage(measured, "a rewrite")
                self._drop(part, start + len(batch), is_measured=is_measured)
                return None
        self.compared += 1
        # gepa needs a number for every case. Where there is none, the parent's says that nothing is known to differ.
        scores = parent.scores | {case: _share(found) for case, found in results.items()}
        return _Version(texts, parent.results | results, scores)

    def _drop(self, part: str, trials: int, *, is_measured: bool) -> None:
        self.compared += is_measured
        self.unmeasured += not is_measured
        self._note(part, f"{'no better' if is_measured else 'not measured'} in {count(trials, 'trial')}, so dropped")

    def _note(self, part: str, fate: str) -> None:
        self.fates.append(fate)
        self._lab.backend.say(f"Rewrite {len(self.fates)} of at most {MOST_REWRITES} ({part}): {fate}")


def _share(results: Sequence[Measurement]) -> float:
    return statistics.fmean(bool(item.passed) for item in results)


def _length(texts: Texts) -> int:
    return sum(map(len, texts.values()))
