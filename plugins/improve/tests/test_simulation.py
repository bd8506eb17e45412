"""The promises of docs/improve.md, held by the real split, search and decision with seeded dice for the trials."""

import pytest

from support.improving import NO_GAIN, RISE, simulate


@pytest.mark.parametrize("name", NO_GAIN)
def test_at_most_one_run_in_twenty_finds_a_gain_where_there_is_none(name):
    found = simulate(NO_GAIN[name], 300)
    assert found.wins <= 0.05
    assert found.most_trials < 300


@pytest.mark.parametrize("name", RISE)
def test_a_rise_from_50_to_90_percent_is_found_on_20_cases(name):
    found = simulate(RISE[name], 200)
    assert found.wins >= 0.8
    assert found.most_trials < 300
    assert found.covered >= 0.85
