import pytest

from skillprobe_gateway.exchange import StopTrial, Tokens
from skillprobe_gateway.prices import Ledger
from skillprobe_schema.settings import Price

CACHED = Tokens(input=10_000, output=1_000, cache_read=6_000, cache_write=3_000)


@pytest.mark.parametrize(
    ("prices", "tokens", "millionths"),
    [
        ({}, CACHED, 1_000 * 3 + 1_000 * 15 + 6_000 * 0.3 + 3_000 * 3.75),
        ({}, Tokens(input=3_000, cache_write=3_000, cache_write_long=1_000), 2_000 * 3.75 + 1_000 * 6),
        ({"claude-sonnet-4-5": Price(2, 10)}, CACHED, 10_000 * 2 + 1_000 * 10),
        ({"claude-sonnet-4-5": Price(2, 10, 0, 4)}, CACHED, 1_000 * 2 + 1_000 * 10 + 3_000 * 4),
    ],
)
def test_cached_tokens_have_their_own_prices(prices, tokens, millionths):
    assert Ledger(prices).charge("anthropic", "claude-sonnet-4-5", tokens).cost_usd == pytest.approx(millionths / 1e6)


def test_an_unknown_price_is_not_zero_and_cannot_be_budgeted():
    assert Ledger({}).charge("anthropic", "home-made", CACHED).cost_usd is None
    with pytest.raises(StopTrial, match="price of `home-made` is unknown"):
        Ledger({}, limit=1).admit("anthropic", "home-made")


def test_the_budget_stops_at_exactly_its_sum():
    ledger = Ledger({"m": Price(0.1, 0)}, limit=0.8)
    for _ in range(8):
        ledger.admit("anthropic", "m")
        ledger.charge("anthropic", "m", Tokens(input=1_000_000))
    with pytest.raises(StopTrial, match=r"spent \$0.8000"):
        ledger.admit("anthropic", "m")
