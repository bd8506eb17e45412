"""What is said before anything is spent."""

import statistics
from collections import Counter
from collections.abc import Sequence

from skillprobe_improve import effort
from skillprobe_improve.cases import ADVISED_CASES, Case, Split
from skillprobe_improve.guards import MOST_PAIRS
from skillprobe_improve.journal import Journal
from skillprobe_improve.paired import allowed_risk
from skillprobe_improve.target import Target
from skillprobe_improve.vetting import longest
from skillprobe_reporters import count
from skillprobe_runner.plan import Suite
from skillprobe_runner.store import earlier_results

_KINDS = {"fires": "should fire", "quiet": "should not", "scenario": "in scenarios", "rival": "from rivals"}
_SCARCE = {"fires": "queries that should fire", "quiet": "queries that should not fire", "scenario": "scenarios"}
_CASES = {"description": "trigger queries", "body": "scenarios"}


def too_few(suite: Suite, target: Target, split: Split) -> str:
    needed, kinds = split.cases_needed, " and ".join(_CASES[part] for part in target.original)
    left_out = [case for case in target.guards if case.kind != "rival" and case.part in target.original]
    advice = f"Write {max(ADVISED_CASES, needed)} to find a rise from 50% to 90%"
    if left_out:
        source = suite.project.shown(target.trials[left_out[0]].scenario.source)
        advice = f"The project has {len(left_out)} more, as in {source}: add their PATHs"
    return (
        f"It takes at least {needed} {kinds} to tell a better {' or '.join(target.original)} from luck, and the "
        f"selection has {len(target.scored)}. {advice}. Nothing was spent."
    )


def reuse_warning(split: Split) -> list[str]:
    if not split.earlier_uses:
        return []
    return [
        f"The sealed cases are not fresh: some have already judged {count(split.earlier_uses, 'rewrite')}. "
        f"So the test is stricter, allowing {float(allowed_risk(split.earlier_uses)):.2%} false wins, and it is worth "
        "little if you have edited the skill to suit them. New cases are sealed first: add some."
    ]


def describe(suite: Suite, target: Target, journal: Journal, repeats: int) -> str:
    split = journal.split
    search, final = effort.search_trials(split), effort.final_trials(split, repeats)
    limits = (f"{longest(part, text):,} characters for the {part}" for part, text in target.original.items())
    trials = [*search, *final, *split.guards * effort.MOST_FINALISTS]
    tried = f"a trial each, for up to {effort.MOST_FINALISTS} rewrites"
    gains = split.gains_needed
    lines = [
        f"Plan: improve the {' and '.join(target.original)} of {target.name} ({target.file.shown}).",
        f"  Search      {_cases(split.searched)}: up to {effort.MOST_REWRITES} rewrites and {len(search)} trials",
        f"  Final test  {_cases(split.sealed)}, sealed: {len(final)} trials. At least {gains} must get better",
        f"  Guards      {_cases(split.guards)}, which must not break: {tried}" if split.guards else "",
        f"  Limit       {', and '.join(limits)}",
        f"  Trials      up to {len(trials)}, besides retries and {2 * MOST_PAIRS} for each case that seems broken",
        f"  Cost        {_cost(suite, target, trials)}",
    ]
    if journal.trials:
        done = f"{count(len(journal.trials), 'trial')} and {count(len(journal.answers), 'rewrite')}"
        lines.append(f"Resuming: {done} are already paid for.")
    warnings = (*_scarce_kinds(split), *reuse_warning(split), *target.warnings)
    return "\n".join([*filter(None, lines), *(f"warning: {text}" for text in warnings)])


def _scarce_kinds(split: Split) -> list[str]:
    kinds: Counter[str] = Counter(case.kind for case in split.sealed)
    return [
        f"A rewrite that mends only {_SCARCE[kind]} cannot win with {number} of them sealed. Add some, if those fail."
        for kind, number in kinds.items()
        if number < split.gains_needed
    ]


def _cases(cases: Sequence[Case]) -> str:
    kinds: Counter[str] = Counter(case.kind for case in cases)
    if set(kinds) == {"scenario"}:
        return count(len(cases), "scenario")
    return f"{count(len(cases), 'case')} ({', '.join(f'{kinds[k]} {_KINDS[k]}' for k in _KINDS if kinds[k])})"


def _cost(suite: Suite, target: Target, trials: Sequence[Case]) -> str:
    """By the mean cost of each part's cases, in their latest stored results."""
    known, costs = earlier_results(suite.project), dict[str, list[float]]()
    for case, trial in target.trials.items():
        for result in known.get(trial.case, ()):
            if (dollars := (result.usage + result.saved_usage).cost_usd) is not None:
                costs.setdefault(case.part, []).append(dollars)
    cap = suite.settings.max_cost
    ending = f"It stops at ${cap:g}." if cap else "--max-cost sets a limit."
    if all(case.part in costs for case in trials):
        total = sum(statistics.fmean(costs[case.part]) for case in trials)
        return f"about ${total:.4f} for those, going by earlier runs, and the rewrites on top. {ending}"
    return f"not known until `skillprobe run` has run these tests. Each trial pays a real model. {ending}"
