"""The split, the test, the guards, the budget and resuming, with dice for the trials."""

import itertools
import random
from collections import Counter
from fractions import Fraction

import msgspec
import pytest

from skillprobe_improve import guards
from skillprobe_improve.cases import Case, Exposure, split
from skillprobe_improve.journal import Journal, Measurement, Records
from skillprobe_improve.lab import Lab
from skillprobe_improve.paired import FALSE_WINS, gain
from skillprobe_schema import InputError
from support.improving import ORIGINAL, Dice, World, each_at, improve, queries

MENDED = World(each_at(0.0), lambda dice, old: [1.0] * len(old))


def start(world=MENDED, seed=0, others=()):
    return Dice(world, seed, 20 + len(others)), Journal(split(queries(20), others, Exposure()))


def test_the_interval_is_above_zero_just_when_flipping_every_sign_finds_a_gain():
    dice, answers = random.Random(0), Counter()
    for _ in range(150):
        thirds = [dice.choice([-2, -1, 0, 0, 1, 2, 3, 3]) for _ in range(dice.randint(4, 10))]
        sums = [sum(signed) for signed in itertools.product(*((item, -item) for item in thirds))]
        is_rare = sum(total >= sum(thirds) for total in sums) <= FALSE_WINS * len(sums)
        found = gain([Fraction(item, 3) for item in thirds], FALSE_WINS)
        assert (found.low > 0) == is_rare, thirds
        assert found.low <= found.mean <= found.high
        answers[is_rare] += 1
    assert min(answers[True], answers[False]) > 10


def test_cases_that_all_agree_do_not_make_the_interval_a_point():
    assert gain([Fraction(1)] * 5, FALSE_WINS).low == pytest.approx(0.549, abs=0.001)
    alike = gain([Fraction(0)] * 14, FALSE_WINS)
    assert (round(alike.low, 2), round(alike.high, 2)) == (-0.19, 0.19)


def test_the_split_keeps_each_kind_on_both_sides_whatever_the_order():
    cases = [*queries(16), *(Case(f"s{n}", "", "scenario", f"s{n}") for n in range(4))]
    parts = split(cases, [], Exposure())
    assert Counter(case.kind for case in parts.searched) == {"fires": 2, "quiet": 3, "scenario": 1}
    assert {*parts.searched, *parts.sealed} == set(cases)
    assert (len(parts.sealed), parts) == (14, split(cases[::-1], [], Exposure()))


@pytest.mark.parametrize("uses", [0, 1, 2])
@pytest.mark.parametrize(("step", "needed"), [(2, [8, 9, 10]), (1, [12, 14, 16])], ids=["one kind", "both kinds"])
def test_as_many_cases_as_are_asked_for_can_tell(step, needed, uses):
    def parts(number):
        cases = queries(number * step)[::step]
        return split(cases, [], Exposure(opened={case.key: uses for case in cases}))

    assert (parts(7).can_tell, parts(7).cases_needed) == (False, needed[uses])
    assert all(parts(number).can_tell for number in range(needed[uses], 30))


@pytest.mark.parametrize("failing", [0, 1], ids=["never fires", "always fires"])
@pytest.mark.parametrize("number", range(8, 21, 2))
def test_mending_one_kind_of_query_is_found_or_else_nothing_is_spent(number, failing):
    parts = split(queries(number), [], Exposure())
    world = World(lambda dice, cases: [float(n % 2 != failing) for n in range(cases)], MENDED.rewrite)
    assert parts.can_tell == (number >= 12)
    assert parts.can_tell == (improve(Dice(world, 0, number), Journal(parts)).verdict == "improved")


def test_a_gain_on_too_few_sealed_cases_says_what_it_lacks():
    journal = start()[1]
    failing = {int(case.id) for case in (*journal.split.sealed[:3], *journal.split.searched)}
    world = World(lambda dice, cases: [float(n not in failing) for n in range(cases)], MENDED.rewrite)
    assert "3 sealed cases got better, and 0 worse. It takes 5" in improve(Dice(world, 0, 20), journal).message


def test_opened_cases_are_remembered_and_new_ones_take_their_place(tmp_path):
    records, first = Records(tmp_path, "inputs"), split(queries(20), [], Exposure())
    records.note_use(first, opens=True)
    again = split(queries(20), [], records.exposure())
    assert (again.sealed, again.earlier_uses) == (first.sealed, 1)
    grown = split(queries(40), [], records.exposure())
    assert (set(grown.sealed), grown.earlier_uses) == (set(queries(40)[20:]), 0)


def test_cases_that_were_opened_before_must_show_more():
    def verdict(uses):
        parts = split(queries(20), [], Exposure(opened={case.key: uses for case in queries(20)}))
        failing = {int(case.id) for case in (*parts.sealed[:5], *parts.searched)}
        world = World(lambda dice, cases: [float(n not in failing) for n in range(cases)], MENDED.rewrite)
        found = improve(Dice(world, 0, 20), Journal(parts))
        return found.verdict, found.confidence

    assert [verdict(0), verdict(1)] == [("improved", 0.9), ("no_better", 0.95)]


@pytest.mark.parametrize("text", ["{", '{"version": 9}', "\x80\x04cos\nsystem\n"])
def test_a_damaged_record_is_an_error_and_not_a_fresh_seal(tmp_path, text):
    (tmp_path / "cases.json").write_text(text)
    with pytest.raises(InputError, match=r"cases\.json"):
        Records(tmp_path, "inputs").exposure()


def test_the_sealed_cases_are_run_last_and_never_shown():
    backend, journal = start()
    found, sealed = improve(backend, journal), set(journal.split.sealed)
    assert [request.case in sealed for request in backend.requests] == sorted(
        r.case in sealed for r in backend.requests
    )
    assert {case for brief in backend.briefs for case, _ in brief.results} == set(journal.split.searched)
    assert (found.verdict, found.before, found.after, backend.openings) == ("improved", 0, 1, 1)


def test_a_rewrite_that_is_no_better_is_dropped_after_one_batch_and_the_seal_stays_whole():
    backend, journal = start(World(each_at(0.0)))
    found = improve(backend, journal)
    assert (found.verdict, found.difference, backend.openings, len(backend.requests)) == (
        "no_better",
        None,
        0,
        12 + 8 * 6,
    )


def test_a_skill_that_passes_costs_no_rewrite():
    backend, journal = start(World(each_at(1.0)))
    assert (improve(backend, journal).verdict, backend.briefs) == ("no_better", [])


@pytest.mark.parametrize("texts", [("rather long", "short"), ("short", "rather long")])
def test_among_equals_the_shorter_wins(texts):
    backend, journal = start()
    backend.chances |= dict.fromkeys(texts, [1.0] * 20)
    improve(backend, journal, vet=lambda parent, part, reply: {part: texts[len(backend.briefs) - 1]})
    assert journal.winner == {"description": "short"}


def test_a_fault_of_ours_is_not_swallowed_by_gepa():
    backend, journal = start()
    with pytest.raises(ZeroDivisionError):
        improve(backend, journal, vet=lambda *given: 1 / 0)
    assert len(backend.briefs) == 1


@pytest.mark.parametrize("world", [World(each_at(0.5), outages=1.0), World(each_at(0.0), hidden_failures=1.0)])
def test_errors_alone_give_no_verdict(world):
    assert improve(*start(world)).verdict is None


@pytest.mark.parametrize(("works_for", "rewrites"), [(0, 0), (18, 2)], ids=["the original", "the second rewrite"])
def test_an_outage_stops_the_search_and_is_not_taken_for_no_better(works_for, rewrites):
    backend, journal = start(World(lambda dice, cases: [float(n % 2) for n in range(cases)]))
    measure = backend.measure

    def failing(request):
        is_down = len(backend.requests) > works_for and request.case.kind == "fires"
        return Measurement(None, "provider", "overloaded") if is_down else measure(request)

    backend.measure = failing
    found = improve(backend, journal)
    assert (found.verdict, len(backend.briefs), "(provider): overloaded" in found.message) == (None, rewrites, True)


def test_a_sealed_case_that_neither_text_can_run_is_in_no_figure():
    backend, journal = start()
    lost, measure = journal.split.sealed[:4], backend.measure
    backend.measure = lambda request: Measurement(None, "unsupported") if request.case in lost else measure(request)
    found = improve(backend, journal)
    assert (found.verdict, found.before, found.after) == ("improved", 0, 1)
    assert "24 sealed trials could not be measured (unsupported)" in found.notes[-1]


@pytest.mark.parametrize("place", ["searched", "sealed", "guards"])
def test_a_winner_that_breaks_a_case_is_no_winner(place):
    journal = start(others=[Case("20", "a rival's", "rival", "rival")])[1]
    victim = getattr(journal.split, place)[0]
    world = World(
        lambda dice, n: [float(i == int(victim.id)) for i in range(n)], lambda dice, old: [1 - p for p in old]
    )
    backend = Dice(world, 0, 21)
    found = improve(backend, journal)
    assert (found.verdict, found.broken, backend.openings) == ("no_better", [victim.name], place == "sealed")


@pytest.mark.parametrize("good", [2, 3])
def test_a_rewrite_that_breaks_a_case_does_not_hide_a_longer_one_that_does_not(good):
    backend, journal = start(others=[Case("20", "a rival's", "rival", "rival")])
    backend.chances |= {"greedy": [1.0] * 20 + [0.0], "longer and good": [1.0] * 21}
    backend.chances["original"][20] = 1.0

    def vet(parent, part, reply):
        return {part: "longer and good" if reply.startswith(f"rewrite {good}") else "greedy"}

    found = improve(backend, journal, vet=vet)
    assert (found.verdict, found.broken, journal.winner) == ("improved", [], {"description": "longer and good"})
    assert found.notes == ["Another rewrite was ruled out, because it fires for a rival's query: a rival's"]
    assert "it fires for a rival's query" in backend.briefs[-1].lessons[0]
    assert len({request.key for request in backend.requests}) == len(backend.requests)


@pytest.mark.parametrize(("before", "after", "low", "high"), [(0.5, 0.5, 0, 0.015), (0.95, 0.05, 0.93, 1)])
def test_noise_alone_breaks_no_guard(before, after, low, high):
    broken = 0
    for seed in range(500):
        backend, journal = start(World(each_at(before)), seed)
        backend.chances["new"] = [after] * 20
        broken += len(guards.examine(Lab(backend, journal), queries(1), ORIGINAL, {"description": "new"}).broken)
    assert low <= broken / 500 <= high


@pytest.mark.parametrize("budget", range(10, 260, 10))
def test_the_budget_holds_and_a_winner_always_gets_its_final_test(budget):
    backend, journal = start(World(each_at(0.3), lambda dice, old: [0.8] * len(old)))
    found = improve(backend, journal, budget)
    assert backend.spent <= budget
    assert bool(found.sealed) == bool(journal.winner) == (budget >= 150)
    assert journal.winner or "is too little" in found.message
    assert backend.spent == 2 or budget >= 120


@pytest.mark.parametrize("stop_at", [5, 20, 40, 100])
def test_an_interrupted_run_ends_as_a_whole_one_does_and_pays_for_nothing_twice(stop_at):
    world = World(lambda dice, n: [float(i % 3 == 0) for i in range(n)], MENDED.rewrite)
    whole, (backend, journal) = start(world), start(world)
    expected, measure = improve(*whole), backend.measure

    def interrupt(request):
        if len(backend.requests) == stop_at:
            raise KeyboardInterrupt
        return measure(request)

    backend.measure = interrupt
    with pytest.raises(KeyboardInterrupt):
        improve(backend, journal)
    assert improve(backend, msgspec.json.decode(msgspec.json.encode(journal), type=Journal)) == expected
    assert (len(backend.requests), backend.openings) == (len(whole[0].requests) + 1, 1)
    assert len(backend.briefs) == len(whole[0].briefs)


def test_a_resumed_journal_tries_errors_again_and_knows_of_openings_since(tmp_path):
    records, journal = Records(tmp_path, "inputs"), start()[1]
    journal.trials = {"a": Measurement(False), "b": Measurement(None, "timeout"), "c": Measurement(None, "unsupported")}
    records.save(journal)
    records.note_use(journal.split, opens=True)
    assert (list(records.journal().trials), records.journal().split.earlier_uses) == (["a"], 1)
    records.save(Journal(journal.split, trials={"1 guard-1 text": Measurement(None, "timeout")}))
    assert list(records.journal().trials) == ["1 guard-1 text"]
    journal.winner, journal.is_opened = {"description": "new"}, True
    records.save(journal)
    assert (list(records.journal().trials), records.journal().split.earlier_uses) == (["a", "b"], 0)


def test_with_both_parts_each_is_rewritten_for_its_own_failures():
    cases = [*queries(10), *(Case(str(n), f"scenario {n}", "scenario", f"key {n}") for n in range(10, 20))]
    backend, journal = start()[0], Journal(split(cases, [], Exposure()))
    backend.measure = lambda request: Measurement(request.texts[request.case.part] != "original")
    original = {"description": "original", "body": "original"}
    found = improve(backend, journal, original=original)
    assert (found.verdict, found.after, "original" in journal.winner.values()) == ("improved", 1, False)
    assert all(case.part == brief.part for brief in backend.briefs for case, _ in brief.results)
