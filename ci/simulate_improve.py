"""Print the figures of docs/improve.md. The arguments are the number of runs and of cases."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.improving import NO_GAIN, RISE, simulate

given = [int(word) for word in sys.argv[1:]]
print("| The truth | `improved` | No verdict | Trials, mean | Most | Interval holds |\n|---|---|---|---|---|---|")
for name, world in (NO_GAIN | RISE).items():
    found = simulate(world, *(given or [1000]))
    shares = f"{found.wins:.1%} | {found.undecided:.1%}"
    print(f"| {name} | {shares} | {found.mean_trials:.0f} | {found.most_trials} | {found.covered:.0%} |", flush=True)
