"""Noise is whatever the controls disagree on, and nothing else."""

import random
import string
import uuid

import pytest

from skillprobe_runner.replay.differences import FAILED, Difference
from skillprobe_runner.replay.samples import Samples

KEY = (1, 0)


def investigate(recorded_skill, edited_skill, seed):
    """The cause, and the runs that it took, when the two take turns as they do in a replay."""
    rng, samples, clock = random.Random(seed), Samples(), 1_800_000_000.0 + seed * 7

    def run(skill):
        nonlocal clock
        clock += rng.uniform(0.4, 3)
        return skill(rng, clock)

    recorded = recorded_skill(rng, clock - 100_000)
    for runs in range(1, 13):
        today = run(edited_skill)
        difference = Difference(KEY, "it", recorded, today, today.startswith(FAILED))
        cause = "noise" if today == recorded else samples.cause(difference)
        if cause != "unknown":
            return cause, runs + samples.control_runs
        samples.add_edited({KEY: today})
        samples.add_control({KEY: run(recorded_skill)}, is_whole=True)
    return "unknown", 24


def letters(rng, count, alphabet=string.ascii_letters + string.digits):
    return "".join(rng.choices(alphabet, k=count))


def shuffled(rng, count):
    return "\n".join(rng.sample([f"docs/page{number}.md" for number in range(count)], count))


def clock_time(now):
    return f"{int(now) // 3600 % 24:02}:{int(now) // 60 % 60:02}:{int(now) % 60:02}"


HABITS = {
    "clock": lambda rng, now: f"started at {clock_time(now)}, epoch {now:.3f}",
    "port": lambda rng, now: f"listening on 127.0.0.1:{rng.randrange(32768, 61000)}",
    "uuid": lambda rng, now: f'{{"id":"{uuid.UUID(int=rng.getrandbits(128))}","rows":2}}',
    "temp name": lambda rng, now: f"saved in $TMPDIR/tmp.{letters(rng, 10)}/out.csv",
    "token": lambda rng, now: f"token {letters(rng, 32, string.ascii_letters + '0123456789-_')} issued",
    "duration": lambda rng, now: f"3 passed in {rng.lognormvariate(-3, 0.5):.2f}s",
    "order": lambda rng, now: f"Found:\n{shuffled(rng, 12)}\ndone",
    "retries": lambda rng, now: "\n".join([*(f"try {n}: refused" for n in range(rng.randrange(4))), "up"]),
    "progress": lambda rng, now: f"loading{'.' * rng.randrange(1, 30)} ok",
}


@pytest.mark.parametrize("name", HABITS)
def test_a_harmless_edit_is_not_blamed_for_noise(name):
    assert {investigate(HABITS[name], HABITS[name], seed)[0] for seed in range(60)} == {"noise"}


@pytest.mark.parametrize("name", HABITS)
@pytest.mark.parametrize(("right", "wrong"), [("total: 510", "total: 430"), ("2 rows", "1 rows"), ("ok", "ok\nok")])
def test_a_bug_beside_noise_is_caught(name, right, wrong):
    def skill(line):
        return lambda rng, now: f"{HABITS[name](rng, now)}\n{line}"

    assert "noise" not in {investigate(skill(right), skill(wrong), seed)[0] for seed in range(20)}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (lambda rng, now: f"expires {now + 1800:.0f}", lambda rng, now: f"expires {now - 1800:.0f}"),
        (lambda rng, now: f"p95 {rng.uniform(0.2, 0.3):.2f}s", lambda rng, now: f"p95 {rng.uniform(200, 300):.2f}s"),
        (lambda rng, now: f"id {uuid.UUID(int=1)}", lambda rng, now: f"id {uuid.UUID(int=2**127)}"),
        (lambda rng, now: f"key {letters(rng, 16)}", lambda rng, now: "key None"),
        (lambda rng, now: f"key {letters(rng, 16)}", lambda rng, now: "key 0000000000000000"),
        (lambda rng, now: f"key {letters(rng, 16)}", lambda rng, now: f"key {letters(rng, 16)} (insecure)"),
        (lambda rng, now: f"3\n2\n1\n{shuffled(rng, 9)}", lambda rng, now: f"1\n2\n3\n{shuffled(rng, 9)}"),
        (lambda rng, now: "a b", lambda rng, now: "a  b"),
        (lambda rng, now: "ok", lambda rng, now: f"{FAILED}\nboom"),
    ],
)
def test_a_value_that_varies_can_still_be_wrong(right, wrong):
    assert {investigate(right, wrong, seed)[0] for seed in range(20)} == {"edit"}


@pytest.mark.parametrize(
    ("habit", "most"),
    [
        (lambda rng, now: ",".join(f"{rng.randrange(10**5)}:{job}" for job in rng.sample(["x", "y", "z"], 3)), 0.01),
        (lambda rng, now: f"{now:.3f} {rng.choice(['east', 'west', 'north'])}", 0.01),
        (lambda rng, now: rng.choice(["east", "west"]), 0.06),
    ],
)
def test_one_of_a_few_values_is_seldom_blamed_on_a_harmless_edit(habit, most):
    assert sum(investigate(habit, habit, seed)[0] == "edit" for seed in range(300)) <= most * 300


def test_it_runs_only_as_often_as_the_difference_needs():
    def steady(text):
        return lambda rng, now: text

    assert investigate(steady("Total"), steady("Sum"), 0) == ("edit", 5)
    assert investigate(steady("0.01s"), steady("0.02s"), 0) == ("edit", 9)

    def another_toolchain(rng, now):
        return "pytest 8" if now < 1_800_000_000 else "pytest 9"

    assert investigate(another_toolchain, another_toolchain, 0) == ("noise", 3)


def test_a_call_that_fails_for_the_control_too_is_the_machines():
    def offline(rng, now):
        return "ok" if now < 1_800_000_000 else f"{FAILED}\nno route"

    assert investigate(offline, offline, 0) == ("machine", 3)
