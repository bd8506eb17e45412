"""Drills for faults, at any size. Each asserts what must hold, and returns a line on what happened."""

import contextlib
import random
import re
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import psutil

from support.model import bash
from support.project import finish, wait_until

STEPS = 3
FAULTS = {
    "429": {"status": 429, "headers": {"retry-after": 1}},
    "529": {"status": 529},
    "cut in a block": {"cut": True, "lost": 3},
    "cut after the last block": {"cut": True, "lost": 2},
    "cut before the last event": {"cut": True, "lost": 1},
}


def case_of(request):
    return int(re.search(r"task-(\d+)", request.heard)[1])


def cases_asked(model):
    """Since the last time of asking."""
    cases = sorted({case_of(request) for request in model.requests})
    model.requests.clear()
    return cases


def write_cases(project, count):
    """They fail if a command runs twice or never, or a part of the answer is lost."""
    checks = {"file_contains": {"path": "log", "pattern": r"^one\ntwo\n$"}}, {"output_matches": "^It is ok$"}
    for number in range(count):
        project.scenario(*checks, {"max_turns_used": STEPS}, name=f"c{number:04}", prompt=f"/notes task-{number}")


def sound_turn(request, answer="It is ok"):
    turns = [["I will note it.", bash("echo one >> log")], [bash("echo two >> log")], [answer]]
    return {"blocks": turns[request.step] if request.step < STEPS else ["That is all."]}


def assert_nothing_left(project, model):
    def survivors():
        found = psutil.process_iter(["cmdline", "cwd"])
        return [item for item in found if str(project.tmp) in f"{item.info['cmdline']} {item.info['cwd']}"]

    assert survivors() == []
    assert list(project.tmp.iterdir()) == []
    assert [item for item in psutil.net_connections() if item.pid and item.raddr[1:] == (model.port,)] == []
    assert list(project.root.rglob("*.partial")) == []


def flaky_endpoint(project, model, count, concurrency, pick):
    """`pick(case, step, tries)` names a fault, or none. Every fourth case deserves to fail."""
    tries, suffered = Counter(), []

    def turn(request):
        case = case_of(request)
        tries[case, request.step] += 1
        sound = sound_turn(request, "It is wrong" if case % 4 == 3 else "It is ok")
        if fault := pick(case, request.step, tries[case, request.step]):
            suffered.append((case, fault))
            # Slowly, so that the agent has time to act on what it has been sent.
            return sound | FAULTS[fault] | {"before_event": lambda kind: time.sleep(0.02)}
        return sound

    write_cases(project, count)
    model.play(turn)
    outcome = finish(project.start("run", "--json", "--mode=record", f"--concurrency={concurrency}"), timeout=1200)
    deserved = {f"c{number:04}": "fail" if number % 4 == 3 else "pass" for number in range(count)}
    measured = {name: status for name, status in outcome.statuses.items() if status != "error"}
    assert outcome.statuses.keys() == deserved.keys()
    assert measured.items() <= deserved.items(), outcome.err
    assert {trial["reason"] for trial in outcome.trials} <= {None, "checks", "rate_limit", "provider"}, outcome.err
    assert outcome.report["totals"]["model_calls"] == len(model.requests)
    assert len(list(project.root.glob(".skillprobe/runs/*/trials/*.json"))) == count
    assert len(list(project.root.glob("cassettes/*/*/*"))) == len(measured)
    assert_nothing_left(project, model)

    cut = {f"c{case:04}" for case, fault in suffered if fault.startswith("cut")} & measured.keys()
    replay = project.start("run", "--json", "--mode=replay", *(f"scenarios/{name}.yaml" for name in cut))
    assert finish(replay, timeout=600).statuses == {name: deserved[name] for name in cut}
    faults = ", ".join(f"{times} {name}" for name, times in sorted(Counter(name for _, name in suffered).items()))
    verdicts = f"{len(measured)} right verdicts, {count - len(measured)} errors"
    return f"{verdicts}; {len(suffered)} of {len(model.requests)} calls failed ({faults}); {len(cut)} cut trials replay"


def one_call_in_ten(case, step, tries):
    dice = random.Random(f"8/{case}/{step}/{tries}")
    kind = dice.choice(["429", "529", dice.choice([name for name in FAULTS if name.startswith("cut")])])
    return kind if dice.random() < 0.1 else None


def killed_run(project, model, count, concurrency):
    """It is killed once half the cases are done, and every worker is stuck in one of the rest."""
    done = count // 2
    write_cases(project, count)
    model.play(sound_turn)
    kept = Path(project.run("scenarios/c0000.yaml", "--keep-workdir").trial["kept_home"]).parent
    model.play(lambda request: sound_turn(request) if case_of(request) < done else {"hang": True})
    flags = ["--mode=record", f"--concurrency={concurrency}"]
    with project.start("run", *flags) as process:
        try:
            wait_until(lambda: sum(case_of(call) >= done for call in model.requests) >= concurrency, timeout=300)
            in_use = set(project.tmp.glob("skillprobe-*"))
            assert project.run("scenarios/c0000.yaml").verdict == "pass"
            assert in_use <= set(project.tmp.iterdir())
            descendants = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()
    wait_until(lambda: not any(map(_is_alive, descendants)))
    abandoned = len(list(project.tmp.glob("skillprobe-*"))) - 1
    assert abandoned >= concurrency

    model.requests.clear()
    model.play(sound_turn)
    resumed = finish(project.start("run", "--json", "--resume", *flags), timeout=600)
    assert (resumed.code, cases_asked(model)) == (0, list(range(done, count)))
    assert [trial["resumed"] for trial in resumed.trials] == [number < done for number in range(count)]
    assert list(project.tmp.iterdir()) == [kept]
    assert project.run("--mode=replay", f"scenarios/c{done - 1:04}.yaml").verdict == "pass"
    return f"{done} of {count} survived, --resume ran the other {count - done} and cleared {abandoned} temp folders"


def _is_alive(process):
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def rival_runs(project, model, count, runs):
    """They record the same cases at once, and none may finish before all have begun."""
    flags = ["--agent=api", "--concurrency=2"]
    for number in range(count):
        project.scenario(name=f"c{number:04}", prompt=f"/notes task-{number}")

    def when_all_have_begun(request):
        wait_until(lambda: len(list(project.root.glob(".skillprobe/runs/*"))) == runs)
        return "ok"

    model.play(when_all_have_begun)
    processes = [project.start("run", "--json", "--mode=record", *flags) for _ in range(runs)]
    for outcome in [finish(process) for process in processes]:
        assert (outcome.code, outcome.report["totals"]["passed"]) == (0, count), outcome.err
        assert not [warning for warning in outcome.report["warnings"] if "not confined" not in warning]
        assert project.cli("report", "--json", outcome.report["run_id"]).report == outcome.report
    with contextlib.closing(sqlite3.connect(project.root / ".skillprobe/history.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM results").fetchone() == (runs,)
    assert project.run("--mode=replay", *flags).report["totals"]["passed"] == count
    assert_nothing_left(project, model)
    return f"{runs} whole reports and {runs} rows of history; all {count} cassettes replay"


class SmallDisk:
    """Puts a folder, with what it holds, on a small tmpfs. Only commands started by `run` see it."""

    UNSHARE = ("unshare", "--map-root-user", "--mount")

    @classmethod
    def is_possible(cls):
        with contextlib.suppress(OSError):
            trial = subprocess.run(
                [*cls.UNSHARE, "mount", "-t", "tmpfs", "x", "/tmp"], capture_output=True, check=False
            )
            return trial.returncode == 0
        return False

    def __init__(self, project, folder, megabytes):
        script = f'mount -t tmpfs -o size={megabytes}m small "$0" && cp -a . "$0" && echo ready && exec cat'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen(
            [*self.UNSHARE, "sh", "-c", script, folder], cwd=folder, env=project.env, **pipes
        )
        assert self._holder.stdout.readline() == b"ready\n"
        self._project, self.path = project, Path(f"/proc/{self._holder.pid}/root{folder}")

    def close(self):
        self._holder.communicate()

    def fill(self):
        with contextlib.suppress(OSError), (self.path / "ballast").open("ab", buffering=0) as file:
            for _ in range(50_000):
                file.write(bytes(4096))

    def free(self):
        (self.path / "ballast").unlink()

    def run(self, *flags):
        enter = ["nsenter", f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials"]
        argv = [*enter, "env", "-C", self._project.root, Path(sys.executable).with_name("skillprobe"), "run", "--json"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return finish(subprocess.Popen([*argv, *flags], env=self._project.env, encoding="utf-8", **pipes), timeout=600)


def _filled_halfway(disk, model, count, *flags):
    """Run, and fill the disk as the second half of the cases begins."""
    model.play(lambda request: (case_of(request) >= count // 2 and disk.fill()) or sound_turn(request))
    outcome = disk.run(*flags)
    expected = [("pass", None) if number < count // 2 else ("error", "crash") for number in range(count)]
    assert [(trial["status"], trial["reason"]) for trial in outcome.trials] == expected, outcome.err
    assert outcome.code == 3
    model.requests.clear()
    model.play(sound_turn)
    return outcome.trials[count // 2]["message"]


def _freed_and_resumed(disk, model, count):
    disk.free()
    assert (disk.run("--mode=record", "--resume").code, cases_asked(model)) == (0, list(range(count // 2, count)))
    return f"{count // 2} passed, {count - count // 2} errors, exit 3; --resume ran only those"


def full_project_disk(project, model, count):
    write_cases(project, count)
    with contextlib.closing(SmallDisk(project, project.root, 4)) as disk:
        assert "not recorded" in _filled_halfway(disk, model, count, "--mode=record")
        assert list(disk.path.rglob("*.partial")) == []
        disk.fill()
        assert (disk.run("--mode=record").code, model.requests) == (2, [])
        said = _freed_and_resumed(disk, model, count)
        assert disk.run("--mode=replay").code == 0
    return said


def full_temp_disk(project, model, count):
    write_cases(project, count)
    with contextlib.closing(SmallDisk(project, project.tmp, 8)) as disk:
        assert "was full" in _filled_halfway(disk, model, count, "--mode=record")
        assert len(list(project.root.glob("cassettes/*/*/*"))) == count // 2
        said = _freed_and_resumed(disk, model, count)
        assert list(disk.path.iterdir()) == []
    return said
