"""What a replay may overlook, and what it never may."""

from datetime import datetime

import pytest

from skillprobe_gateway.cassettes.ids import IdPairs
from skillprobe_gateway.cassettes.noise import Noise
from skillprobe_gateway.cassettes.normalizer import Normalizer
from skillprobe_schema.agents import Agent

THEN, NOW = map(datetime.fromisoformat, ("2026-03-10T12:00:00+01:00", "2026-12-25T18:30:00+00:00"))
A, B, C = (f"{letter * 8}-0000-4000-8000-{letter * 12}" for letter in "abc")


def difference(then, now, *, ignore=(), skill_lines=(), ids=None, runs=(THEN, NOW)):
    ids = ids or IdPairs(())
    ids.learn(then, now)
    return Noise(runs, ignore).difference(then, now, ids.translate, lambda: frozenset(skill_lines))


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("at 2026-03-10T11:00:02.123Z", "at 2026-12-25T18:30:09.9+00:00"),
        ("backup-20260310-120002.tar", "backup-20261225-183009.tar"),
        ("Tue Mar 10 12:00:02 CET 2026", "Fri Dec 25 18:30:09 UTC 2026"),
        ("Tuesday, 10 March 2026", "Friday, 25 December 2026"),
        ("born 2026-03-10, today 2026-03-10", "born 2026-03-10, today 2026-12-25"),
        ("due 2026-12-25, today 2026-03-10", "due 2026-12-25, today 2026-12-25"),
        ("[11:00:02] ok", "[18:31:00] ok"),
        (f"{THEN.timestamp():.0f}", f"{NOW.timestamp():.0f}123"),
        ("3 passed in 0.12s", "3 passed in 1m 2.50s"),
        ("real\t0m0.003s, (12ms), Took 3 s", "real\t0m1.100s, (340 ms), Took 11 s"),
        ("took 123ms, built in 45 ms, 0.12s", "took 9ms, built in 450 ms, 1.3s"),
        ("3 seconds ago; 5 years ago", "1 second ago; 6 years ago"),
        ('{"duration_ms": 12} 2 days ago', '{"duration_ms": 345} 9 months ago'),
        ("total 8\ndrwxr-xr-x 2 al al 4096 Mar  1 12:00 d", "total 0\ndrwxrwxr-x 3 root root 60 Jan  5  2020 d"),
        ("-rw-r--r-- 1 al al 12 Mar  1 12:00 a", "-rw-rw-r--. 1 root root   12 Jan  5  2020 a"),
        (f"made {A}, then {A}", f"made {B}, then {B}"),
        ("{{@tmp}}/tmp.Ab3dEf9hIj {{@tmp}}/tmpab3_ef9h", "{{@tmp}}/tmp.Zz1yXw2vUt {{@tmp}}/tmpzz1yxw2v"),
    ],
)
def test_noise_is_set_aside(then, now):
    assert difference(then, now) is None
    assert "+!" in difference(then, f"{now}\n!")


@pytest.mark.parametrize(
    ("then", "now"),
    [
        ("3 passed in 0.12s", "2 passed in 0.12s"),
        ("version 1.10", "version 1.11"),
        ("a\nb", "b\na"),
        ("a b", "a  b"),
        ("due 2025-01-01", "due 2025-01-02"),
        ("due 2026-03-10", "due 2026-03-11"),
        ("due 2026-03-10", "due 2026-12-26"),
        ("due 2026-12-25", "due 2026-03-10"),
        ("March 10, 2026", "December 25, 2025"),
        ("Markers 10", "Decisions 25"),
        ("Mar ١٠", "Dec ٢٥"),
        ("opens 07:00:00", "opens 08:00:00"),
        ("order 1234567890", "order 1234567891"),
        ("timeout 30s", "timeout 60s"),
        ("timeout: 500ms", "timeout: 90000ms"),
        ("retry in 1.5s, poll 5ms", "retry in 9.5s, poll 5ms"),
        ("poll 5ms", "poll 9ms"),
        ("2 days ago", "9 years ago"),
        ("5 US offices", "7 US offices"),
        ("duration_days: 30", "duration_days: 60"),
        ("commit 1a2b3c4", "commit 5d6e7f8"),
        ("-rw-r--r-- 1 al al 12 Mar  1 12:00 a", "-rw-r--r-- 1 al al 13 Mar  1 12:00 a"),
        ("-rwxr-xr-x 1 al al 12 Mar  1 12:00 a", "-rw-r--r-- 1 al al 12 Mar  1 12:00 a"),
        ("total 8", "total 9"),
        ("views/tmpl_header", "views/tmpl_footer"),
        (f"{A} {B}", f"{B} {A}"),
        (f"{A} {A}", f"{B} {C}"),
        (f"{A} {B}", f"{C} {C}"),
    ],
)
def test_a_real_change_is_never_noise(then, now):
    assert difference(then, now).startswith("--- recorded\n+++ now\n")


def test_a_date_that_is_off_by_one_is_noticed_on_the_day_of_recording():
    assert difference("2026-03-10", "2026-03-11", runs=(THEN, THEN))
    for moment in ("2026-03-10T00:30:00+00:00", "2026-03-10T08:00:00+12:00"):
        assert difference("2026-03-10", "2026-03-09", runs=[datetime.fromisoformat(moment)] * 2)


@pytest.mark.parametrize(("old", "new"), [("500ms", "9ms"), (A, B), ("2026-03-10", "2026-12-25")])
def test_a_value_that_now_stands_in_the_skill_is_never_noise(old, new):
    assert difference(f"in {old}", f"in {new}", skill_lines=[f"VALUE={old}; OTHER={new}"]) is None
    assert f"+in {new}" in difference(f"in {old}", f"in {new}", skill_lines=[f"VALUE={new}"])


@pytest.mark.parametrize("prefix", ["", "    12\t", "ref.md:12:"])
def test_an_edited_line_of_the_skill_is_never_noise(prefix):
    then, now = f"{prefix}It took 100ms.", f"{prefix}It took 900ms."
    assert difference(then, now) is None
    assert f"+{now}" in difference(then, now, skill_lines=["It took 900ms."])


def test_a_scenario_can_ignore_more_but_only_what_it_names():
    assert difference("pid 1 ok", "pid 22 ok", ignore=[r"pid \d+"]) is None
    assert difference("pid 1 ok", "pid 22 bad", ignore=[r"pid \d+"])


@pytest.mark.parametrize("unit", ["1", "1.", "1m", " ", "a", "Mar ", "duration", "a:"])
def test_a_very_long_line_is_compared_to_its_end(unit):
    line = "-rw-r--r-- 1 took " + unit * (30_000 // len(unit))
    assert len(difference(f"{line} x", f"{line} y")) < 1000
    assert difference(f"{line}, in 1ms", f"{line}, in 2ms") is None


def test_an_id_keeps_its_partner_for_the_whole_trial():
    ids = IdPairs([r"job (\d+)"])
    assert difference(f"job 11 {A}", f"job 22 {B}", ids=ids) is None
    assert ids.translate(f"stop 11 {A}") == f"stop 22 {B}"
    assert difference(A, C, ids=ids)
    ids.pair(B, C)
    assert ids.translate(f"{A} {B}") == f"{B} {C}"


def test_an_id_that_both_runs_once_shared_is_data_from_then_on():
    ids = IdPairs(())
    assert difference(f"found {A}", f"found {A}", ids=ids) is None
    assert difference(f"deleted {A}", f"deleted {B}", ids=ids)


def test_placeholders_carry_paths_and_passed_secrets_to_another_machine():
    def normalizer(home, tmp, secret):
        places = {"home": home, "workdir": f"{home}/work", "tmp": tmp}
        return Normalizer(
            agent=Agent(), places=places, secrets={"KEY": secret}, redact=lambda s: s.replace(secret, "[redacted:KEY]")
        )

    here, there = normalizer("/a/home", "/tmp", "hunter2"), normalizer(r"C:\1", r"C:\t", "other")
    stored = here.portable("-I/a/home/work/x /a/home/work2 /tmp/y /a/home. hunter2")
    assert stored == "-I{{@workdir}}/x {{@home}}/work2 {{@tmp}}/y {{@home}}. [redacted:KEY]"
    assert there.local(stored) == r"-IC:\1/work/x C:\1/work2 C:\t/y C:\1. other"
    assert here.portable("/a/home/tmp") == "{{@home}}/tmp"
    unrelated = "/a/homes /a/home.bak /var/tmp/x ./tmp {{@unknown}} {{home}} [redacted:ANTHROPIC_API_KEY]"
    assert there.local(here.portable(unrelated)) == unrelated
