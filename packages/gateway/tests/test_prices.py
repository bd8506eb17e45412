import pytest

from skillprobe_gateway.apis import APIS
from skillprobe_gateway.exchange import Block, Reply, StopTrial, Tokens
from skillprobe_gateway.prices import Ledger
from skillprobe_gateway.session import Session, Source
from skillprobe_schema.agents import Agent
from skillprobe_schema.evidence import Usage
from skillprobe_schema.settings import Price

CACHED = Tokens(input=10_000, output=1_000, cache_read=6_000, cache_write=3_000)


@pytest.mark.parametrize(
    ("prices", "tokens", "millionths"),
    [
        ({}, CACHED, 1_000 * 3 + 1_000 * 15 + 6_000 * 0.3 + 3_000 * 3.75),
        ({}, Tokens(input=3_000, cache_write=3_000, cache_write_long=1_000), 2_000 * 3.75 + 1_000 * 6),
        ({"claude-sonnet-4-5": Price(2, 10)}, CACHED, 10_000 * 2 + 1_000 * 10),
        ({"claude-sonnet-4-5": Price(2, 10, 0, 4)}, CACHED, 1_000 * 2 + 1_000 * 10 + 3_000 * 4),
        ({"claude-sonnet-4-5": Price(2, 10, 0, 4)}, Tokens(3_000, 0, 0, 3_000, 1_000), 3_000 * 4),
        ({"claude-sonnet-4-5": Price(2, 10, 0, 2.5)}, Tokens(3_000, 0, 0, 3_000, 1_000), 2_000 * 2.5 + 1_000 * 4),
        (
            {"claude-sonnet-4-5": Price(2, 10, cache_write_1h=7)},
            Tokens(3_000, 0, 0, 3_000, 1_000),
            2_000 * 2 + 1_000 * 7,
        ),
        ({}, Tokens(1_000, web_searches=2), 1_000 * 3 + 20_000),
        ({"claude-sonnet-4-5": Price(2, 10)}, Tokens(web_searches=2), 20_000),
        ({"claude-sonnet-4-5": Price(2, 10, web_search=1)}, Tokens(web_searches=2), 2_000),
        ({"claude-sonnet-4-5": Price(2, 10)}, Tokens(3_000, 0, 0, 3_000, 1_000), 3_000 * 2),
        ({"claude-sonnet-4-5": Price(0, 0)}, CACHED, 0),
    ],
)
def test_cached_tokens_have_their_own_prices(prices, tokens, millionths):
    assert Ledger(prices).cost("anthropic", "claude-sonnet-4-5", tokens) == pytest.approx(millionths / 1e6)


def test_an_unknown_price_is_not_zero_and_cannot_be_budgeted():
    assert Ledger({}).cost("anthropic", "home-made", CACHED) is None
    with pytest.raises(StopTrial, match="price of `home-made` is unknown"):
        Ledger({}, limit=1).admit("anthropic", "home-made")


@pytest.mark.parametrize(("size", "rate"), [(200_000, 3), (200_001, 6)])
def test_a_long_prompt_is_priced_in_its_tier(size, rate):
    assert Ledger({}).cost("anthropic", "claude-sonnet-4-5", Tokens(size)) == pytest.approx(size * rate / 1e6)


@pytest.mark.parametrize("prices", [{}, {"claude-sonnet-4-5": Price(2, 10)}])
@pytest.mark.parametrize("tokens", [Tokens(10, 1, cache_read=11), Tokens(10, -1), Tokens(10, 1, 6, 6)])
def test_impossible_counts_have_no_cost(prices, tokens):
    assert Ledger(prices).cost("anthropic", "claude-sonnet-4-5", tokens) is None


class Billing(Agent):
    reports_list_cost = True


@pytest.mark.parametrize(
    ("agent", "ledger", "reported", "dollars"),
    [
        (Billing(), Ledger({}), Usage(1_000, 100, cost_usd=7), 7),
        (Agent(), Ledger({}), Usage(1_000, 100, cost_usd=7), 0.0045),
        (Billing(), Ledger({}), Usage(900, 100, cost_usd=7), 0.0045),
        (Billing(), Ledger({}), Usage(1_000, 100, cost_usd=None), 0.0045),
        (Billing(), Ledger({}), Usage(1_000, 100, cost_usd=0), 0.0045),
        (Billing(), Ledger({}, limit=1), Usage(1_000, 100, cost_usd=7), 0.0045),
        (Billing(), Ledger({"claude-sonnet-4-5": Price(1, 0)}), Usage(1_000, 100, cost_usd=7), 0.001),
    ],
)
def test_an_agents_bill_stands_only_for_the_very_tokens_that_were_counted(agent, ledger, reported, dollars):
    session = Session(APIS["anthropic"], Source(), ledger, print, credential_kind="key", agent=agent)
    session.charges.append(("claude-sonnet-4-5", Tokens(1_000, 100)))
    assert session.usage(reported) == Usage(1_000, 100, cost_usd=dollars)


def test_an_agents_bill_does_not_stand_for_a_long_prompt():
    session = Session(APIS["anthropic"], Source(), Ledger({}), print, credential_kind="key", agent=Billing())
    session.charges.append(("claude-sonnet-4-5", Tokens(250_000)))
    assert session.usage(Usage(250_000, cost_usd=0.75)).cost_usd == 1.5


def test_the_budget_stops_at_exactly_its_sum():
    ledger = Ledger({"m": Price(0.1, 0)}, limit=0.8)
    for _ in range(8):
        ledger.admit("anthropic", "m")
        ledger.charge("anthropic", "m", Tokens(input=1_000_000))
    with pytest.raises(StopTrial, match=r"spent \$0.8000"):
        ledger.admit("anthropic", "m")


@pytest.mark.parametrize(
    ("tokens", "price", "stops"),
    [
        (Tokens(), Price(2, 10), True),
        (Tokens(input=100), Price(2, 10), True),
        (Tokens(output=100), Price(2, 10), True),
        (Tokens(input=10, output=10, cache_read=500), Price(2, 10), True),
        (Tokens(input=10, output=10), Price(2, 10), False),
        (Tokens(), Price(0, 0), False),
    ],
)
def test_a_reply_whose_cost_cannot_be_told_ends_the_budget(tokens, price, stops):
    limited, unlimited = Ledger({"m": price}, 5), Ledger({"m": price})
    for ledger in (limited, unlimited):
        ledger.require_counts("anthropic", "m", tokens, Reply([Block(text="Hello.")]))
        ledger.charge("anthropic", "m", tokens)
    assert (bool(limited.refusal()), unlimited.refusal()) == (stops, None)
