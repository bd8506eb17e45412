"""From a split to a verdict: search, try the guards, open the sealed cases."""

import statistics
from collections import Counter
from collections.abc import Sequence

from skillprobe_improve import effort, final, guards
from skillprobe_improve.cases import Case, Texts
from skillprobe_improve.lab import Halted, Lab, Request
from skillprobe_improve.paired import Gain, allowed_risk
from skillprobe_improve.search import Search, Vet
from skillprobe_improve.vetting import RefusedError
from skillprobe_reporters import count
from skillprobe_schema import Improvement, SealedCase

_SHOULD_TRIGGER = {"fires": True, "quiet": False}


class Procedure:
    def __init__(self, lab: Lab, original: Texts, vet: Vet, repeats: int, found: Improvement) -> None:
        """`found` is filled in as it goes, so that it says what is known however the run ends."""
        self._lab, self._original, self._vet, self._repeats, self._found = lab, original, vet, repeats, found
        self._journal, self._split = lab.journal, lab.journal.split
        self._breakers: list[tuple[Texts, Case]] = []

    def run(self) -> None:
        """Raises `Halted` if no verdict can be had."""
        try:
            if winner := self._winner():
                self._final_test(winner)
        finally:
            self._found.notes = list(dict.fromkeys(self._found.notes))
            self._found.rewrites, self._found.trials = len(self._journal.answers), len(self._journal.trials)

    def _winner(self) -> Texts | None:
        """A rewrite that breaks a case is refused, and the search is played again. What it paid for before is free."""
        lab, journal, kept_back = self._lab, self._journal, effort.kept_back(self._split, self._repeats)
        if lab.budget is not None and not journal.winner:
            self._learn_costs(kept_back)
        while best := journal.winner or self._search(kept_back):
            if not (broken := self._broken_by(best, self._open_suspects(best))):
                self._found.notes += [
                    f"Another rewrite was ruled out, because it {_harm(case)}: {case.name}"
                    for _, case in self._breakers
                ]
                journal.winner = best
                lab.backend.save(journal)
                return best
            self._breakers.append((best, broken))
            if journal.winner or len(self._breakers) == effort.MOST_FINALISTS or not lab.can_afford(kept_back):
                break
            lab.backend.say(f"It {_harm(broken)}, so the search is played again without it")
        if self._breakers:
            self._disqualify(self._breakers[0][1])
        return None

    def _vet_unbroken(self, parent: Texts, part: str, reply: str) -> Texts:
        texts = self._vet(parent, part, reply)
        for breaker, case in self._breakers:
            if case.sees(texts) == case.sees(breaker):
                raise RefusedError(f"it {_harm(case)}")
        return texts

    def _search(self, kept_back: Sequence[Case]) -> Texts | None:
        search = Search(self._lab, self._split.searched, self._original, self._vet_unbroken, kept_back)
        winner = search.run()
        if search.ran_short and not (winner or search.compared):
            raise Halted(self._too_little([*kept_back, *effort.search_trials(self._split)]))
        if search.ran_short:
            self._found.notes.append("The search ended early, to keep enough of --max-cost for the final test.")
        if winner:
            return winner
        if search.unmeasured and not search.compared:
            raise Halted("the rewrites' trials could not be measured")
        if search.has_nothing_to_fix:
            self._no_better("The original passed all that the search ran, so there is no failure to learn from.")
        else:
            self._no_better("No rewrite beat the original in the search, so the sealed cases were not opened.")
            refusals = Counter(fate for fate in search.fates if fate.startswith("refused"))
            self._found.notes += [f"{count(number, 'rewrite')} {fate}." for fate, number in refusals.items()]
        return None

    def _learn_costs(self, kept_back: Sequence[Case]) -> None:
        """Run one case of each kind, since a scenario may cost many times what a query does."""
        samples = {case.kind: case for case in (*self._split.guards, *self._split.searched)}
        self._lab.measure([Request(case, self._original, "search-1") for case in samples.values()])
        if not self._lab.can_afford(kept_back):
            raise Halted(self._too_little([*kept_back, *effort.search_trials(self._split)]))

    def _too_little(self, trials: Sequence[Case]) -> str:
        needed = f"about ${self._lab.estimate(trials):.4f} would do"
        return f"--max-cost ${self._lab.budget:g} is too little to get through the final test: {needed}"

    def _open_suspects(self, winner: Texts) -> list[Case]:
        """Of the cases that are not sealed. If one broke, the sealed ones stay fresh for another day."""
        lab, original = self._lab, self._original
        touched = [case for case in self._split.guards if case.sees(winner) != case.sees(original)]
        if touched:
            lab.backend.say(f"Trying the best rewrite on {count(len(touched), 'other case')}, which must not break")
        results = lab.measure([Request(case, winner, "search-1") for case in touched])
        suspects = [case for case, result in zip(touched, results, strict=True) if guards.is_suspect([], [result])]
        samples = [f"search-{number + 1}" for number in range(effort.search_repeats(len(self._split.searched)))]
        for case in self._split.searched:
            before, after = (lab.measure([Request(case, texts, s) for s in samples]) for texts in (original, winner))
            suspects += [case] if guards.is_suspect(before, after) else []
        return suspects

    def _broken_by(self, winner: Texts, suspects: Sequence[Case]) -> Case | None:
        findings = guards.examine(self._lab, suspects, self._original, winner)
        self._found.notes += [f"Not checked, as it cannot be measured: {case.name}" for case in findings.unchecked]
        if findings.doubtful and not findings.broken:
            raise Halted(f"errors hide whether the best rewrite breaks this case: {findings.doubtful[0].name}")
        return next(iter(findings.broken), None)

    def _disqualify(self, broken: Case) -> None:
        self._found.broken = [broken.name]
        self._no_better(f"The best rewrite is no winner, because it {_harm(broken)}: {broken.name}")

    def _final_test(self, winner: Texts) -> None:
        lab, split, risk = self._lab, self._split, allowed_risk(self._split.earlier_uses)
        sealed = [case for case in split.sealed if case.sees(winner) != case.sees(self._original)]
        if len(sealed) < split.gains_needed:
            few = count(len(sealed), "sealed case")
            return self._no_better(f"The best rewrite bears on only {few}, too few to tell, so none was opened.")
        if not self._journal.is_opened:
            if not lab.can_afford(trials := effort.final_trials(split, self._repeats)):
                raise Halted(self._too_little(trials))
            lab.backend.note_opening()
            self._journal.is_opened = True
            lab.backend.save(self._journal)
        table = final.run_pairs(lab, sealed, self._original, winner, self._repeats)
        errors = Counter(item.reason for row in table for item in (*row.before, *row.after) if item.passed is None)
        unmeasured = f"{count(errors.total(), 'sealed trial')} could not be measured ({', '.join(map(str, errors))})"
        gain = final.outcome(table, risk)
        if gain is None:
            hint = ". A timeout is not tried again, unless --timeout changes" * ("timeout" in errors)
            raise Halted(f"{unmeasured}, and the verdict depends on them{hint}")
        suspects = [pairs.case for pairs in table if guards.is_suspect(pairs.before, pairs.after)]
        if not gain.is_win:
            self._no_better(_why_no_win(table, split.gains_needed))
        elif broken := self._broken_by(winner, suspects):
            self._disqualify(broken)
        else:
            self._found.verdict = "improved"
            self._found.message = "The rewrite does better on cases that the rewriter never saw."
        self._found.notes += [f"{unmeasured}. The verdict stands however they would have gone."] if errors else []
        return self._add_figures(table, gain)

    def _add_figures(self, table: Sequence[final.Pairs], gain: Gain) -> None:
        found, risk = self._found, allowed_risk(self._split.earlier_uses)
        found.sealed = [
            SealedCase(
                name=pairs.case.name,
                should_trigger=_SHOULD_TRIGGER.get(pairs.case.kind),
                pairs=len(pairs.measured),
                before=sum(old for old, _ in pairs.measured),
                after=sum(new for _, new in pairs.measured),
            )
            for pairs in table
        ]
        found.before = statistics.fmean(case.before / case.pairs for case in found.sealed if case.pairs)
        found.after = statistics.fmean(case.after / case.pairs for case in found.sealed if case.pairs)
        found.difference, found.low, found.high = gain.mean, gain.low, gain.high
        found.confidence = float(1 - 2 * risk)

    def _no_better(self, why: str) -> None:
        self._found.verdict, self._found.message = "no_better", why


def _harm(case: Case) -> str:
    """The rewriter reads this too, so it does not say which case."""
    return "fires for a rival's query" if case.kind == "rival" else "breaks a case that passed"


def _why_no_win(table: Sequence[final.Pairs], needed: int) -> str:
    changes = [sum(new - old for old, new in pairs.measured) for pairs in table]
    better, worse = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    seen = f"No gain was shown: {count(better, 'sealed case')} got better, and {worse} worse."
    return seen + f" It takes {needed} to rule out luck, so add cases like those that fail." * (worse < better < needed)
