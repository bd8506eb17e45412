"""Seeded simulation of the gate's real decision code. Prints the table in docs/statistics.md."""

import random
import statistics
from pathlib import Path

from skillprobe_runner.grade import Sampler, scenario_results
from skillprobe_runner.plan import plan
from skillprobe_runner.project import Project, Registry
from skillprobe_schema import TrialResult
from skillprobe_schema.scenario import Scenario


def simulate(true_rates, repeat, builds, seed=1):
    """For each build, its scenarios' results, where scenario i passes a trial with chance `true_rates[i]`."""
    project, registry, chance = Project(Path.cwd()), Registry(), random.Random(seed)
    rates = {f"s{index}": rate for index, rate in enumerate(true_rates)}
    scenarios = [Scenario(name=name, source=project.root, skill=None, prompt="", checks=()) for name in rates]
    planned = plan(scenarios, project, {"repeat": repeat}, registry)
    for _ in range(builds):
        trials, sampler, finished = list(planned), Sampler(planned), []
        for trial in trials:
            result = TrialResult(id="", status="pass" if chance.random() < rates[trial.scenario.name] else "fail")
            finished.append((trial, result))
            trials += sampler.further(trial, result)
        yield scenario_results(finished, project, registry)


def figures(repeat, builds):
    healthy = list(simulate([0.95] * 10, repeat, builds))
    mixed = list(simulate([0.5, 0.0, *[1.0] * 8], repeat, builds))
    return {
        "red builds": statistics.mean(any(item.status != "pass" for item in build) for build in healthy),
        "caught": statistics.mean(build[0].status == "fail" for build in mixed),
        "healthy trials": statistics.mean(len(item.trials) for build in healthy for item in build),
        "dead trials": max(len(build[1].trials) for build in mixed),
    }


if __name__ == "__main__":
    print("| `--repeat` | Healthy suite goes red | Fall to 50% caught | Trials, healthy (mean) | Trials, dead (most) |")
    print("|---|---|---|---|---|")
    for setting in (1, 3, "auto"):
        red, caught, healthy_trials, dead_trials = figures(setting, 10_000).values()
        print(f"| {setting} | {red:.1%} | {caught:.1%} | {healthy_trials:.2f} | {dead_trials} |")
