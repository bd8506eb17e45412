"""Load and faults at full size, on Linux. `python tests/bench/load.py [NAME...]` runs them, with PYTHONPATH=tests.

Growth is judged by the CPU time and peak memory of skillprobe's own process, which a busy machine changes little.
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import psutil

from support import faults
from support.model import Model, bash
from support.project import Project

REPORTS = ("--junit=r.xml", "--html=r.html", "--markdown=r.md")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    descriptors: int

    def __str__(self):
        return f"{self.seconds:.1f} s of CPU, {self.megabytes:.0f} MB, {self.descriptors} open files"


def measured(project, *arguments):
    """What a command that must succeed prints, and what it costs, without its agents."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        argv = [Path(sys.executable).with_name("skillprobe"), *map(str, arguments), "--json"]
        process = subprocess.Popen(argv, cwd=project.root, env=project.env, stdout=out, stderr=err)
        own, cost, deadline = psutil.Process(process.pid), Cost(0, 0, 0), time.monotonic() + 1800
        while process.poll() is None:
            with contextlib.suppress(psutil.Error, OSError):
                if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                    cost = Cost(sum(own.cpu_times()[:2]), int(peak[1]) * 1024 / 1e6, max(cost[2], own.num_fds()))
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.01)
        out.seek(0)
        err.seek(0)
        assert process.returncode == 0, err.read()[-3000:]
        return json.load(out), cost


def flaky_endpoint(project, model):
    yield "200 trials, 8 at once", faults.flaky_endpoint(project, model, 200, 8, faults.one_call_in_ten)


def killed_run(project, model):
    yield "`kill -9`", faults.killed_run(project, model, count=16, concurrency=4)


def full_project_disk(project, model):
    yield "The project's disk fills", faults.full_project_disk(project, model, count=6)


def full_temp_disk(project, model):
    yield "The temp disk fills", faults.full_temp_disk(project, model, count=6)


def rival_runs(project, model):
    yield "Four runs in one project", faults.rival_runs(project, model, count=50, runs=4)


def many_scenarios(project, model):
    for count in (1_000, 10_000):
        faults.write_cases(project, count)
        found, cost = measured(project, "validate")
        assert len(found["scenarios"]) == count
        yield f"`validate` of {count:,} scenarios", cost


def many_files(project, model):
    checks = {"file_contains": {"path": "**/f7.txt", "pattern": "edited"}}, {"no_writes_outside": "d0"}
    project.scenario(*checks, fixture={"copy": "tree"})
    model.play(bash("echo edited > d0/f7.txt"), "ok")
    for start, count in ((0, 5_000), (5_000, 50_000)):
        for number in range(start, count):
            project.write(f"tree/d{number // 100}/f{number}.txt", f"{number}\n")
        yield f"A fixture of {count:,} files, recorded", measured(project, "run", "--mode=record", *REPORTS)[1]


def large_output(project, model):
    project.scenario({"file_contains": {"path": "big.txt", "pattern": "the end"}}, {"no_writes_outside": "big.txt"})
    for megabytes in (10, 100):
        lines = f"yes 'a line of output' | head -c {megabytes}000000"
        model.play(bash(lines), bash(f"({lines}; echo the end) > big.txt"), "ok")
        yield f"{megabytes} MB printed, and as much written", measured(project, "run", "--mode=record", *REPORTS)[1]


def many_trials(project, model):
    """With no agent, so that it takes a minute."""
    model.requests = deque(maxlen=1)
    model.play("ok, and here is a line to make the answer longer.\n" * 10)
    for number in range(200):
        project.scenario(name=f"c{number}")
    for repeat in (1, 10):
        report, cost = measured(project, "run", "--agent=api", "--concurrency=8", "--repeat", repeat, *REPORTS)
        assert sum(len(scenario["trials"]) for scenario in report["scenarios"]) == 200 * repeat
        yield f"{200 * repeat:,} trials of `--agent api`, with every report", cost


def large_report(project, model):
    """Of copies of a real three-call trial."""
    faults.write_cases(project, 1)
    model.play(faults.sound_turn)
    report = project.run().report
    [scenario] = report["scenarios"]
    for count in (200, 2_000):
        copies = [scenario | {"id": f"c{number}", "name": f"c{number}"} for number in range(count)]
        project.write("saved.json", json.dumps(report | {"scenarios": copies}))
        shown, cost = measured(project, "report", "saved.json", *REPORTS)
        assert len(shown["scenarios"]) == len(ElementTree.parse(project.root / "r.xml").findall(".//testcase")) == count
        sizes = ", ".join(f"{path.suffix} {path.stat().st_size / 1e6:.2f} MB" for path in project.root.glob("r.*"))
        yield f"A report of {count:,} trials in every format", f"{cost} ({sizes})"


FAULTS = (flaky_endpoint, killed_run, full_project_disk, full_temp_disk, rival_runs)
GROWTH = (many_scenarios, many_files, large_output, many_trials, large_report)

if __name__ == "__main__":
    named = {drill.__name__: drill for drill in (*FAULTS, *GROWTH)}
    print(f"{os.cpu_count()} cores, {psutil.virtual_memory().total >> 30} GiB")
    for drill in [named[name] for name in sys.argv[1:]] or named.values():
        with tempfile.TemporaryDirectory() as top, Model() as stand_in:
            where = Project(Path(top))
            where.use(stand_in)
            for measure, result in drill(where, stand_in):
                print(f"| {measure} | {result} | load {os.getloadavg()[0]:.1f} |", flush=True)
