"""`improve`'s own split, search and decision, with dice for the agent and the rewriter.

A world gives each text's chance of passing each case. `python ci/simulate_improve.py` prints the figures of the docs.
"""

import random
import statistics
from dataclasses import dataclass

from skillprobe_improve.cases import Case, Exposure, split
from skillprobe_improve.effort import FINAL_REPEATS
from skillprobe_improve.journal import Journal, Measurement
from skillprobe_improve.lab import Halted, Lab
from skillprobe_improve.procedure import Procedure
from skillprobe_schema import Improvement

ORIGINAL = {"description": "original"}


@dataclass
class World:
    original: object
    """From dice and the number of cases to each case's chance of passing."""
    rewrite: object = lambda dice, original: original
    """From dice and the original's chances to a new text's."""
    outages: float = 0.0
    hidden_failures: float = 0.0
    """The share of a rewrite's failures that come as timeouts."""
    true_gain: float = 0.0


def each_at(chance):
    return lambda dice, cases: [chance] * cases


def mixed(dice, cases):
    return [dice.choice([0.02, 0.2, 0.5, 0.8, 0.98]) for _ in range(cases)]


def sure_passes(dice, cases):
    return [float(dice.random() < 0.6) for _ in range(cases)]


def half_fail(dice, cases):
    return dice.sample([1.0, 0.0] * (cases // 2), cases)


def four_in_five_mended(dice, original):
    """The same ones for every rewrite, so that 18 of 20 cases pass."""
    failing = [index for index, chance in enumerate(original) if not chance]
    stay = random.Random(str(original)).sample(failing, len(failing) // 5)
    return [float(index not in stay) for index in range(len(original))]


NO_GAIN = {
    "Every case passes 60% of the time": World(each_at(0.6)),
    "Cases of mixed difficulty": World(mixed),
    "Rewrites reshuffle which cases always pass": World(sure_passes, lambda dice, old: sure_passes(dice, len(old))),
    "Rewrites reshuffle which cases are hard": World(
        lambda dice, cases: [dice.uniform(0.3, 0.9) for _ in range(cases)], lambda dice, old: dice.sample(old, len(old))
    ),
    "15% of trials are errors": World(each_at(0.6), outages=0.15),
    "Timeouts hide the rewrites' failures": World(each_at(0.6), hidden_failures=0.8),
}
RISE = {
    "Every case rises from 50% to 90%": World(each_at(0.5), lambda dice, old: [0.9] * len(old), true_gain=0.4),
    "The same, in one rewrite of three": World(
        each_at(0.5), lambda dice, old: [dice.choice([0.9, 0.5, 0.3])] * len(old), true_gain=0.4
    ),
    "The same, with 15% errors": World(each_at(0.5), lambda dice, old: [0.9] * len(old), outages=0.15, true_gain=0.4),
    "10 cases always pass, and then 18": World(half_fail, four_in_five_mended, true_gain=0.4),
}


class Dice:
    """A backend. Every trial and rewrite costs a dollar."""

    def __init__(self, world, seed, cases):
        self.world, self.dice, self.spent = world, random.Random(seed), 0.0
        self.chances = {"original": world.original(self.dice, cases)}
        self.requests, self.briefs, self.openings = [], [], 0

    def run(self, requests, done):
        for request in requests:
            self.spent += 1
            self.requests.append(request)
            done(request, self.measure(request))

    def measure(self, request):
        text = request.texts["description"]
        if self.dice.random() < self.world.outages:
            return Measurement(None, "provider", cost=1)
        passed = self.dice.random() < self.chances[text][int(request.case.id)]
        if not passed and text != "original" and self.dice.random() < self.world.hidden_failures:
            return Measurement(None, "timeout", cost=1)
        return Measurement(passed, cost=1)

    def rewrite(self, brief):
        self.spent += 1
        self.briefs.append(brief)
        text = f"rewrite {len(self.briefs)}" + "." * self.dice.randrange(9)
        self.chances[text] = self.world.rewrite(self.dice, self.chances["original"])
        return text

    def note_opening(self):
        self.openings += 1

    def say(self, progress):
        pass

    def save(self, journal):
        pass


def queries(number):
    return [Case(str(index), f"case {index}", ("fires", "quiet")[index % 2], f"key {index}") for index in range(number)]


def improve(backend, journal, budget=None, vet=lambda parent, part, reply: parent | {part: reply}, original=ORIGINAL):
    found = Improvement(verdict=None, message="", skill="dice", file="SKILL.md")
    try:
        Procedure(Lab(backend, journal, budget), original, vet, FINAL_REPEATS, found).run()
    except Halted as halt:
        found.message = str(halt)
    return found


@dataclass
class Figures:
    wins: float
    undecided: float
    mean_trials: float
    most_trials: int
    covered: float
    """The share of the intervals that held the true gain."""


def simulate(world, runs, cases=20):
    found, trials = [], []
    for seed in range(runs):
        backend = Dice(world, seed, cases)
        found.append(improve(backend, Journal(split(queries(cases), [], Exposure()))))
        trials.append(len(backend.requests))
    return Figures(
        statistics.fmean(item.verdict == "improved" for item in found),
        statistics.fmean(item.verdict is None for item in found),
        statistics.fmean(trials),
        max(trials),
        statistics.fmean([item.low <= world.true_gain <= item.high for item in found if item.sealed] or [1]),
    )
