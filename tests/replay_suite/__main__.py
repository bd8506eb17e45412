"""Count replay's false reds and false greens: `nox -s replay -- [STEP...] [-k NAME,...]`.

It needs Linux, git, node, curl, ps and lsof. Steps, all but `record` by default:

    record       only record the habits and the bugs                            each passes
    same         nothing changed, replayed at once                              every habit passes
    elsewhere    a shallow clone; another day, disk and toolchain; unconfined   every habit passes
    harmless     the same, after the skill's scripts were refactored            every habit passes
    offline      a service that a command called is out of reach                the skill is not blamed
    regressions  a bug in each skill, replayed elsewhere                        each fails or is stale
    edits        what `refresh` pays for a one-word edit                        only the calls from there on
"""

import argparse
import functools
import sys
import tempfile
import textwrap
import time
from collections import Counter
from pathlib import Path

from replay_suite.bugs import BUGS
from replay_suite.habits import EDITS, HABITS, LONG, NETWORK
from replay_suite.kit import refactor
from replay_suite.rig import Rig, git

STEPS = ("same", "elsewhere", "harmless", "offline", "regressions", "edits")
RED, GREEN, OTHER = "false red", "false green", "otherwise wrong"
ROW = "{:<20}{:>7}{:>12}{:>14}{:>17}{:>12}{:>9}"


def judge_habit(trial):
    return None if trial["status"] == "pass" else RED


def judge_outage(trial):
    return None if trial["status"] == "pass" or trial["reason"] == "drifted" else RED


def judge_bug(trial):
    """A bug that is blamed on the machine, or that ends in a timeout or the like, was not caught."""
    if trial["status"] in ("pass", "skip"):
        return GREEN
    return None if trial["status"] == "fail" or trial["reason"] == "cassette_stale" else OTHER


class Measurement:
    def __init__(self, rig, names, verbose):
        self._rig, self._verbose = rig, verbose
        self._groups = {"habits": HABITS, "bugs": BUGS, "network": [NETWORK], "long": [LONG]}
        if names:
            self._groups |= {
                key: [item for item in self._groups[key] if item.name in names] for key in ("habits", "bugs")
            }
        self._projects = {}
        self.rows, self.wrong = [], 0

    def take(self, step):
        if step == "record":
            for group in self._groups:
                self._project(group)
            return
        group = {"offline": "network", "regressions": "bugs", "edits": "long"}.get(step, "habits")
        if project := self._project(group):
            self._timed(step, functools.partial(getattr(self, f"_{step}"), project))

    def _project(self, group):
        def record():
            self._projects[group] = self._rig.record(self._groups[group])
            return [None] * len(self._groups[group])

        if self._groups[group] and group not in self._projects:
            self._timed(f"recording {group}", record)
        return self._projects.get(group)

    def _timed(self, label, work):
        print(f"{label}...", flush=True)
        started, runs = time.monotonic(), self._rig.agent_runs
        faults = Counter(work())
        runs, seconds = self._rig.agent_runs - runs, round(time.monotonic() - started)
        self.wrong += faults.total() - faults[None]
        self.rows.append(ROW.format(label, faults.total(), faults[RED], faults[GREEN], faults[OTHER], runs, seconds))

    def _judged(self, trials, judge):
        for name, trial in trials.items():
            if fault := judge(trial):
                print(f"  {name}: {fault}: {trial['status']} {trial['reason'] or ''}", flush=True)
                if self._verbose:
                    print(textwrap.indent(trial["message"] or "", "      "))
            yield fault

    def _same(self, project):
        return self._judged(self._rig.replay(project), judge_habit)

    def _elsewhere(self, project):
        return self._judged(self._rig.replay_elsewhere(project), judge_habit)

    def _harmless(self, project):
        return self._judged(self._rig.replay_elsewhere(project, [refactor]), judge_habit)

    def _offline(self, project):
        return self._judged(self._rig.replay_elsewhere(project, online=False), judge_outage)

    def _regressions(self, project):
        return self._judged(self._rig.replay_elsewhere(project, [bug.edit for bug in self._groups["bugs"]]), judge_bug)

    def _edits(self, project):
        for name, (edit, due) in EDITS.items():
            edit(project.root)
            trials, requests = self._rig.ask(project, "refresh", [LONG])
            status = trials[LONG.name]["status"]
            fault = (
                RED if status != "pass" else GREEN if len(requests) < due else OTHER if len(requests) > due else None
            )
            print(f"  {name}: {len(requests)} model calls, where {due} are due; {status}", flush=True)
            yield fault
            git(project, "checkout", ".")
            git(project, "clean", "-fd")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("steps", nargs="*", metavar="STEP", default=STEPS)
    parser.add_argument("-k", metavar="NAME,...", help="only these habits and bugs")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each wrong trial's message")
    parser.add_argument("--toolchains", type=Path, required=True, help="the folder in which nox installed them")
    given = parser.parse_args()
    names = set(given.k.split(",")) if given.k else set()
    if unknown := (set(given.steps) - {"record", *STEPS}) | (names - {item.name for item in [*HABITS, *BUGS]}):
        parser.error(f"no such step, habit or bug: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        measurement = Measurement(Rig(scratch, given.toolchains.resolve()), names, given.verbose)
        for step in given.steps:
            measurement.take(step)
    if not measurement.rows:
        parser.error("those steps use none of the conversations that -k names")
    heading = ROW.format("step", "cases", "false reds", "false greens", OTHER, "agent runs", "seconds")
    print("", heading, *measurement.rows, sep="\n")
    return 1 if measurement.wrong else 0


if __name__ == "__main__":
    sys.exit(main())
